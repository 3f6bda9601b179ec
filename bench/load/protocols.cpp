#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "load/protocol.hpp"
#include "load/script.hpp"
#include "support/big_endian.hpp"

namespace bench {
namespace {

std::string random_bytes(std::mt19937& random, std::size_t size, int lowest, int highest) {
  std::uniform_int_distribution<int> byte(lowest, highest);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(byte(random)); });
  return bytes;
}

std::string random_text(std::mt19937& random, std::size_t size) {
  return random_bytes(random, size, ' ', '~');
}

protocol echo(std::size_t size) {
  return scripted([size](std::mt19937& random) {
    const std::string bytes = random_bytes(random, size, 0, 255);
    return exchange{bytes, bytes};
  });
}

protocol line(std::size_t size) {
  return scripted([size](std::mt19937& random) {
    const std::string text = random_text(random, size - 1) + '\n';
    return exchange{text, text};
  });
}

std::string rpc_frame(std::uint32_t age, const std::string& name) {
  std::string frame;
  append_u32(frame, static_cast<std::uint32_t>(sizeof age + name.size()));
  append_u32(frame, age);
  return frame + name;
}

protocol rpc(std::size_t size) {
  constexpr std::size_t header_size = 8;
  if (size < header_size) throw std::invalid_argument("an rpc frame takes at least 8 bytes");
  return scripted([size](std::mt19937& random) {
    const auto age = std::uniform_int_distribution<std::uint32_t>(0, 1 << 30)(random);
    const std::string name = random_text(random, size - header_size);
    return exchange{rpc_frame(age, name), rpc_frame(age + 1, name)};
  });
}

}  // namespace

const std::map<std::string, protocol_factory>& protocols() {
  static const std::map<std::string, protocol_factory> all = {{"echo", echo}, {"line", line}, {"rpc", rpc}};
  return all;
}

}  // namespace bench
