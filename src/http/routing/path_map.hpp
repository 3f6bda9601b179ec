#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice::http::detail {

template <class Word>
[[gnu::always_inline]] inline std::uint64_t word_at(std::string_view text, std::size_t offset) noexcept {
  Word word = 0;
  std::memcpy(&word, text.data() + offset, sizeof word);
  return word;
}

/// Calls `test(read)` for words that cover `size` bytes, until it fails. `read(text)` gives that word.
template <class Test>
[[gnu::always_inline]] inline bool all_words(std::size_t size, Test test) noexcept {
  if (size >= 8) {
    for (std::size_t at = 0; at < size - 8; at += 8) {
      if (!test([at](std::string_view text) { return word_at<std::uint64_t>(text, at); })) return false;
    }
    return test([size](std::string_view text) { return word_at<std::uint64_t>(text, size - 8); });
  }
  const auto ends = [size]<class Half>(Half /*type*/) {
    return [size](std::string_view text) {
      return (word_at<Half>(text, 0) << 32) | word_at<Half>(text, size - sizeof(Half));
    };
  };
  if (size >= 4) return test(ends(std::uint32_t()));
  return size >= 2 ? test(ends(std::uint16_t())) : size == 0 || test(ends(std::uint8_t()));
}

/// For short text, where a call of `memcmp` costs more than the comparing.
[[gnu::always_inline]] inline bool is_same_text(std::string_view left, std::string_view right) noexcept {
  return left.size() == right.size() &&
         all_words(left.size(), [&](auto read) { return read(left) == read(right); });
}

/// A map for every request to look into, with no call and no division. Only the program adds
/// keys, so its hash need not withstand a peer.
template <class Value>
class path_map {
 public:
  /// Null if there is none.
  const Value* find(std::string_view path) const noexcept {
    if (values_.empty()) return nullptr;
    const entry& found = entries_[place_of(path)];
    return found.index != none ? &values_[found.index] : nullptr;
  }

  Value& operator[](std::string_view path) {
    if (2 * (values_.size() + 1) > entries_.size()) {
      mask_ = (2 * mask_) + 1;
      for (entry& each : std::exchange(entries_, std::vector<entry>(mask_ + 1))) {
        if (each.index != none) entries_[place_of(each.path)] = std::move(each);
      }
    }
    entry& found = entries_[place_of(path)];
    if (found.index != none) return values_[found.index];
    found.path = path;
    values_.emplace_back();
    found.index = values_.size() - 1;
    return values_.back();
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct entry {
    std::string path;
    std::size_t index = none;
  };

  std::size_t place_of(std::string_view path) const noexcept {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    std::uint64_t hash = path.size();
    all_words(path.size(), [&](auto read) {
      hash = std::byteswap((hash ^ read(path)) * golden_ratio);  // The high bits depend on all of it.
      return true;
    });
    std::size_t place = hash & mask_;
    while (!is_same_text(entries_[place].path, path) && entries_[place].index != none)
      place = (place + 1) & mask_;
    return place;
  }

  std::size_t mask_ = 1;
  std::vector<entry> entries_;
  std::vector<Value> values_;  // Apart from their entries, so that a value can hold such a map.
};

}  // namespace sluice::http::detail
