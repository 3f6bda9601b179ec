#pragma once

// Searching sixteen bytes at a time.

#include <bit>
#include <cstddef>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sluice::http::detail {

inline constexpr std::size_t lanes = 16;
using byte_vector [[gnu::vector_size(lanes)]] = unsigned char;

/// A bit for each lane in which a comparison came out true.
template <class Comparison>
[[gnu::always_inline]] inline unsigned true_lanes(Comparison outcome) noexcept {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(outcome)));
#else
  unsigned bits = 0;
  for (std::size_t lane = 0; lane < lanes; ++lane) bits |= (outcome[lane] != 0 ? 1U : 0U) << lane;
  return bits;
#endif
}

/// The offset of the first byte at or after `from` for which `test(byte_vector)` holds, or else the size of
/// `text`.
template <class Test>
[[gnu::always_inline]] inline std::size_t find_first(std::string_view text, std::size_t from,
                                                     Test test) noexcept {
  byte_vector loaded{};
  for (; from + lanes <= text.size(); from += lanes) {
    std::memcpy(&loaded, text.data() + from, lanes);
    if (const unsigned found = true_lanes(test(loaded)); found != 0)
      return from + static_cast<unsigned>(std::countr_zero(found));
  }
  // The last vector overlaps what has been searched, so that nothing past the end is read.
  const std::size_t start = text.size() >= lanes ? text.size() - lanes : 0;
  if (text.size() >= lanes) [[likely]] {
    std::memcpy(&loaded, text.data() + start, lanes);
  } else {
    text.copy(reinterpret_cast<char*>(&loaded), lanes);
  }
  const unsigned found = (true_lanes(test(loaded)) | (1U << (text.size() - start))) >> (from - start);
  return from + static_cast<unsigned>(std::countr_zero(found));
}

inline constexpr auto is_control = [](byte_vector each) { return (each <= 0x1f) | (each == 0x7f); };
inline constexpr auto is_space_or_control = [](byte_vector each) { return (each <= 0x20) | (each == 0x7f); };

/// Nearly every field's name is letters and hyphens, and ends where they do.
inline constexpr auto may_end_name = [](byte_vector each) {
  return (((each | 0x20) - 'a') > 25) & (each != '-');
};

/// The same for a host, with the dot and digits that lie next to the hyphen.
inline constexpr auto may_end_host = [](byte_vector each) {
  return (((each | 0x20) - 'a') > 25) & (((each - '-') > '9' - '-') | (each == '/'));
};

}  // namespace sluice::http::detail
