#pragma once

#include "loop/loop_core.hpp"
#include "transport/connect/connect_attempt.hpp"

namespace sluice::detail {

/// A port alone means every interface, which can only be bound.
result<void> check_has_host(const endpoint& remote);

/// Connects on `loop`, from any thread. The pipeline is built only once the connection stands.
future<channel> connect_on(loop_core& loop, connect_request request);

}  // namespace sluice::detail
