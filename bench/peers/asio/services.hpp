#pragma once

// What the Asio server does with the bytes that it reads: the same jobs as Sluice's examples.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "support/big_endian.hpp"

namespace bench {

/// A service's answer to its input. The output stays valid until the service or its input is used again.
struct answer {
  std::size_t consumed = 0;
  std::string_view output;
};

class echo_service {
 public:
  static constexpr std::size_t input_size = 128 * 1024;

  answer serve(std::string_view input) { return {input.size(), input}; }
};

class line_service {
 public:
  static constexpr std::size_t input_size = 16 * 1024;

  answer serve(std::string_view input) {
    output_.clear();
    std::size_t start = 0;
    for (std::size_t end; (end = input.find('\n', start)) != std::string_view::npos; start = end + 1) {
      std::string_view line = input.substr(start, end - start);
      if (line.ends_with('\r')) line.remove_suffix(1);
      reply(std::string(line));
    }
    return {start, output_};
  }

 private:
  void reply(const std::string& line) {
    output_ += line;
    output_ += '\n';
  }

  std::string output_;
};

class rpc_service {
 public:
  static constexpr std::size_t input_size = 16 * 1024;

  answer serve(std::string_view input) {
    output_.clear();
    std::string_view rest = input;
    while (rest.size() >= field_size) {
      const std::size_t length = read_u32(rest);
      // A frame too short to hold an age is never consumed, so its connection gets no more replies.
      if (length < field_size || length > rest.size() - field_size) break;
      user request = decode(rest.substr(field_size, length));
      encode({request.age + 1, std::move(request.name)});
      rest.remove_prefix(field_size + length);
    }
    return {input.size() - rest.size(), output_};
  }

 private:
  struct user {
    std::uint32_t age;
    std::string name;
  };

  static constexpr std::size_t field_size = 4;

  static user decode(std::string_view frame) {
    return {read_u32(frame), std::string(frame.substr(field_size))};
  }

  void encode(const user& reply) {
    append_u32(output_, static_cast<std::uint32_t>(field_size + reply.name.size()));
    append_u32(output_, reply.age);
    output_ += reply.name;
  }

  std::string output_;
};

}  // namespace bench
