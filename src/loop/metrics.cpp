#include <sluice/loop/metrics.hpp>

#include <algorithm>

#include "loop/loop_core.hpp"

namespace sluice {

loop_metrics metrics_of(const executor& loop) {
  const detail::loop_core& core = detail::loop_core::of(loop);
  const detail::loop_counters& counted = core.counters();
  turn_histogram turns{.total = std::chrono::nanoseconds(counted.turn_nanoseconds.get())};
  std::ranges::transform(counted.turns, turns.counts.begin(), &detail::counter::get);

  const time_point now = loop.now();
  return {.loop = loop.name(),
          .accepted_connections = counted.accepted_connections.get(),
          .client_connections = counted.client_connections.get(),
          .failed_connections = counted.failed_connections.get(),
          .received_bytes = counted.received_bytes.get(),
          .sent_bytes = counted.sent_bytes.get(),
          .tasks = core.tasks().taken(),
          .errors = counted.errors.get(),
          .turns = turns,
          .open_connections = counted.open_connections.get(),
          .queued_bytes = counted.queued_bytes.get(),
          .queued_tasks = core.tasks().size(),
          .pooled_bytes = counted.pooled_bytes.get(),
          .delay = now - std::min(now, counted.turn_start.load(std::memory_order_relaxed))};
}

}  // namespace sluice
