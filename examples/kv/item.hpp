#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <sluice/sluice.hpp>

namespace kv {

inline constexpr sluice::time_point never = sluice::time_point::max();

/// A key and its text, which lie right behind this object. With many keys, nearly all of a command's time
/// goes into cache misses, and this way there is one for all of them.
class item {
 public:
  static std::unique_ptr<item> make(std::string_view key, std::string_view text) {
    return std::unique_ptr<item>(new (room{key.size() + text.size()}) item(key, text));
  }

  item(const item&) = delete;
  item& operator=(const item&) = delete;
  ~item() = default;

  // NOLINTNEXTLINE(*-new-delete-overloads, cert-dcl54-cpp): only `make` can allocate one.
  static void operator delete(void* memory) { ::operator delete(memory); }

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size_}; }
  std::string_view text() const { return {key().end(), text_size_}; }

  /// Does nothing unless the new text is as long as the old.
  bool try_to_overwrite(std::string_view text) {
    if (text.size() != text_size_) return false;
    text.copy(reinterpret_cast<char*>(this + 1) + key_size_, text_size_);
    return true;
  }

  sluice::time_point deadline = never;
  sluice::timer expiry;

 private:
  enum class room : std::size_t {};

  static void* operator new(std::size_t size, room behind) {
    return ::operator new(size + std::to_underlying(behind));
  }

  /// The codec's limit keeps both far below 4 GiB.
  item(std::string_view key, std::string_view text) noexcept
      : key_size_(static_cast<std::uint32_t>(key.size())),
        text_size_(static_cast<std::uint32_t>(text.size())) {
    key.copy(reinterpret_cast<char*>(this + 1), key_size_);
    try_to_overwrite(text);
  }

  std::uint32_t key_size_;
  std::uint32_t text_size_;
};

}  // namespace kv
