#pragma once

// What a client says, written by hand (RFC 9113, section 6, and RFC 7541).

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice::test::h2 {

enum class kind : std::uint8_t {
  data,
  headers,
  priority,
  reset,
  settings,
  push_promise,
  ping,
  goaway,
  window_update,
  continuation,
};

inline constexpr kind unknown_kind{0x77};

inline constexpr unsigned end_stream = 1;
inline constexpr unsigned ack = 1;
inline constexpr unsigned end_headers = 4;
inline constexpr unsigned padded = 8;

inline constexpr std::size_t largest_frame = 16'384;
inline constexpr std::size_t default_window = 65'535;
inline constexpr std::size_t largest_window = 0x7fff'ffff;
inline constexpr const char* magic = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

using field_list = std::vector<std::pair<std::string, std::string>>;

inline std::string big_endian(std::uint64_t number, unsigned size = 4) {
  std::string text;
  while (size-- != 0) text += static_cast<char>(number >> (8 * size));
  return text;
}

inline std::string frame(kind type, unsigned flags, unsigned id, std::string_view payload = {}) {
  return big_endian(payload.size(), 3) + static_cast<char>(type) + static_cast<char>(flags) + big_endian(id) +
         std::string(payload);
}

/// With no table and no Huffman code.
inline std::string packed(const field_list& fields) {
  const auto literal = [](const std::string& text) {
    if (text.size() < 127) return static_cast<char>(text.size()) + text;
    std::string length = "\x7f";
    std::size_t rest = text.size() - 127;
    for (; rest >= 128; rest /= 128) length += static_cast<char>(128 + rest % 128);
    return length + static_cast<char>(rest) + text;
  };
  std::string block;
  for (const auto& [name, value] : fields) block += '\0' + literal(name) + literal(value);
  return block;
}

/// HEADERS, and as many CONTINUATION frames as it takes.
inline std::string header_frames(unsigned id, std::string_view block, unsigned flags = end_stream) {
  std::string wire;
  for (kind type = kind::headers; block.size() >= largest_frame; type = kind::continuation) {
    wire += frame(type, std::exchange(flags, 0), id, block.substr(0, largest_frame));
    block.remove_prefix(largest_frame);
  }
  return wire + frame(wire.empty() ? kind::headers : kind::continuation, flags | end_headers, id, block);
}

inline std::string request_block(const std::string& method, const std::string& path,
                                 const field_list& more = {}) {
  return packed({{":method", method}, {":scheme", "http"}, {":authority", "a"}, {":path", path}}) +
         packed(more);
}

inline std::string get(unsigned id, const std::string& path = "/", const field_list& more = {}) {
  return header_frames(id, request_block("GET", path, more));
}

inline std::string head(unsigned id, const std::string& path = "/", const field_list& more = {}) {
  return header_frames(id, request_block("HEAD", path, more));
}

/// Only the head.
inline std::string post(unsigned id, const std::string& path = "/", const field_list& more = {}) {
  return header_frames(id, request_block("POST", path, more), 0);
}

inline std::string connect(unsigned id, const std::string& authority = "a:1") {
  return header_frames(id, packed({{":method", "CONNECT"}, {":authority", authority}}), 0);
}

inline std::string data(unsigned id, std::string_view body, unsigned flags = 0) {
  std::string wire;
  for (; body.size() > largest_frame; body.remove_prefix(largest_frame))
    wire += frame(kind::data, 0, id, body.substr(0, largest_frame));
  return wire + frame(kind::data, flags, id, body);
}

inline std::string last_data(unsigned id, std::string_view body = {}) { return data(id, body, end_stream); }
inline std::string filler(unsigned id, std::size_t size) { return data(id, std::string(size, 'x')); }
inline std::string trailers(unsigned id, const field_list& fields) {
  return header_frames(id, packed(fields));
}
inline std::string grant(unsigned id, std::size_t more) {
  return frame(kind::window_update, 0, id, big_endian(more));
}
inline std::string ping(std::string_view payload = "12345678") { return frame(kind::ping, 0, 0, payload); }
inline std::string settings_ack() { return frame(kind::settings, ack, 0); }

/// By default with CANCEL.
inline std::string reset(unsigned id, unsigned code = 8) {
  return frame(kind::reset, 0, id, big_endian(code));
}

inline std::string initial_window(std::size_t size) {
  return frame(kind::settings, 0, 0, big_endian(4, 2) + big_endian(size));
}

inline std::string goaway(unsigned code = 0, const std::string& reason = "") {
  return frame(kind::goaway, 0, 0, big_endian(0) + big_endian(code) + reason);
}

/// The start of a client whose windows are so large that they never close.
inline std::string opening() {
  return magic + initial_window(largest_window / 2) + grant(0, largest_window / 2) + settings_ack();
}

/// `make` gets the ids of that many streams.
template <class Make>
std::string for_streams(unsigned first, unsigned count, Make make) {
  std::string wire;
  for (unsigned id = first; count-- != 0; id += 2) wire += make(id);
  return wire;
}

}  // namespace sluice::test::h2
