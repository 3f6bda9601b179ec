#pragma once

#include <atomic>
#include <cstdint>

namespace sluice::detail {

/// The count behind a `counted` pointer that threads share. It starts at one.
class reference_count {
 public:
  void add() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }

  /// True for the caller that must free the object. A sole owner is spared the atomic write.
  [[nodiscard]] bool drop() noexcept {
    return count_.load(std::memory_order_acquire) == 1 || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  std::atomic<std::uint32_t> count_ = 1;
};

}  // namespace sluice::detail
