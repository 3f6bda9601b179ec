#pragma once

#include "channel/channel_core.hpp"
#include "transport/unix/socket_file.hpp"

namespace sluice::detail {

/// The channel for a connected TCP or unix socket, whichever the settings' address says. Call on `loop`, and
/// then call `open`.
channel_core& make_connection(loop_core& loop, counted<channel_settings> settings, channel_role role,
                              bound_socket connected, const address& remote, const socket_options& options);

/// The same for one from elsewhere, which is checked and gets `for_socket`. Throws.
channel_core& adopt_connection(loop_core& loop, const channel_options& options, channel_role role,
                               descriptor socket, const socket_options& for_socket);

}  // namespace sluice::detail
