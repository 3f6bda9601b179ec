#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <sluice/base/time.hpp>
#include <sluice/loop/executor_group.hpp>

namespace sluice {

/// How long a loop's turns have taken. What arrives during a turn waits for its end, so this is the loop's
/// delay.
struct turn_histogram {
  static constexpr std::array<std::chrono::microseconds, 5> bounds{
      std::chrono::microseconds(100), std::chrono::milliseconds(1), std::chrono::milliseconds(10),
      std::chrono::milliseconds(100), std::chrono::seconds(1)};

  /// Each turn counts once, at the first bound that it did not pass. The last has those that passed them all.
  std::array<std::uint64_t, bounds.size() + 1> counts{};
  duration total;
};

/// One loop's or worker's counters at a moment. The streams of a connection do not count beside it.
struct loop_metrics {
  std::string loop;

  // Totals since the loop was made.

  std::uint64_t accepted_connections = 0;
  std::uint64_t client_connections = 0;
  std::uint64_t failed_connections = 0;  ///< Those that ended with any error, also a peer's reset.
  std::uint64_t received_bytes = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t tasks = 0;

  /// Errors that no handler took, other than peers' resets, and tasks and timers that threw.
  std::uint64_t errors = 0;
  turn_histogram turns;

  // The state now.

  std::uint64_t open_connections = 0;

  /// Output that could not be sent at once, which is what `loop_options::write_budget` bounds.
  std::uint64_t queued_bytes = 0;
  std::uint64_t queued_tasks = 0;

  /// The pool's blocks: those in use, and those that wait for reuse until they are trimmed.
  std::uint64_t pooled_bytes = 0;

  /// How long the turn that is under way has lasted. It grows while the loop is blocked.
  duration delay;
};

/// Any thread may call these. They take no lock, and need no turn of the loop.
loop_metrics metrics_of(const executor& loop);

template <std::derived_from<executor_group>... Groups>
std::vector<loop_metrics> metrics_of(const Groups&... groups) {
  std::vector<loop_metrics> all;
  for (const executor_group* each : std::array<const executor_group*, sizeof...(Groups)>{&groups...}) {
    for (const executor& loop : *each) all.push_back(metrics_of(loop));
  }
  return all;
}

/// Prometheus's text format, with a series for each loop. Throws if two loops have one name.
std::string to_prometheus(std::span<const loop_metrics> loops);

/// The Content-Type of that text.
inline constexpr const char* prometheus_media_type = "text/plain; version=0.0.4; charset=utf-8";

}  // namespace sluice
