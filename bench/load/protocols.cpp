#include <algorithm>
#include <cstdint>

#include "load/content.hpp"
#include "load/http2.hpp"
#include "load/http_requests.hpp"
#include "load/mqtt.hpp"
#include "load/protocol.hpp"
#include "load/redis.hpp"
#include "load/script.hpp"
#include "load/websocket.hpp"
#include "support/big_endian.hpp"

namespace bench {
namespace {

protocol echo(const protocol_options& options) {
  return with_sizes(options, 1, [&](std::mt19937& random, std::size_t size) {
    const std::string bytes = random_bytes(random, size);
    return exchange{bytes, bytes};
  });
}

protocol line(const protocol_options& options) {
  return with_sizes(options, 1, [&](std::mt19937& random, std::size_t size) {
    const std::string text = random_text(random, size - 1, options) + '\n';
    return exchange{text, text};
  });
}

std::string rpc_frame(std::uint32_t age, const std::string& name) {
  std::string frame;
  append_u32(frame, static_cast<std::uint32_t>(sizeof age + name.size()));
  append_u32(frame, age);
  return frame + name;
}

protocol rpc(const protocol_options& options) {
  constexpr std::size_t header_size = 8;
  return with_sizes(options, header_size, [&](std::mt19937& random, std::size_t size) {
    const auto age = std::uniform_int_distribution<std::uint32_t>(0, 1 << 30)(random);
    const std::string name = random_text(random, size - header_size, options);
    return exchange{rpc_frame(age, name), rpc_frame(age + 1, name)};
  });
}

std::string scheme(const protocol_options& options) { return options.encrypted ? "https" : "http"; }

protocol http2_plaintext(const protocol_options& options) {
  return http2::repeated_get(
      {.scheme = scheme(options), .path = "/plaintext", .body = std::string(http::greeting)});
}

protocol http2_file(const protocol_options& options) {
  return http2::repeated_get({.scheme = scheme(options),
                              .path = http::file_path(options.size),
                              .body = http::file_text(options.size)});
}

protocol http2_stream(const protocol_options& options) {
  return http2::repeated_get({.scheme = scheme(options),
                              .path = "/stream/" + std::to_string(options.size),
                              .body = std::string(options.size, 'x'),
                              .declares_length = false});
}

protocol websocket(const protocol_options& options) {
  const protocol frames = with_sizes(options, 1, [&](std::mt19937& random, std::size_t size) {
    const std::string text = random_text(random, size, options);
    masking_key mask{};
    std::ranges::generate(mask, [&] { return static_cast<char>(random()); });
    return exchange{text_frame(text, mask), text_frame(text)};
  });
  return options.echoed ? frames : after_upgrade(frames);
}

}  // namespace

const std::map<std::string, protocol_factory>& protocols() {
  static const std::map<std::string, protocol_factory> all = {
      {"echo", echo},
      {"http", http::plaintext},
      {"http_browser", http::browser},
      {"http_file", http::file},
      {"http_fixed_routes", http::fixed_routes},
      {"http_parameter_routes", http::parameter_routes},
      {"http_post", http::post},
      {"http_varied", http::varied},
      {"http2", http2_plaintext},
      {"http2_file", http2_file},
      {"http2_stream", http2_stream},
      {"line", line},
      {"mqtt_acknowledged", mqtt::acknowledged},
      {"mqtt_fan_out", mqtt::fan_out},
      {"redis_echo", redis::echo},
      {"redis_get", redis::get},
      {"redis_set", redis::set},
      {"rpc", rpc},
      {"websocket", websocket},
  };
  return all;
}

}  // namespace bench
