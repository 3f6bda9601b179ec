#pragma once

// Short text as a few whole words, where a call of `memcmp` or a loop over bytes costs more than the work.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sluice::http::detail {

template <class Word>
[[gnu::always_inline]] inline Word word_at(std::string_view text, std::size_t offset) noexcept {
  Word word = 0;
  std::memcpy(&word, text.data() + offset, sizeof word);
  return word;
}

/// Gives `use(Word())` for the widest word that fits in `size` bytes. Up to 16 bytes, one such word from each
/// end covers them all.
template <class Use>
[[gnu::always_inline]] inline bool with_widest_word(std::size_t size, bool if_empty, Use use) noexcept {
  if (size >= 8) return use(std::uint64_t());
  if (size >= 4) return use(std::uint32_t());
  if (size >= 2) return use(std::uint16_t());
  return size == 0 ? if_empty : use(std::uint8_t());
}

/// Calls `test(read)` for words that cover `size` bytes, until it fails. `read(text)` gives that word.
template <class Test>
[[gnu::always_inline]] inline bool all_words(std::size_t size, Test test) noexcept {
  return with_widest_word(size, true, [&]<class Word>(Word /*type*/) __attribute__((always_inline)) {
    const std::size_t last = size - sizeof(Word);
    if constexpr (sizeof(Word) == 8) {
      for (std::size_t at = 0; at < last; at += 8) {
        if (!test([at](std::string_view text) { return word_at<Word>(text, at); })) return false;
      }
      return test([last](std::string_view text) { return word_at<Word>(text, last); });
    } else {
      return test([last](std::string_view text) {
        return (std::uint64_t{word_at<Word>(text, 0)} << 32) | word_at<Word>(text, last);
      });
    }
  });
}

[[gnu::always_inline]] inline bool is_same_text(std::string_view left, std::string_view right) noexcept {
  return left.size() == right.size() &&
         all_words(left.size(), [&](auto read) { return read(left) == read(right); });
}

}  // namespace sluice::http::detail
