#pragma once

#include <algorithm>
#include <atomic>

#include "loop/loop_core.hpp"

namespace sluice::detail {

/// Any thread may read it.
class manual_clock final : public clock_source {
 public:
  time_point now() const noexcept override { return now_.load(std::memory_order_relaxed); }
  void move_to(time_point later) noexcept { now_.store(std::max(now(), later), std::memory_order_relaxed); }

 private:
  std::atomic<time_point> now_ = time_point();
};

}  // namespace sluice::detail
