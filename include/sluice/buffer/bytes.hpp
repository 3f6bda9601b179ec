#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/buffer/readable.hpp>

namespace sluice {

class buffer;
class decoder_driver;

/// Immutable bytes that share ownership of their memory. This is what a channel reads.
///
/// Move them with `std::move`, share them with `share` or `slice`, and copy them with `copy`. They may go to
/// any thread and be dropped there. One object is for one thread at a time; its shares are independent.
class [[gnu::visibility("default")]] bytes : public readable {
 public:
  bytes() noexcept = default;

  /// Freezes a buffer's unread bytes, without copying.
  bytes(buffer&& written) noexcept;  // NOLINT(google-explicit-constructor)

  static bytes copy_of(std::string_view data);

  /// Uses the string's own memory.
  static bytes wrap(std::string&& text);

  /// Uses the caller's memory, which must stay unchanged until `on_release` is called, by whichever thread
  /// drops the last share. What it throws is logged. Memory that lasts for ever needs no callback.
  static bytes wrap(std::string_view memory, std::move_only_function<void()> on_release);

  bytes share() const noexcept { return {block_, first_, last_}; }

  bytes slice(std::size_t offset, std::size_t count) const {
    char* const first = checked(offset, count);
    return {block_, first, first + count};
  }
  bytes slice(std::size_t offset) const { return slice(offset, size() - offset); }

  /// Adds `more` at the end. It is copied, unless these bytes are empty. So are these, if their block is
  /// shared or full, in a way that keeps the time of many calls linear.
  void append(bytes more);

  /// Whether these bytes keep a much larger block alive, so that a `copy` is the better thing to keep.
  bool pins_larger_block() const noexcept {
    return block_ && block_->footprint() > detail::smallest_block && block_->footprint() / 4 > size();
  }

  /// Swaps these bytes for a copy if they pin a larger block.
  void shrink_to_fit() {
    if (pins_larger_block()) *this = copy();
  }

 private:
  friend class readable;
  friend class chain;
  friend class decoder_driver;

  /// Makes `target` the slice that `part` views. If it is a slice of this block already, no count changes.
  void slice_into(bytes& target, std::string_view part) const noexcept {
    if (target.block_ != block_) target.block_ = block_;
    target.first_ = const_cast<char*>(part.data());
    target.last_ = target.first_ + part.size();
  }

  bytes(detail::counted<detail::block> block, char* first, char* last) noexcept
      : readable(std::move(block), first, last) {}
};

inline bytes readable::take(std::size_t count) {
  char* const first = consume(count);
  return {block_, first, first + count};
}

}  // namespace sluice
