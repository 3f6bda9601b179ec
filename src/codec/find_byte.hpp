#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sluice::detail {

// Most lines are so short that calling `memchr` costs more than the search, so their first bytes are searched
// in place.

inline constexpr std::size_t vector_size = 16;

/// A bit for each match among the first two vectors' worth of `text`, which is at least one vector long.
[[gnu::always_inline]] inline unsigned first_matches(std::string_view text, char byte) noexcept {
  const auto matches_at = [&](std::size_t offset) {
#ifdef __SSE2__
    const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + offset));
    return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(chunk, _mm_set1_epi8(byte))));
#else
    const std::size_t first = text.substr(offset, vector_size).find(byte);
    return first < vector_size ? 1U << first : 0U;
#endif
  };
  if (text.size() >= 2 * vector_size) return matches_at(0) | (matches_at(vector_size) << vector_size);
  const std::size_t second = text.size() - vector_size;
  return matches_at(0) | (matches_at(second) << second);
}

/// As `text.find(byte)`.
[[gnu::always_inline]] inline std::size_t find_byte(std::string_view text, char byte) noexcept {
  if (text.size() < vector_size) return text.find(byte);
  const unsigned matches = first_matches(text, byte);
  return matches != 0 ? static_cast<unsigned>(std::countr_zero(matches)) : text.find(byte, 2 * vector_size);
}

}  // namespace sluice::detail
