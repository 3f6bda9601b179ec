#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/channel/channel_driver.hpp>

#include "channel/channel_core.hpp"

namespace sluice::detail {

/// A listener or a datagram socket that is bound, and has no channel yet.
struct planned_channel {
  static planned_channel of(loop_core& loop, std::unique_ptr<channel_driver> driver,
                            const channel_options& options, channel_role role);

  counted<loop_core> loop;
  std::move_only_function<channel_core&(loop_core&)> make;
};

/// Opens each on its loop. A failure is reported only when the port is free again. The server closes when
/// `workers_stopping` completes.
future<server> open_server(std::vector<planned_channel> plan, pipeline_builder build,
                           std::optional<future<void>> workers_stopping = {});

/// Has the failure logged unless somebody looks at it soon. A program that forgets `get()` would otherwise
/// run on in silence, with no port.
void log_soon_if_unseen(future_core& failed, scheduler& loops);

template <class Bound>
future<Bound> failed_bind(scheduler& loops, const error& cause) {
  future<Bound> failed = failed_future<Bound>(cause);
  log_soon_if_unseen(future_access::state_of(failed), loops);
  return failed;
}

}  // namespace sluice::detail
