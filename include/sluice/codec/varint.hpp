#pragma once

// Unsigned integers in base 128, as Protocol Buffers and MQTT have them: seven bits in each byte, the lowest
// first, and the top bit set in every byte but the last.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/buffer/buffer.hpp>

namespace sluice {

/// In bytes. That is enough for 64 bits.
inline constexpr std::size_t longest_varint = 10;

/// How many bytes the shortest form takes.
constexpr std::size_t varint_size(std::uint64_t value) noexcept {
  return value < 0x80 ? 1 : (static_cast<std::size_t>(std::bit_width(value)) + 6) / 7;
}

/// What `peek_varint` has found.
struct peeked_varint {
  std::uint64_t value = 0;
  std::size_t size = 0;  ///< In bytes, and 0 if there is none.
};

/// The one at the front of `input`, if it ends within `max_size` bytes and fits in 64 bits. If there is none,
/// more input can help only while there are fewer bytes than that.
constexpr peeked_varint peek_varint(std::string_view input, std::size_t max_size = longest_varint) noexcept {
  if (!input.empty() && max_size != 0 && static_cast<unsigned char>(input[0]) < 0x80) [[likely]] {
    return {.value = static_cast<unsigned char>(input[0]), .size = 1};
  }
  const std::size_t most = input.substr(0, max_size).size();
  std::uint64_t value = 0;
  for (std::size_t at = 0; at < most; ++at) {
    const auto digit = static_cast<unsigned char>(input[at]);
    if (at == longest_varint - 1 && digit > 1) break;
    value |= std::uint64_t{digit & 0x7fU} << (7 * at);
    if (digit < 0x80) return {.value = value, .size = at + 1};
  }
  return {};
}

/// Consumes one. If there is none, it throws `errc::malformed` and consumes nothing.
inline std::uint64_t read_varint(readable& input) {
  const peeked_varint found = peek_varint(input.view());
  if (found.size == 0) throw error(errc::malformed, "read a varint", "it is cut short, or over 64 bits");
  input.skip(found.size);
  return found.value;
}

/// Writes the shortest form where there is room for it, and returns its end.
constexpr char* put_varint(char* out, std::uint64_t value) noexcept {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

/// Appends the shortest form.
inline buffer& write_varint(buffer& out, std::uint64_t value) {
  put_varint(out.prepare(varint_size(value)).data(), value);
  out.commit(varint_size(value));
  return out;
}

}  // namespace sluice
