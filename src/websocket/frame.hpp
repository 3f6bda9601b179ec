#pragma once

// The layout of a frame (RFC 6455, section 5.2), and making one.

#include <cstddef>
#include <cstdint>
#include <utility>

#include <sluice/buffer/chain.hpp>
#include <sluice/websocket/message.hpp>

#include "websocket/masking.hpp"
#include "websocket/side.hpp"

namespace sluice::websocket::detail {

enum class opcode : std::uint8_t { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };

constexpr opcode opcode_for(message_kind kind) noexcept { return opcode{std::to_underlying(kind)}; }
constexpr bool is_control(opcode code) noexcept { return code >= opcode::close; }

// The first byte.
inline constexpr unsigned final_bit = 0x80;
inline constexpr unsigned compressed_bit = 0x40;
inline constexpr unsigned unused_bits = 0x30;
inline constexpr unsigned opcode_bits = 0x0f;

// The second byte holds a size, or says how long the size behind it is.
inline constexpr unsigned masked_bit = 0x80;
inline constexpr unsigned size_in_16_bits = 126;
inline constexpr unsigned size_in_64_bits = 127;

/// The most that the second byte can state, and the most that a control frame may hold.
inline constexpr std::size_t longest_short_payload = 125;

/// Up to this size, payloads are copied side by side. A longer one has a block of its own, and is not copied
/// out.
inline constexpr std::size_t longest_small_payload = 8 * 1024;

inline constexpr std::size_t shortest_header = 2;
inline constexpr std::size_t longest_header = shortest_header + sizeof(std::uint64_t) + sizeof(mask_key);

/// What a frame's first byte says.
struct frame_type {
  constexpr unsigned first_byte() const noexcept {
    return std::to_underlying(code) | (is_final ? final_bit : 0) | (is_compressed ? compressed_bit : 0);
  }

  opcode code;
  bool is_final = true;
  bool is_compressed = false;
};

/// How many bytes behind the second one state this size.
constexpr std::size_t width_of_size(std::uint64_t size) noexcept {
  if (size <= longest_short_payload) return 0;
  return size <= 0xffff ? sizeof(std::uint16_t) : sizeof(std::uint64_t);
}

/// Writes the header of an unmasked frame, and returns its end.
[[gnu::always_inline]] inline char* put_header(char* out, frame_type type, std::uint64_t size) noexcept {
  const std::size_t width = width_of_size(size);
  const unsigned marker = width == sizeof(std::uint16_t) ? size_in_16_bits : size_in_64_bits;
  *out++ = static_cast<char>(type.first_byte());
  *out++ = static_cast<char>(width == 0 ? size : marker);
  for (std::size_t left = width; left != 0; --left) *out++ = static_cast<char>(size >> (8 * (left - 1)));
  return out;
}

/// A whole frame in one piece, behind what `out` holds. A client's is masked.
void append_frame(buffer& out, side sender, frame_type type, std::string_view payload);
bytes frame_in_one_piece(side sender, frame_type type, std::string_view payload);

/// A whole frame. A server's payload stays where it is.
chain make_frame(side sender, frame_type type, chain payload);

}  // namespace sluice::websocket::detail
