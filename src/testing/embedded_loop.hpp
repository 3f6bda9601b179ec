#pragma once

#include <memory>

#include "loop/loop_core.hpp"
#include "testing/manual_clock.hpp"

namespace sluice::detail {

/// A real loop on a manual clock, which the test's own thread runs.
class embedded_loop {
 public:
  /// The calling thread's, made if it has none. Throws on a thread that is another loop's.
  static std::shared_ptr<embedded_loop> for_this_thread();

  embedded_loop();
  embedded_loop(const embedded_loop&) = delete;
  embedded_loop& operator=(const embedded_loop&) = delete;
  ~embedded_loop();

  loop_core& core() const noexcept { return *core_; }
  void run();
  void advance(duration by);

 private:
  std::shared_ptr<manual_clock> clock_;
  counted<loop_core> core_;
};

}  // namespace sluice::detail
