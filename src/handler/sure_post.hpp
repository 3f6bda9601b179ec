#pragma once

#include <sluice/loop/event_loop.hpp>

namespace sluice::detail {

/// Has the loop call `serve`, even if its tasks are at their bound. If it has stopped, calls `abandon`.
///
/// A full loop may have its caller run a task. `is_busy` says, on the loop, that this must not happen now.
template <class IsBusy, class Serve, class Abandon>
void post_surely(event_loop& loop, IsBusy is_busy, Serve serve, Abandon abandon) {
  const auto post_as_timer = [&loop, serve, abandon] {  // Timers have no bound, but wait for a tick.
    try {
      loop.schedule({}, serve);
    } catch (const error& /*stopped*/) {
      abandon();
    }
  };
  const result<void> posted = loop.try_execute(
      [&loop, is_busy, serve, post_as_timer] { loop.in_loop() && !is_busy() ? serve() : post_as_timer(); });
  if (!posted) post_as_timer();
}

}  // namespace sluice::detail
