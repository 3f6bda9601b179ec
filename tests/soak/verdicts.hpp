#pragma once

#include <cstddef>
#include <vector>

#include <sluice/base/time.hpp>

namespace sluice::soak {

/// The contract's time for memory to come back after a burst.
inline constexpr std::chrono::seconds recovery_time(10);

/// The server at one moment.
struct sample {
  duration at;
  double mebibytes;
  std::size_t descriptors;
};

using samples = std::vector<sample>;

/// What a run saw of the server, phase by phase.
struct history {
  std::size_t connections = 0;
  sample at_start = {};
  samples before_burst = {};  ///< From the end of the warm-up.
  samples burst = {};
  samples recovery = {};  ///< For the `recovery_time`.
  samples last_stretch = {};
  sample at_end = {};
  bool exited_cleanly = false;
};

/// Prints a line for each verdict, and returns whether all passed. Memory is judged only in a run that is
/// long enough to have all the phases.
bool judge(const history& seen, bool is_long_enough);

}  // namespace sluice::soak
