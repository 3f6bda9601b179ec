#pragma once

#include <sluice/testing/simulation.hpp>

#include "testing/simulator/dice.hpp"

namespace sluice::detail {

/// How likely each fault is in one run, at each chance that it gets.
///
/// A run leaves some kinds out and makes others common. All kinds at once would hide the bugs that need a
/// connection to last, or a buffer to fill.
struct fault_plan {
  static fault_plan draw(const testing::faults& allowed, dice& roll) {
    const auto rate = [&](bool may_strike, double most) {
      if (!may_strike || roll.chance(0.4)) return 0.0;
      return most / static_cast<double>(1 + roll.any_magnitude(31));
    };
    const bool may_harm = roll.chance(0.6);
    return {.split_read = rate(allowed.split_reads, 1),
            .short_write = rate(allowed.short_writes, 1),
            .small_buffer = rate(allowed.small_buffers, 4),
            .longest_delay = allowed.delays ? roll.up_to(std::chrono::milliseconds(100)) : duration(),
            .connection_stall = rate(allowed.stalls, 0.1),
            .thread_stall = rate(allowed.stalls, 0.1),
            .reset = rate(may_harm && allowed.resets, 0.05),
            .half_close = rate(may_harm && allowed.half_closes, 0.05),
            .refused_connect = rate(may_harm && allowed.refused_connects, 0.5),
            .partition = rate(may_harm && allowed.partitions, 0.05),
            .failed_accept = rate(may_harm && allowed.failed_accepts, 0.5)};
  }

  double split_read;
  double short_write;
  double small_buffer;
  duration longest_delay;
  double connection_stall;
  double thread_stall;
  double reset;
  double half_close;
  double refused_connect;
  double partition;
  double failed_accept;
};

}  // namespace sluice::detail
