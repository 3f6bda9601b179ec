#include "bootstrap/connection_factory.hpp"

#include <sluice/base/log.hpp>

#include "channel/driven_channel.hpp"
#include "channel/recent_arrivals.hpp"
#include "transport/sockets/connection.hpp"
#include "transport/sockets/listener_channel.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice::detail {
namespace {

const attribute<decltype(incoming::kept)> kept_by_listener;

}  // namespace

connection_factory::connection_factory(recipe how) : how_(std::move(how)), settings_(how_.workers->size()) {
  if (how_.accepts_by_itself) intake_.emplace(how_.workers);
}

void connection_factory::on_shutdown(context& ctx) {
  if (listener_channel* listener = listener_channel::of(channel_core::of(ctx))) listener->stop_accepting();
}

void connection_factory::on_read(context& ctx, incoming connection) {
  loop_core::of(ctx.loop()).counters().incoming_connections.add();
  loop_core& loop = how_.stays_on_listeners_loop ? loop_core::of(ctx.loop()) : how_.workers->next();
  if (loop.is_current()) return open_channel(loop, std::move(connection));
  // A loop that has stopped drops the task, which closes the connection.
  loop.post([self = shared_from_this(), connection = std::move(connection)]() mutable {
    self->open_channel(*loop_core::running(), std::move(connection));
  });
}

void connection_factory::open_channel(loop_core& loop, incoming connection) noexcept {
  try {
    const bool has_socket = !connection.driver;
    channel_core& made = make_channel(loop, connection);
    if (has_socket) recent_arrivals::of_this_loop().note(made.id(), loop.now());
    // The loop may have told its group already that it has drained.
    if (loop.stage() != shutdown_stage::running) connection.kept.push_back(shared_from_this());
    if (!connection.kept.empty()) made.channel().set(kept_by_listener, std::move(connection.kept));
    (void)made.open(how_.build);  // It logs its own failure.
  } catch (...) {
    log(log_level::error, error::from_current_exception("accept").message());
  }
}

channel_core& connection_factory::make_channel(loop_core& loop, incoming& connection) {
  if (connection.driver)
    return driven_channel::make(loop, how_.options, channel_role::accepted, std::move(connection.driver));
  const int socket = connection.socket.get();
  const bool knows_address = how_.bound != address() && !how_.bound.is_any();
  const address local = knows_address ? how_.bound : sockets().local_address(socket);
  // A unix connection inherits no option, and the kernel does not promise that a TCP one inherits every one.
  if (local.kind() == address::family::unix_socket || how_.is_adopted) {
    apply_options(socket, local.kind(), how_.socket, "accept");
  } else if (!how_.socket.raw.empty()) {
    apply_options(socket, how_.socket.raw, "accept");
  }

  counted<channel_settings>& settings = settings_[loop.index()];
  if (!settings || settings->local != local) settings = channel_settings::make(how_.options, local);
  return make_connection(loop, settings, channel_role::accepted, {.socket = std::move(connection.socket)},
                         connection.remote, how_.socket);
}

}  // namespace sluice::detail
