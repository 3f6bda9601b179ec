// A connection's timeouts and failures.

#include "mqtt/connection.hpp"

#include <sluice/base/require.hpp>

namespace sluice::mqtt::detail {

connection::connection(side ours, const options& settings)
    : ours_(ours), handshake_timeout_(settings.handshake_timeout) {
  constexpr std::string_view making = "make an MQTT codec";
  if (settings.max_packet < 2)
    throw error(std::errc::invalid_argument, making, "max_packet is less than any packet");
  checked_timeout(handshake_timeout_, "handshake_timeout", making);
  terms_.of(ours).max_packet = settings.max_packet;
}

void connection::start(context& ctx) {
  if (ours_ == side::server) watch_peer(ctx);
}

/// The farewell is written when the end of the output reaches the codec, and so behind all replies.
void connection::fail(context& ctx, const error& failure) {
  input_is_over_ = true;
  failure_ = failure;
  ctx.pass_error(failure);
  if (ctx.channel().is_open()) ctx.fail(failure);
}

void connection::watch_peer(context& ctx) {
  using enum keep_alive::role;
  keep_alive_ = terms_.is_accepted()
                    ? keep_alive(ours_ == side::server ? server : client, terms_.keep_alive())
                    : keep_alive(opening, handshake_timeout_);
  next_look_.cancel();
  look_later(ctx);
}

void connection::look_later(context& ctx) {
  if (keep_alive_.is_on())
    next_look_ = ctx.schedule(keep_alive_.time_to_next_look(), [this, &ctx] { look_at_peer(ctx); });
}

void connection::look_at_peer(context& ctx) {
  // What follows has timeouts of its own.
  if (input_is_over_ || output_is_over_ || !ctx.channel().is_open()) return;
  switch (keep_alive_.look(ctx)) {
    case keep_alive::verdict::wait: return look_later(ctx);
    case keep_alive::verdict::ping: look_later(ctx); return write(ctx, pingreq());
    case keep_alive::verdict::no_opening:
      return fail(ctx, error(std::errc::timed_out, "MQTT", "the peer has not opened the connection in time"));
    case keep_alive::verdict::no_input:
      return fail(ctx, error(reason::keep_alive_timeout, "MQTT", "the peer is silent beyond its keep-alive"));
  }
}

}  // namespace sluice::mqtt::detail
