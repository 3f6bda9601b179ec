#pragma once

#include <cstddef>
#include <optional>

#include <sluice/base/time.hpp>

namespace sluice {

/// Limits and timeouts of a channel. Sizes count what is queued, held in handlers and on its way from other
/// threads.
struct channel_options {
  /// The channel is unwritable above the high water mark, and writable again below the low one.
  std::size_t high_water_mark = std::size_t{64} << 10;
  std::size_t low_water_mark = std::size_t{32} << 10;

  /// A write to a channel that holds this much, not counting its largest message, fails and aborts it.
  std::size_t write_limit = std::size_t{64} << 20;

  /// Whether reading stops while the channel is unwritable. Unset, it does on accepted channels only, because
  /// two peers that both did so could wait for each other.
  std::optional<bool> pause_when_unwritable = {};

  /// How many sends one turn may make before other channels get theirs.
  unsigned send_attempts = 16;

  /// A close is aborted after this long without progress.
  duration close_timeout = std::chrono::seconds(30);

  /// How long a close waits for the peer's FIN once everything is acknowledged. With 0, it does not.
  duration linger = std::chrono::seconds(2);

  /// After the peer's FIN, work in progress is cancelled after this long without output.
  duration work_timeout = std::chrono::seconds(60);
};

}  // namespace sluice
