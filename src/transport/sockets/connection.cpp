#include "transport/sockets/connection.hpp"

#include "channel/driven_channel.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/sockets/sockets.hpp"
#include "transport/tcp/tcp_channel.hpp"
#include "transport/unix/unix_stream_driver.hpp"

namespace sluice::detail {

channel_core& make_connection(loop_core& loop, counted<channel_settings> settings, channel_role role,
                              bound_socket connected, const address& remote, const socket_options& options) {
  if (settings->local.kind() != address::family::unix_socket)
    return tcp_channel::make(loop, std::move(settings), role, std::move(connected.socket), remote);
  return driven_channel::make(
      loop, settings->options, role,
      make_unix_stream_driver(std::move(connected), settings->local, remote, options.max_descriptors));
}

channel_core& adopt_connection(loop_core& loop, const channel_options& options, channel_role role,
                               descriptor socket, const socket_options& for_socket) {
  const int number = socket.get();
  const address::family family = adopt_socket(socket, socket_use::connection);
  apply_options(number, family, for_socket, adopting(socket));
  const address remote = sockets().remote_address(number, family);
  auto settings = channel_settings::make(options, sockets().local_address(number));
  return make_connection(loop, std::move(settings), role, {.socket = std::move(socket)}, remote, for_socket);
}

}  // namespace sluice::detail
