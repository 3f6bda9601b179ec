#pragma once

// Searching sixteen bytes at a time.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "http/formats/words.hpp"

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

[[gnu::always_inline]] inline byte_vector vector_at(const char* first) noexcept {
  byte_vector loaded;
  std::memcpy(&loaded, first, lanes);
  return loaded;
}

[[gnu::noinline]] inline byte_vector padded_vector(std::string_view shorter) noexcept {
  byte_vector loaded{};
  shorter.copy(reinterpret_cast<char*>(&loaded), lanes);
  return loaded;
}

/// The offset of the first byte at or after `from` for which `test(byte_vector)` holds, or else the size of
/// `text`.
template <class Test>
[[gnu::always_inline]] inline std::size_t find_first(std::string_view text, std::size_t from,
                                                     Test test) noexcept {
  for (; from + lanes <= text.size(); from += lanes) {
    if (const unsigned found = true_lanes(test(vector_at(text.data() + from))); found != 0) [[likely]] {
      return from + static_cast<unsigned>(std::countr_zero(found));
    }
  }
  // The last vector overlaps what has been searched, so that nothing past the end is read.
  const std::size_t start = text.size() >= lanes ? text.size() - lanes : 0;
  const byte_vector last = text.size() >= lanes ? vector_at(text.data() + start) : padded_vector(text);
  const unsigned found = true_lanes(test(last)) >> (from - start);
  return std::min(from + static_cast<unsigned>(std::countr_zero(found)), text.size());
}

/// Whether `test` holds for any byte. Text that is shorter than a vector fills one with its ends.
template <class Test>
[[gnu::always_inline]] inline bool has_any(std::string_view text, Test test) noexcept {
  if (text.size() >= lanes) return find_first(text, 0, test) != text.size();
  return with_widest_word(text.size(), false, [&]<class Word>(Word /*type*/) __attribute__((always_inline)) {
    std::array<Word, lanes / sizeof(Word)> words{};
    for (std::size_t i = 0; i < words.size(); ++i)
      words[i] = word_at<Word>(text, i % 2 == 0 ? 0 : text.size() - sizeof(Word));
    return true_lanes(test(std::bit_cast<byte_vector>(words))) != 0;
  });
}

template <char Wanted>
inline constexpr auto is_byte = [](byte_vector each) { return each == Wanted; };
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
