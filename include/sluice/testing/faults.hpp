#pragma once

namespace sluice::testing {

/// What the network may do. Each seed picks some of those that are allowed, and how often they strike.
struct faults {
  // These change timing only.
  bool split_reads = true;
  bool short_writes = true;
  bool small_buffers = true;  ///< Sockets hold as little as 64 bytes, unless their options give a size.
  bool delays = true;         ///< Up to 100 ms each way.
  bool stalls = true;         ///< A connection stands still for up to 1 s, or a thread for up to 50 ms.

  // These are harmful: they can end a connection, or keep it from being made.
  bool resets = true;
  bool half_closes = true;  ///< One side's output ends early with FIN, and its later writes fail.
  bool refused_connects = true;
  bool partitions = true;      ///< Nothing passes between two hosts for up to 5 minutes.
  bool failed_accepts = true;  ///< Descriptors run out for a while, or a waiting connection is reset.

  /// Only those that change timing.
  static constexpr faults harmless() noexcept {
    return {true, true, true, true, true, false, false, false, false, false};
  }

  /// A perfect network.
  static constexpr faults none() noexcept {
    return {false, false, false, false, false, false, false, false, false, false};
  }
};

}  // namespace sluice::testing
