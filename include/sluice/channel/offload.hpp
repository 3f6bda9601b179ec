#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <sluice/loop/executor.hpp>

namespace sluice {

struct offload_options {
  /// Reading pauses while messages of this many bytes, by their size hints, wait for the handler.
  std::size_t high_water_mark = std::size_t{256} << 10;
};

template <class Handler>
struct offloaded {
  scheduler* where;
  Handler handler;
  offload_options options;
};

/// Add the result to a pipeline, and `handler` runs on `where` with no change to its code. `where` is an
/// executor or a group of either kind, and must outlive the call that adds it. A channel stays on one
/// executor of a group.
///
/// The handler's calls come in order, one at a time, and nothing overtakes what waits for it. A half-close, a
/// close and a graceful shutdown wait for it. Its `ctx.loop()` is its own executor.
template <class Handler>
offloaded<std::decay_t<Handler>> offload(scheduler& where, Handler&& handler,
                                         const offload_options& options = {}) {
  return {.where = &where, .handler = std::forward<Handler>(handler), .options = options};
}

}  // namespace sluice
