#include "transport/sockets/listener_channel.hpp"

#include <sluice/transport/incoming.hpp>

#include "base/socket_calls.hpp"

namespace sluice::detail {

listener_channel& listener_channel::make(loop_core& loop, bound_socket bound) {
  auto* const made = new listener_channel(loop, sockets().local_address(bound.socket.get()));
  const system_result<acceptor*> opened = loop.io()->open_acceptor(std::move(bound.socket), *made);
  if (!opened) {
    delete made;
    throw error(opened.error(), "poll a listener");
  }
  made->acceptor_ = *opened;
  made->file_ = std::move(bound.file);
  return *made;
}

void listener_channel::stop_accepting() {
  if (std::exchange(is_stopping_, true)) return;
  file_ = {};
  acceptor_->close();
}

void listener_channel::stop_and_close() {
  closes_once_stopped_ = true;
  acceptor_ != nullptr ? stop_accepting() : close();
}

void listener_channel::close_transport(bool /*with_reset*/) {
  is_releasing_ = true;
  acceptor_ != nullptr ? stop_accepting() : transport_closed();
}

void listener_channel::on_closed() {
  acceptor_ = nullptr;
  if (is_releasing_) return transport_closed();
  closes_once_stopped_ ? close() : close_if_idle();
}

void listener_channel::on_accepted(system_result<descriptor> connection) {
  if (connection) {
    reported_ = {};
    const address remote = sockets().remote_address(connection->get(), local_address().kind());
    incoming accepted{.socket = std::move(*connection), .remote = remote};
    return transport_received(refer_to(accepted));
  }
  if (connection.error() == std::errc::connection_aborted || is_stopping_ || !loop().takes_work()) return;

  // Most likely descriptors have run out. The connections wait in the backlog, and trying again now would
  // spin.
  loop().schedule(std::chrono::milliseconds(50), [pause = channel().pause_reading()] {});
  if (std::exchange(reported_, connection.error()) != connection.error()) {
    pass_error(nullptr, error(connection.error(), "accept"));
  }
}

}  // namespace sluice::detail
