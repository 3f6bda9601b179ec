#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include <sluice/base/time.hpp>

namespace sluice::detail {

/// Tells standard error of a run that takes too much real time. A simulation cannot notice that itself: when
/// one of its threads really blocks, they all do.
class stuck_alarm {
 public:
  explicit stuck_alarm(duration limit) : limit_(limit), thread_([this] { watch(); }) {}
  stuck_alarm(const stuck_alarm&) = delete;
  stuck_alarm& operator=(const stuck_alarm&) = delete;
  ~stuck_alarm();

  /// The next run begins.
  void restart(const std::string& doing, const std::string& replay);

 private:
  void watch();

  const duration limit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string doing_;
  std::string replay_;
  time_point due_ = time_point::max();
  bool is_ending_ = false;
  std::jthread thread_;
};

}  // namespace sluice::detail
