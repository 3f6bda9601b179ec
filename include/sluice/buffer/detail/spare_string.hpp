#pragma once

// Internal: a string that was written lends its memory to the next one that is read, so a server that answers
// text with text is spared a malloc and a free for each message.

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/buffer/copy.hpp>

namespace sluice::detail {

class spare_string {
 public:
  /// Takes the memory of `used`, if it has some and the spare has none. A reader may be looking at a lent
  /// spare, so that only ever changes from one empty string to another.
  [[gnu::always_inline]] void keep(std::string&& used) noexcept {
    if (has_memory(text_) || !has_memory(used) || used.capacity() > largest) return;
    if (!text_.empty() && is_lent_) return;
    std::construct_at(&text_, std::move(used))->clear();
  }

  /// Whether `fill` would need no allocation, and not leave much of it over for a reader who keeps the
  /// string.
  [[gnu::always_inline]] bool suits(std::size_t size) const noexcept {
    return text_.capacity() >= size && text_.capacity() <= (2 * size) + slack && !is_lent_;
  }

  /// `text` must suit. The caller may move from the result.
  [[gnu::always_inline]] std::string& fill(std::string_view text) noexcept {
    text_.resize_and_overwrite(text.size(), [text](char* to, std::size_t /*size*/) {
      copy_bytes(to, text);
      return text.size();
    });
    return text_;
  }

  /// Calls `use` with the result of `fill`. Memory that it leaves there serves again.
  template <class Use>
  [[gnu::always_inline]] void lend(std::string_view text, Use use) {
    is_lent_ = true;  // An exception leaves it set, which costs only speed.
    use(fill(text));
    is_lent_ = false;
  }

  /// Lets go of memory that does not suit, so that some which does can be kept.
  void drop() noexcept {
    if (has_memory(text_) && !is_lent_) std::string().swap(text_);
  }

 private:
  static constexpr std::size_t largest = std::size_t{16} << 10;
  static constexpr std::size_t slack = 128;

  /// A short string keeps its characters inside itself, and then `capacity` says what an empty one's does.
  static bool has_memory(const std::string& any) noexcept {
    return any.capacity() > std::string().capacity();
  }

  std::string text_;
  bool is_lent_ = false;
};

}  // namespace sluice::detail
