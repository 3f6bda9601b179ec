#pragma once

// Copying a payload through its mask. The same pass tells whether the result is ASCII, which spares most text
// a second one.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sluice::websocket::detail {

/// The four bytes of a mask, as they lie in memory. Zero changes nothing.
using mask_key = std::uint32_t;

/// An unpredictable key, from a stock that each loop keeps.
mask_key new_mask_key();

/// The key for the part of a payload that begins at `offset`.
constexpr mask_key key_at(mask_key key, std::size_t offset) noexcept {
  const int bits = static_cast<int>(offset * 8 % 32);
  return std::endian::native == std::endian::little ? std::rotr(key, bits) : std::rotl(key, bits);
}

using vector_of_4 [[gnu::vector_size(4)]] = std::uint32_t;
using vector_of_8 [[gnu::vector_size(8)]] = std::uint32_t;
using vector_of_16 [[gnu::vector_size(16)]] = std::uint32_t;
using vector_of_32 [[gnu::vector_size(32)]] = std::uint32_t;

template <class Vector>
[[gnu::always_inline]] inline void mask_vector(char* out, const char* in, mask_key key,
                                               Vector& seen) noexcept {
  Vector data;
  std::memcpy(&data, in, sizeof data);
  data ^= key;
  std::memcpy(out, &data, sizeof data);
  seen |= data;
}

template <class Vector>
[[gnu::always_inline]] inline bool holds_only_ascii(const Vector& seen) noexcept {
  std::uint64_t all = 0;
  for (std::size_t at = 0; at < sizeof seen; at += sizeof all) {
    std::uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(&seen) + at, std::min(sizeof word, sizeof seen));
    all |= word;
  }
  return (all & 0x8080'8080'8080'8080) == 0;
}

/// Finishes a payload with a vector that may overlap the one before it, so that no byte is left over.
template <class Vector>
[[gnu::always_inline]] inline bool mask_last_vector(char* out, std::string_view in, mask_key key,
                                                    Vector& seen) noexcept {
  const std::size_t last = in.size() - sizeof(Vector);
  mask_vector(out + last, in.data() + last, key_at(key, last), seen);
  return holds_only_ascii(seen);
}

/// For one vector of input, or up to two.
template <class Vector>
[[gnu::always_inline]] inline bool mask_ends(char* out, std::string_view in, mask_key key) noexcept {
  Vector seen{};
  mask_vector(out, &in.front(), key, seen);
  return mask_last_vector(out, in, key, seen);
}

/// For one vector of input, or more.
template <class Vector, std::size_t InOneStep = 1>
[[gnu::always_inline]] inline bool mask_vectors(char* out, std::string_view in, mask_key key) noexcept {
  Vector seen{};
  std::size_t at = 0;
  while (InOneStep > 1 && at + (InOneStep * sizeof(Vector)) <= in.size()) {
#pragma GCC unroll 8
    for (std::size_t count = 0; count < InOneStep; ++count, at += sizeof(Vector)) {
      mask_vector(out + at, in.data() + at, key, seen);
    }
  }
  for (; at + sizeof(Vector) < in.size(); at += sizeof(Vector))
    mask_vector(out + at, in.data() + at, key, seen);
  return mask_last_vector(out, in, key, seen);
}

bool copy_long_masked(char* out, std::string_view in, mask_key key) noexcept;

/// Writes `in`, masked or unmasked, to `out`, which must not overlap it. Returns whether it wrote only ASCII.
[[gnu::always_inline]] inline bool copy_masked(char* out, std::string_view in, mask_key key) noexcept {
  if (in.size() - 16 <= 16) [[likely]] {
    return mask_ends<vector_of_16>(out, in, key);
  }
  if (in.size() >= 128) return copy_long_masked(out, in, key);
  if (in.size() >= 16) return mask_vectors<vector_of_16>(out, in, key);
  if (in.size() >= 8) return mask_ends<vector_of_8>(out, in, key);
  if (in.size() >= 4) return mask_ends<vector_of_4>(out, in, key);
  const auto key_bytes = std::bit_cast<std::array<char, sizeof key>>(key);
  int seen = 0;
  for (std::size_t at = 0; at < in.size(); ++at) {
    out[at] = static_cast<char>(in[at] ^ key_bytes[at]);
    seen |= static_cast<unsigned char>(out[at]);
  }
  return seen < 0x80;
}

}  // namespace sluice::websocket::detail
