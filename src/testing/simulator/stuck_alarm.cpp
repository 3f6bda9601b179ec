#include "testing/simulator/stuck_alarm.hpp"

#include <cstdio>
#include <utility>

namespace sluice::detail {

stuck_alarm::~stuck_alarm() {
  const std::scoped_lock lock(mutex_);
  is_ending_ = true;
  changed_.notify_one();
}

void stuck_alarm::restart(const std::string& doing, const std::string& replay) {
  const std::scoped_lock lock(mutex_);
  doing_ = doing;
  replay_ = replay;
  const time_point due = deadline_after(std::chrono::steady_clock::now(), limit_);
  if (std::exchange(due_, due) == time_point::max()) changed_.notify_one();
}

void stuck_alarm::watch() {
  std::unique_lock lock(mutex_);
  while (!is_ending_) {
    if (std::chrono::steady_clock::now() >= due_) {
      due_ = time_point::max();
      (void)std::fprintf(
          stderr,
          "sluice: %s: it seems stuck. Does it hold a mutex across a wait, or wait for real: on a "
          "condition variable, a std::thread or the clock?%s\n",
          doing_.c_str(), replay_.c_str());
    }
    changed_.wait_until(lock, time_point(due_));
  }
}

}  // namespace sluice::detail
