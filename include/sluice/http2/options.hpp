#pragma once

#include <chrono>
#include <cstddef>

#include <sluice/base/time.hpp>

namespace sluice::http2 {

/// The limits of a connection's streams, for a server or a client.
///
/// A connection's open streams hold at most `max_streams * initial_window + window_reserve` bytes of unread
/// bodies.
struct options {
  /// How many may be open at once. A client keeps to the server's limit too.
  std::size_t max_streams = 128;

  /// Every stream has this much, so streams that are not read never hold up the others.
  std::size_t initial_window = std::size_t{256} << 10;

  /// The window of a stream that is read as fast as it comes grows to this, out of the connection's reserve.
  std::size_t max_window = std::size_t{16} << 20;
  std::size_t window_reserve = std::size_t{32} << 20;

  /// The connection ends if more control frames than this wait for a peer that does not read.
  std::size_t max_queued_frames = 1000;

  /// A server takes no more streams from a client that resets them, or has them reset, faster than this.
  std::size_t reset_burst = 1000;
  std::size_t resets_per_second = 100;

  /// The connection is aborted if a ping is followed by this long a silence.
  duration ping_timeout = std::chrono::seconds(15);
};

}  // namespace sluice::http2
