#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http/formats/words.hpp"

namespace sluice::http::detail {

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
