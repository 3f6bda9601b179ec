#include "loop/watchdog.hpp"

#include <sluice/base/detail/type_name.hpp>
#include <sluice/base/log.hpp>

#include "base/thread_name.hpp"

namespace sluice::detail {

watchdog::watchdog(std::string loop_name, duration limit)
    : loop_name_(std::move(loop_name)), limit_(limit), thread_([this] { watch(); }) {}

watchdog::~watchdog() {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  lock.unlock();
  changed_.notify_one();
  thread_.join();
}

void watchdog::begin_turn() {
  const std::scoped_lock lock(mutex_);
  due_ = deadline_after(std::chrono::steady_clock::now(), limit_);
  if (std::exchange(is_parked_, false)) changed_.notify_one();
}

void watchdog::end_turn() {
  const std::scoped_lock lock(mutex_);
  due_ = time_point::max();
}

watchdog::suspect watchdog::exchange(suspect running) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(running_, running);
}

void watchdog::watch() {
  set_thread_name("watchdog");
  std::unique_lock lock(mutex_);
  for (bool was_idle = false; !is_ending_;) {
    const time_point now = std::chrono::steady_clock::now();
    if (now >= due_) {
      due_ = time_point::max();  // Once for each turn.
      const std::string name = running_.name.empty() ? "" : "'" + std::string(running_.name) + "', a ";
      const std::string culprit = running_.type != nullptr ? "handler " + name + name_of(*running_.type)
                                                           : "a task, a timer or a callback";
      const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(limit_).count();
      lock.unlock();
      log(log_level::warning,
          loop_name_ + " has been blocked for " + std::to_string(milliseconds) + " ms, in " + culprit);
      lock.lock();
      continue;
    }
    // It parks only after a whole period between turns, so that a busy loop never has to wake it.
    const bool is_idle = due_ == time_point::max();
    is_parked_ = std::exchange(was_idle, is_idle) && is_idle;
    const time_point until = is_parked_ ? time_point::max() : std::min(due_, deadline_after(now, limit_));
    changed_.wait_until(lock, until);
  }
}

}  // namespace sluice::detail
