#include "transport/connect_attempt.hpp"

#include "transport/sockets.hpp"
#include "transport/tcp_channel.hpp"

namespace sluice::detail {

connect_attempt::connect_attempt(loop_core& loop, const address& remote, const connect_request& request,
                                 listener& told)
    : loop_(loop),
      request_(request),
      remote_(remote),
      socket_(start_connect(remote, request.local, request.socket)),
      watch_(loop.watch(socket_.get(), {.writable = true},
                        [this, &told](readiness /*ready*/) { finish(told); })) {}

// The server may have accepted it already, and must not take it for a whole stream that is empty.
connect_attempt::~connect_attempt() {
  if (socket_) sockets().reset_on_close(socket_.get());
}

void connect_attempt::finish(listener& told) {
  watch_.cancel();
  try {
    finish_connect(socket_.get(), remote_);
  } catch (const error& cause) {
    return told.on_failed(this, cause);
  }
  told.on_connected(*this);
}

channel_core& connect_attempt::make_channel() {
  auto settings = channel_settings::make(request_.options, sockets().local_address(socket_.get()));
  return tcp_channel::make(loop_, std::move(settings), channel_role::client, std::move(socket_), remote_);
}

}  // namespace sluice::detail
