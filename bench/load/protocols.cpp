#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "load/http.hpp"
#include "load/http2.hpp"
#include "load/mqtt.hpp"
#include "load/protocol.hpp"
#include "load/redis.hpp"
#include "load/script.hpp"
#include "load/websocket.hpp"
#include "support/big_endian.hpp"

namespace bench {
namespace {

std::string random_text(std::mt19937& random, std::size_t size) {
  return random_bytes(random, size, ' ', '~');
}

protocol echo(const protocol_options& options) {
  return scripted([size = options.size](std::mt19937& random) {
    const std::string bytes = random_bytes(random, size);
    return exchange{bytes, bytes};
  });
}

protocol line(const protocol_options& options) {
  return scripted([size = options.size](std::mt19937& random) {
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

protocol rpc(const protocol_options& options) {
  constexpr std::size_t header_size = 8;
  if (options.size < header_size) throw std::invalid_argument("an rpc frame takes at least 8 bytes");
  return scripted([size = options.size](std::mt19937& random) {
    const auto age = std::uniform_int_distribution<std::uint32_t>(0, 1 << 30)(random);
    const std::string name = random_text(random, size - header_size);
    return exchange{rpc_frame(age, name), rpc_frame(age + 1, name)};
  });
}

constexpr std::string_view greeting = "Hello, World!";

// What Chrome sends to load a page.
constexpr std::string_view browser_fields =
    "Connection: keep-alive\r\n"
    "sec-ch-ua: \"Chromium\";v=\"130\", \"Google Chrome\";v=\"130\", \"Not?A_Brand\";v=\"99\"\r\n"
    "sec-ch-ua-mobile: ?0\r\n"
    "sec-ch-ua-platform: \"Linux\"\r\n"
    "Upgrade-Insecure-Requests: 1\r\n"
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/130.0.0.0 Safari/537.36\r\n"
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,"
    "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7\r\n"
    "Sec-Fetch-Site: none\r\n"
    "Sec-Fetch-Mode: navigate\r\n"
    "Sec-Fetch-User: ?1\r\n"
    "Sec-Fetch-Dest: document\r\n"
    "Accept-Encoding: gzip, deflate, br, zstd\r\n"
    "Accept-Language: en-US,en;q=0.9\r\n"
    "Cookie: session=6f1c9a7e42b8d0355e19c4a7; theme=dark\r\n";

std::string get(const std::string& path, std::string_view more_fields = {}) {
  return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n" + std::string(more_fields) + "\r\n";
}

protocol http(const protocol_options& /*options*/) {
  return repeated_request(get("/plaintext"), std::string(greeting));
}

protocol http_browser(const protocol_options& /*options*/) {
  return repeated_request(get("/plaintext", browser_fields), std::string(greeting));
}

// A file is named for its size, and repeats the alphabet.
std::string file_path(std::size_t size) { return "/files/" + std::to_string(size) + ".txt"; }

std::string file_text(std::size_t size) {
  std::string letters;
  for (std::size_t i = 0; i < size; ++i) letters += static_cast<char>('a' + i % 26);
  return letters;
}

protocol http_file(const protocol_options& options) {
  return repeated_request(get(file_path(options.size)), file_text(options.size));
}

std::string scheme(const protocol_options& options) { return options.encrypted ? "https" : "http"; }

protocol http2_plaintext(const protocol_options& options) {
  return http2::repeated_get(
      {.scheme = scheme(options), .path = "/plaintext", .body = std::string(greeting)});
}

protocol http2_file(const protocol_options& options) {
  return http2::repeated_get(
      {.scheme = scheme(options), .path = file_path(options.size), .body = file_text(options.size)});
}

protocol http2_stream(const protocol_options& options) {
  return http2::repeated_get({.scheme = scheme(options),
                              .path = "/stream/" + std::to_string(options.size),
                              .body = std::string(options.size, 'x'),
                              .declares_length = false});
}

protocol websocket(const protocol_options& options) {
  return after_upgrade(scripted([size = options.size](std::mt19937& random) {
    const std::string text = random_text(random, size);
    masking_key mask{};
    std::ranges::generate(mask, [&] { return static_cast<char>(random()); });
    return exchange{text_frame(text, mask), text_frame(text)};
  }));
}

}  // namespace

const std::map<std::string, protocol_factory>& protocols() {
  static const std::map<std::string, protocol_factory> all = {
      {"echo", echo},
      {"http", http},
      {"http_browser", http_browser},
      {"http_file", http_file},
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
