#pragma once

#include <array>
#include <atomic>

#include <sluice/loop/metrics.hpp>

#include "base/counter.hpp"

namespace sluice::detail {

/// What a loop counts on its own thread, for `metrics_of`.
struct loop_counters {
  void begin_turn(time_point at) noexcept { turn_start.store(at, std::memory_order_relaxed); }

  void end_turn(time_point at) noexcept {
    const std::chrono::nanoseconds length = at - turn_start.load(std::memory_order_relaxed);
    turn_start.store(time_point::max(), std::memory_order_relaxed);
    std::size_t bucket = 0;
    while (bucket < turn_histogram::bounds.size() && length > turn_histogram::bounds[bucket]) ++bucket;
    turns[bucket].add();
    turn_nanoseconds.add(static_cast<std::uint64_t>(length.count()));
  }

  counter received_bytes;
  counter sent_bytes;
  std::atomic<time_point> turn_start = time_point::max();  ///< Between turns, it is far ahead.
  counter turn_nanoseconds;
  std::array<counter, turn_histogram::bounds.size() + 1> turns;

  counter incoming_connections;  ///< From its listeners, wherever they go.
  counter accepted_connections;
  counter client_connections;
  counter failed_connections;
  counter open_connections;
  counter open_servers;  ///< Listeners, and datagram sockets that were bound.
  counter queued_bytes;
  counter pooled_bytes;
  counter errors;
};

}  // namespace sluice::detail
