#pragma once

#include <atomic>
#include <cstdint>

namespace sluice::detail {

/// A number that one thread at a time changes and any may read, which needs no atomic addition.
class counter {
 public:
  std::uint64_t get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(std::uint64_t value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(std::uint64_t amount = 1) noexcept { set(get() + amount); }
  void subtract(std::uint64_t amount = 1) noexcept { set(get() - amount); }

 private:
  std::atomic<std::uint64_t> value_ = 0;
};

}  // namespace sluice::detail
