#pragma once

#include <sluice/base/time.hpp>

namespace sluice::http2::detail {

/// Times a wait for the peer by looking now and then, so that progress costs no reading of the clock. What it
/// says is never more than the truth.
class wait_clock {
 public:
  void note_progress() noexcept { since_ = never; }

  bool has_run_out(bool is_waiting, time_point now, duration limit) noexcept {
    if (!is_waiting || since_ == never) since_ = is_waiting ? now : never;
    return is_waiting && now - since_ >= limit;
  }

 private:
  static constexpr time_point never = time_point::max();

  time_point since_ = never;
};

}  // namespace sluice::http2::detail
