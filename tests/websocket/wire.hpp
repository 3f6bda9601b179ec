#pragma once

// Frames as a peer makes and reads them, with none of the codec's own code.

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <sluice/channel/pipeline.hpp>
#include <sluice/websocket/codec.hpp>

namespace sluice::test::wire {

enum class side : std::uint8_t { client, server };

/// Adds that side's codec, under the name "codec".
inline pipeline& add_codec(pipeline& p, side ours, const websocket::options& options,
                           const std::optional<websocket::deflate_parameters>& deflate) {
  return ours == side::server ? p.add("codec", websocket::server_codec(options, deflate))
                              : p.add("codec", websocket::client_codec(options, deflate));
}

// First bytes.
inline constexpr unsigned text = 0x81;
inline constexpr unsigned binary = 0x82;
inline constexpr unsigned text_start = 0x01;
inline constexpr unsigned binary_start = 0x02;
inline constexpr unsigned middle = 0x00;
inline constexpr unsigned end = 0x80;
inline constexpr unsigned closing = 0x88;
inline constexpr unsigned ping = 0x89;
inline constexpr unsigned pong = 0x8a;
inline constexpr unsigned compressed = 0x40;

struct frame {
  unsigned first_byte;
  std::string payload = {};

  bool operator==(const frame&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const frame& shown) {
    return out << "{0x" << std::hex << shown.first_byte << std::dec << ", " << shown.payload.size()
               << " bytes: " << hex_dump(shown.payload.substr(0, 16)) << '}';
  }
};
using frames = std::vector<frame>;

inline side other(side one) { return one == side::server ? side::client : side::server; }

inline std::string big_endian(std::uint64_t value, std::size_t width) {
  std::string out;
  while (width-- != 0) out += static_cast<char>(value >> (8 * width));
  return out;
}

inline frame close_with(unsigned code, const std::string& reason = {}) {
  return {closing, big_endian(code, 2) + reason};
}

inline std::string masked(std::string payload, std::string_view key) {
  for (std::size_t at = 0; at < payload.size() && !key.empty(); ++at) {
    payload[at] = static_cast<char>(payload[at] ^ key[at % 4]);
  }
  return payload;
}

inline std::string key_of(side sender) { return sender == side::client ? "\x37\xfa\x21\x3d" : ""; }

/// `width` is that of the size behind the second byte.
inline std::string header(side sender, unsigned first_byte, std::uint64_t size, std::size_t width) {
  const std::uint64_t marker = width == 2 ? 126 : 127;
  const std::uint64_t second_byte = (width == 0 ? size : marker) | (sender == side::client ? 0x80 : 0);
  return big_endian(first_byte, 1) + big_endian(second_byte, 1) + big_endian(size, width) + key_of(sender);
}

inline std::size_t shortest_width(std::uint64_t size) {
  if (size < 126) return 0;
  return size < 65536 ? 2 : 8;
}

inline std::string header(side sender, unsigned first_byte, std::uint64_t size) {
  return header(sender, first_byte, size, shortest_width(size));
}

inline std::string encode(side sender, const frames& all) {
  std::string stream;
  for (const auto& [first_byte, payload] : all) {
    stream += header(sender, first_byte, payload.size()) + masked(payload, key_of(sender));
  }
  return stream;
}

/// Throws unless the frames are whole, and masked and sized as they must be.
inline frames decode(side sender, std::string_view stream) {
  frames all;
  for (bytes rest = bytes::copy_of(stream); !rest.empty();) {
    const unsigned first_byte = rest.read<std::uint8_t>();
    const unsigned second_byte = rest.read<std::uint8_t>();
    std::uint64_t size = second_byte & 0x7f;
    const std::size_t width = size < 126 ? 0 : 2 + (6 * (size - 126));
    if (width != 0) size = rest.read_unsigned(width);
    if (width != shortest_width(size) || (second_byte >= 0x80) != (sender == side::client)) {
      throw std::runtime_error("a header is wrong");
    }
    const std::string key = rest.read_string(key_of(sender).size());
    all.push_back({first_byte, masked(rest.read_string(size), key)});
  }
  return all;
}

/// Puts each message's frames together, where its last one was.
inline frames joined(const frames& all) {
  frames whole;
  frame open{0};
  for (const frame& each : all) {
    if ((each.first_byte & 0x08) != 0) {
      whole.push_back(each);
      continue;
    }
    open.first_byte |= each.first_byte;
    open.payload += each.payload;
    if ((each.first_byte & end) != 0) whole.push_back(std::exchange(open, {0}));
  }
  return whole;
}

/// Whether `data` is UTF-8, by the table in RFC 3629. Where more may follow, a character may be unfinished.
inline bool is_utf8(std::string_view data, bool may_go_on = false) {
  unsigned owed = 0;
  unsigned least = 0;
  unsigned most = 0;
  for (const char each : data) {
    const unsigned byte = static_cast<unsigned char>(each);
    if (owed != 0) {
      if (byte < std::exchange(least, 0x80) || byte > std::exchange(most, 0xbf)) return false;
      --owed;
    } else if (byte >= 0x80) {
      if (byte < 0xc2 || byte > 0xf4) return false;
      owed = 1 + unsigned{byte >= 0xe0} + unsigned{byte >= 0xf0};
      least = 0x80 + (0x20 * unsigned{byte == 0xe0}) + (0x10 * unsigned{byte == 0xf0});
      most = 0xbf - (0x20 * unsigned{byte == 0xed}) - (0x30 * unsigned{byte == 0xf4});
    }
  }
  return owed == 0 || may_go_on;
}

}  // namespace sluice::test::wire
