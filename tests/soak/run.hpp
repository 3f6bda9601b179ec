#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::soak {

/// A shorter run has too few samples to tell a trend from the large messages that come and go.
inline constexpr unsigned seconds_to_judge_memory = 240;

struct settings {
  std::size_t connections = 15'000;
  unsigned seconds = 600;

  /// Scripts a second, over all connections.
  unsigned rate = 3000;
  std::uint64_t seed = 1;
};

/// Prints the server's state over time and then the verdicts, and returns whether all passed. It throws at
/// the first wrong byte, unexpected end of a connection, or reply that does not come.
bool run(const settings& wanted);

}  // namespace sluice::soak
