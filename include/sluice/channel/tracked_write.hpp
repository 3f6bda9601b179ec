#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <sluice/loop/future.hpp>

namespace sluice {

namespace detail {
class write_tracker;
}

/// In bytes as the socket gets them, after the handlers.
struct write_progress {
  std::size_t sent;
  std::size_t total;  ///< 0 while a `source` is still being read.
};

/// Called on the channel's loop after each send that took a part of the write.
using progress_listener = std::move_only_function<void(write_progress)>;

/// A handle to one write, for any thread. Dropping it changes nothing.
class tracked_write {
 public:
  explicit tracked_write(std::shared_ptr<detail::write_tracker> tracker) noexcept
      : tracker_(std::move(tracker)) {}

  /// Completes when the socket has taken the last byte, which the peer may not have yet. If the write fails,
  /// the error comes here and not as an error event.
  future<void> done() const;

  /// True means that none of it is sent and no handler sees it. False means that it was too late, and it goes
  /// whole.
  bool cancel() const;

 private:
  std::shared_ptr<detail::write_tracker> tracker_;
};

}  // namespace sluice
