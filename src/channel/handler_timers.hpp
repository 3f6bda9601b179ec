#pragma once

#include <utility>
#include <vector>

#include <sluice/channel/context.hpp>

namespace sluice::detail {

/// The timers that must end with their handlers.
class handler_timers {
 public:
  timer adopt(const context& owner, timer scheduled) {
    if (owner.is_removed()) {
      scheduled.cancel();
      return scheduled;
    }
    if (timers_.size() == timers_.capacity()) {
      std::erase_if(timers_, [](const auto& each) { return !each.second.is_pending(); });
      timers_.reserve(2 * timers_.size());
    }
    return timers_.emplace_back(&owner, std::move(scheduled)).second;
  }

  void cancel_all_of(const context& removed) {
    // A cancel destroys the task, which may set other timers.
    for (auto& [owner, scheduled] : std::exchange(timers_, {})) {
      owner == &removed ? (void)scheduled.cancel() : (void)timers_.emplace_back(owner, std::move(scheduled));
    }
  }

 private:
  std::vector<std::pair<const context*, timer>> timers_;
};

}  // namespace sluice::detail
