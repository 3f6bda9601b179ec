#include "load/mqtt.hpp"

#include <cstdint>
#include <utility>

#include "load/opening.hpp"
#include "load/script.hpp"
#include "support/big_endian.hpp"

namespace bench::mqtt {
namespace {

constexpr std::string_view topic = "sensors/hall/temperature";

/// A packet's type, with its flags.
enum class first_byte : std::uint8_t {
  connect = 0x10,
  connack = 0x20,
  publish_at_most_once = 0x30,
  publish_at_least_once = 0x32,
  puback = 0x40,
  subscribe = 0x82,
  suback = 0x90,
};

std::string packet(first_byte type, std::string_view rest) {
  std::string encoded(1, static_cast<char>(type));
  std::size_t length = rest.size();
  for (; length >= 0x80; length >>= 7) encoded += static_cast<char>(length | 0x80);
  encoded += static_cast<char>(length);
  return encoded.append(rest);
}

std::string two_bytes(std::size_t number) {
  std::string encoded;
  append_u16(encoded, static_cast<std::uint16_t>(number));
  return encoded;
}

std::string with_length(std::string_view text) { return two_bytes(text.size()).append(text); }

exchange connecting() {
  constexpr char version = 4;
  constexpr char clean_session = 0x02;
  constexpr std::size_t keep_alive_seconds = 600;  // Longer than any load, so that none has to ping.
  static std::size_t clients = 0;
  const std::string name = "load" + std::to_string(clients++);
  return {packet(first_byte::connect, with_length("MQTT") + version + clean_session +
                                          two_bytes(keep_alive_seconds) + with_length(name)),
          packet(first_byte::connack, two_bytes(0))};
}

exchange subscribing() {
  constexpr char at_most_once = 0;
  const std::string identifier = two_bytes(1);
  return {packet(first_byte::subscribe, identifier + with_length(topic) + at_most_once),
          packet(first_byte::suback, identifier + at_most_once)};
}

protocol in_session(protocol packets, bool subscribes) {
  return [packets = std::move(packets), subscribes] {
    exchange opening = connecting();
    if (subscribes) opening += subscribing();
    return after_opening(std::move(opening), packets());
  };
}

}  // namespace

protocol fan_out(const protocol_options& options) {
  const auto publish = [&](std::mt19937& random) {
    const std::string published =
        packet(first_byte::publish_at_most_once, with_length(topic) + random_bytes(random, options.size));
    return exchange{published, published};
  };
  return in_session(scripted(publish), options.listens);
}

protocol acknowledged(const protocol_options& options) {
  std::size_t count = 0;
  const auto publish = [&](std::mt19937& random) {
    const std::string identifier = two_bytes(++count);
    return exchange{packet(first_byte::publish_at_least_once,
                           with_length(topic) + identifier + random_bytes(random, options.size)),
                    packet(first_byte::puback, identifier)};
  };
  return in_session(scripted(publish), false);
}

}  // namespace bench::mqtt
