#include "transport/connect/connect_attempt.hpp"

#include <algorithm>

#include "transport/sockets/connection.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice::detail {

connect_attempt::connect_attempt(loop_core& loop, const address& remote, const connect_request& request,
                                 listener& told)
    : loop_(loop),
      request_(request),
      remote_(remote),
      own_(open_for_connect(remote, request.local, request.socket)) {
  begin(told, std::chrono::milliseconds(1));
}

// The server may have accepted it already, and must not take it for a whole stream that is empty.
connect_attempt::~connect_attempt() {
  retry_.cancel();
  if (own_.socket) sockets().reset_on_close(own_.socket.get());
}

void connect_attempt::begin(listener& told, duration next_pause) {
  if (start_connect(own_.socket.get(), remote_)) {
    watch_ = loop_.watch(own_.socket.get(), {.writable = true},
                         [this, &told](readiness /*ready*/) { finish(told); });
    return;
  }
  retry_ = loop_.schedule(next_pause, [this, &told, next_pause] {
    constexpr duration longest_pause = std::chrono::milliseconds(50);
    try {
      begin(told, std::min<duration>(2 * next_pause, longest_pause));
    } catch (const error& cause) {
      told.on_failed(this, cause);
    }
  });
}

void connect_attempt::finish(listener& told) {
  watch_.cancel();
  try {
    finish_connect(own_.socket.get(), remote_);
  } catch (const error& cause) {
    return told.on_failed(this, cause);
  }
  told.on_connected(*this);
}

channel_core& connect_attempt::make_channel() {
  auto settings = channel_settings::make(request_.options, sockets().local_address(own_.socket.get()));
  return make_connection(loop_, std::move(settings), request_.role, std::move(own_), remote_,
                         request_.socket);
}

}  // namespace sluice::detail
