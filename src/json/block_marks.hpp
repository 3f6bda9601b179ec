#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace sluice::json::detail {

inline constexpr std::size_t block_size = 64;

/// The bytes of a block that can matter to framing, with the first as the lowest bit.
struct block_marks {
  std::uint64_t quotes = 0;
  std::uint64_t backslashes = 0;
  std::uint64_t brackets = 0;
  std::uint64_t controls = 0;
};

/// Setting this bit makes a square bracket a curly one, and makes no other byte that.
inline constexpr char curly_bit = 0x20;

inline block_marks mark_block(const char* block) noexcept {
  block_marks found;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (std::size_t at = 0; at < block_size; at += sizeof(__m128i)) {
    const __m128i chunk = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
    const __m128i curled = _mm_or_si128(chunk, _mm_set1_epi8(curly_bit));
    const auto equal = [](__m128i all, char one) { return _mm_cmpeq_epi8(all, _mm_set1_epi8(one)); };
    const auto bits = [at](__m128i all) { return std::uint64_t{unsigned(_mm_movemask_epi8(all))} << at; };
    found.quotes |= bits(equal(chunk, '"'));
    found.backslashes |= bits(equal(chunk, '\\'));
    found.brackets |= bits(_mm_or_si128(equal(curled, '{'), equal(curled, '}')));
    found.controls |= bits(equal(_mm_subs_epu8(chunk, _mm_set1_epi8(' ' - 1)), 0));
  }
#else
  for (std::size_t at = 0; at < block_size; ++at) {
    const auto byte = static_cast<unsigned char>(block[at]);
    found.quotes |= std::uint64_t{byte == '"'} << at;
    found.backslashes |= std::uint64_t{byte == '\\'} << at;
    found.brackets |= std::uint64_t{(byte | curly_bit) == '{' || (byte | curly_bit) == '}'} << at;
    found.controls |= std::uint64_t{byte < ' '} << at;
  }
#endif
  return found;
}

/// The bits from each first, third, fifth... quote up to the next one, without that.
constexpr std::uint64_t between(std::uint64_t quotes) noexcept {
#pragma GCC unroll 6
  for (unsigned shift = 1; shift < block_size; shift *= 2) quotes ^= quotes << shift;
  return quotes;
}

}  // namespace sluice::json::detail
