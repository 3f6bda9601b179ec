#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sluice::detail {

/// The size of the largest message that is still in a write queue, among those that it was told of.
class largest_message {
 public:
  /// Any thread may ask.
  std::size_t size() const noexcept { return largest_.load(std::memory_order_relaxed); }

  /// A message of `size` bytes was queued, which ends at that position in the stream.
  void note_queued(std::size_t size, std::uint64_t end) {
    // An earlier message that is no larger leaves first, so it can never be the largest again.
    while (candidates_.size() > first_ && candidates_.back().size <= size) candidates_.pop_back();
    candidates_.push_back({.size = size, .end = end});
    publish();
  }

  void note_sent_up_to(std::uint64_t position) {
    while (first_ < candidates_.size() && candidates_[first_].end <= position) ++first_;
    if (2 * first_ >= candidates_.size()) {
      candidates_.erase(candidates_.begin(), candidates_.begin() + static_cast<std::ptrdiff_t>(first_));
      first_ = 0;
    }
    publish();
  }

 private:
  struct candidate {
    std::size_t size;
    std::uint64_t end;  // Its place in the stream.
  };

  void publish() noexcept {
    largest_.store(first_ < candidates_.size() ? candidates_[first_].size : 0, std::memory_order_relaxed);
  }

  std::vector<candidate> candidates_;  // Oldest and largest first, from `first_`.
  std::size_t first_ = 0;
  std::atomic<std::size_t> largest_ = 0;
};

}  // namespace sluice::detail
