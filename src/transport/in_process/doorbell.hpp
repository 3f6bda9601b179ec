#pragma once

#include <memory>
#include <mutex>
#include <utility>

#include "loop/loop_core.hpp"

namespace sluice::detail {

/// Lets any thread have a function called on a loop, for as long as that wants it. Rings share one task.
class doorbell : public std::enable_shared_from_this<doorbell> {
 public:
  /// These two are for the loop, and `answer` may call the second.
  void install(loop_core& loop, std::function<void()> answer) {
    answer_ = std::move(answer);
    const std::scoped_lock lock(mutex_);
    loop_ = counted(loop);
  }

  void remove() noexcept {
    const std::scoped_lock lock(mutex_);
    loop_ = {};
  }

  /// Does nothing unless it is installed.
  void ring() {
    const std::scoped_lock lock(mutex_);
    if (loop_ && !std::exchange(is_ringing_, true))
      loop_->post([self = shared_from_this()] { self->answer(); });
  }

 private:
  void answer() {
    std::unique_lock lock(mutex_);
    is_ringing_ = false;
    if (!loop_) return;
    lock.unlock();
    answer_();
  }

  std::function<void()> answer_;
  std::mutex mutex_;
  counted<loop_core> loop_;
  bool is_ringing_ = false;
};

}  // namespace sluice::detail
