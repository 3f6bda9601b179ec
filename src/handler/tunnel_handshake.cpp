#include <sluice/handler/tunnel_handshake.hpp>

#include <algorithm>

#include <sluice/base/require.hpp>
#include <sluice/channel/pipeline.hpp>

#include "transport/connect/proxied.hpp"

namespace sluice {

tunnel_handshake::tunnel_handshake(std::string_view protocol, endpoint destination, duration timeout,
                                   std::size_t max_answer)
    : doing_(std::string(protocol) + " tunnel to " + destination.to_string()),
      destination_(std::move(destination)),
      timeout_(timeout),
      max_answer_(max_answer) {
  detail::check_proxied(destination_);
  checked_timeout(timeout_, "handshake_timeout", "use a proxy");
  if (max_answer_ == 0) throw error(std::errc::invalid_argument, "use a proxy", "its limit must not be 0");
}

void tunnel_handshake::on_added(context& ctx) { ctx.begin_handshake(); }

void tunnel_handshake::on_active(context& ctx) {
  if (state_ != state::asking) return;
  try {
    ctx.schedule(timeout_, [this, &ctx] {
      give_up(ctx, error(std::errc::timed_out, "", "the proxy has not answered"));
    });
    ask(ctx);
  } catch (...) {
    give_up(ctx, error::from_current_exception(""));
  }
}

void tunnel_handshake::on_read(context& ctx, bytes input) {
  if (state_ == state::given_up) return;
  input_.append(std::move(input));
  try {
    if (state_ != state::asking || read_answers(ctx) != progress::stands) return;
  } catch (...) {
    return give_up(ctx, error::from_current_exception(""));
  }
  if (state_ == state::asking) open(ctx);
}

tunnel_handshake::progress tunnel_handshake::read_answers(context& ctx) {
  while (!input_.empty() && state_ == state::asking) {
    // Otherwise an answer over the limit would pass whenever it came in one read.
    const std::size_t offered = std::min(input_.size(), max_answer_);
    bytes window = input_.slice(0, offered);
    const progress reached = read_answer(ctx, window);
    input_.skip(offered - window.size());
    if (reached == progress::stands) return reached;
    if (window.size() == max_answer_)
      throw error(errc::too_long, "", "the proxy's answer is over " + std::to_string(max_answer_) + " bytes");
    if (window.size() == offered) break;
  }
  input_.shrink_to_fit();
  return progress::goes_on;
}

void tunnel_handshake::on_input_closed(context& ctx) {
  give_up(ctx, error(std::errc::connection_reset, "", "the proxy closed the connection"));
}

void tunnel_handshake::on_write(context& ctx, chain&& data) {
  if (state_ != state::given_up) held_.hold(ctx, std::move(data));
}

void tunnel_handshake::on_write(context& ctx, output_mark mark) {
  if (held_.must_wait(mark)) return held_.hold(ctx, std::move(mark));
  if (state_ == state::asking && mark.ends_input()) state_ = state::given_up;
  ctx.pass_mark(std::move(mark));
}

void tunnel_handshake::on_removed(context& ctx) {
  give_up(ctx, error(std::errc::operation_canceled, "", "its handler was removed"));
}

void tunnel_handshake::open(context& ctx) {
  ctx.channel().set(remote_name, detail::proxied_name(destination_));
  state_ = state::standing;
  held_.release(ctx);
  ctx.pipeline().remove(ctx);
  if (!input_.empty()) ctx.pass(std::move(input_));
}

void tunnel_handshake::give_up(context& ctx, const error& cause) {
  if (state_ != state::asking || ctx.channel().state() == channel_state::closed) return;
  state_ = state::given_up;
  const error failure(cause.code(), doing_, cause.message());
  ctx.fail(failure);  // First, so that a handler which answers errors with a close cannot hide it.
  ctx.pass_error(failure);
  ctx.abort();  // The proxy is owed nothing, and the connect must not wait for it.
}

}  // namespace sluice
