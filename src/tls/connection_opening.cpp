// A connection until its handshake is done.

#include <sluice/channel/pipeline.hpp>

#include "tls/connection.hpp"

namespace sluice::tls::detail {
namespace {

/// A record of the handshake (22) with a version of 3.x and any length, that holds a ClientHello (1).
constexpr std::size_t telling_size = 6;

bool may_begin_tls(std::string_view start) {
  return start[0] == 22 && (start.size() < 2 || start[1] == 3) &&
         (start.size() < telling_size || start[5] == 1);
}

}  // namespace

void connection::start(context& ctx) {
  if (state_ != state::waiting) return;
  if (!opening_->silence) return begin_handshake(ctx, {});
  state_ = state::sniffing;
  opening_->deadline = ctx.schedule(*opening_->silence, [this, &ctx] {
    opening_->first_bytes.empty() ? go_plain(ctx) : begin_handshake(ctx, std::move(opening_->first_bytes));
  });
}

void connection::sniff(context& ctx, const bytes& input) {
  if (input.empty()) return;
  buffer& first = opening_->first_bytes.write(input);
  if (!may_begin_tls(first.view())) return go_plain(ctx);
  if (first.size() >= telling_size) begin_handshake(ctx, std::move(first));
}

void connection::go_plain(context& ctx) {
  bytes first = std::move(opening_->first_bytes);
  release_held(ctx, state::plain);
  ctx.pipeline().remove(ctx);
  if (!first.empty()) ctx.pass(std::move(first));
}

void connection::begin_handshake(context& ctx, bytes input) {
  state_ = state::shaking_hands;
  opening_->deadline.cancel();
  opening_->deadline = ctx.schedule(opening_->handshake_timeout, [this, &ctx] {
    give_up(ctx, error(std::errc::timed_out, "TLS handshake"));
  });
  try {
    engine_ = opening_->make_engine(ctx.channel());
    engine_->offer(std::move(opening_->protocols));
  } catch (...) {
    return give_up(ctx, error::from_current_exception("start TLS"));
  }
  if (!input.empty() || SSL_is_server(native()) == 0) shake_hands(ctx, std::move(input));
}

void connection::shake_hands(context& ctx, bytes input) {
  const result<engine::progress> reached = engine_->shake_hands(input);
  emit(ctx);
  if (state_ != state::shaking_hands) return;
  if (!reached) return give_up(ctx, reached.error());
  if (*reached == engine::progress::needs_identity) {
    opening_->identity_found = engine_->await_identity([this, &ctx] {
      ctx.resume_input();
      shake_hands(ctx, {});
    });
    ctx.suspend_input();
  }
  if (*reached != engine::progress::done) return ctx.unread(std::move(input));

  const session settled = engine_->settled();
  const bool tells_session = opening_->tells_session;
  if (tells_session) ctx.channel().set(negotiated, settled);
  release_held(ctx, state::secure);
  if (state_ != state::secure) return;
  if (tells_session && ctx.channel().is_open()) ctx.pass_event(settled);
  ctx.end_handshake();
  if (!input.empty()) read(ctx, std::move(input));
}

}  // namespace sluice::tls::detail
