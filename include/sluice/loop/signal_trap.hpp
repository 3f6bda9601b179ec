#pragma once

namespace sluice {

/// While one exists, the first SIGINT or SIGTERM is kept for `run_until_signal` instead of ending the
/// process.
///
/// `run_until_signal` sets its own. Set one earlier if you announce that the server is up, so that a signal
/// sent right after the announcement also drains it.
class signal_trap {
 public:
  signal_trap();
  signal_trap(const signal_trap&) = delete;
  signal_trap& operator=(const signal_trap&) = delete;
  ~signal_trap();

  /// Readable from the signal until the last trap is gone.
  int descriptor_number() const noexcept { return descriptor_; }

 private:
  int descriptor_ = -1;
};

}  // namespace sluice
