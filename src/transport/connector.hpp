#pragma once

#include <sluice/channel/channel_options.hpp>
#include <sluice/channel/pipeline.hpp>
#include <sluice/transport/socket_options.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

struct connect_request {
  address remote;
  address local;
  duration timeout;
  socket_options socket;
  channel_options options;
  pipeline_builder build;
};

/// Connects on `loop`, from any thread. The pipeline is built only once the connection stands.
future<channel> connect_on(loop_core& loop, connect_request request);

}  // namespace sluice::detail
