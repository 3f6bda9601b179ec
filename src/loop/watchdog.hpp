#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <typeinfo>
#include <utility>

#include <sluice/base/time.hpp>

namespace sluice::detail {

/// Logs a loop's turn that takes too long, while it is still going on, and names the handler that is running.
class watchdog {
 public:
  /// A handler, or with no type anything else. The name is valid while this is the current one.
  struct suspect {
    const std::type_info* type = nullptr;
    std::string_view name;
  };

  /// Makes a handler the current one while it exists. With a null watchdog it does nothing.
  class scope {
   public:
    scope(watchdog* dog, suspect running)
        : dog_(dog), outer_(dog != nullptr ? dog->exchange(running) : suspect()) {}
    scope(const scope&) = delete;
    scope& operator=(const scope&) = delete;
    ~scope() {
      if (dog_ != nullptr) dog_->exchange(outer_);
    }

   private:
    watchdog* dog_;
    suspect outer_;
  };

  watchdog(std::string loop_name, duration limit);
  watchdog(const watchdog&) = delete;
  watchdog& operator=(const watchdog&) = delete;
  ~watchdog();

  void begin_turn();
  void end_turn();

 private:
  suspect exchange(suspect running);
  void watch();

  std::string loop_name_;
  duration limit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  time_point due_ = time_point::max();
  suspect running_;
  bool is_parked_ = false;
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace sluice::detail
