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
  ctx.channel().set(negotiated, settled);
  release_held(ctx, state::secure);
  if (state_ != state::secure) return;
  if (ctx.channel().is_open()) ctx.pass_event(settled);
  ctx.end_handshake();
  if (!input.empty()) read(ctx, std::move(input));
}

void connection::hold(context& ctx, chain data) {
  // Side by side, so that neither their bookkeeping nor the blocks that they pin outgrow them.
  auto& held = opening_->held;
  if (held.empty() || !std::holds_alternative<chain>(held.back())) held.emplace_back(chain());
  auto& last = std::get<chain>(held.back());
  opening_->held_size += data.size();
  while (!data.empty()) {
    bytes part = data.take_part();
    part.size() < full_record || part.pins_larger_block() ? last.append(part.view())
                                                          : last.append(std::move(part));
  }
  ctx.set_held_bytes(opening_->held_size);
}

/// A half-close must wait even if nothing was written, because the peer's data can come only after the
/// handshake.
void connection::hold(context& ctx, output_mark mark) {
  if (opening_->is_releasing || !opening_->held.empty() || (mark.ends_output() && !mark.ends_input())) {
    opening_->held.emplace_back(std::move(mark));
    return;
  }
  if (mark.ends_output()) {
    output_has_ended_ = true;
    release_held(ctx, state::failed);
  }
  ctx.pass_mark(std::move(mark));
}

/// A write or a mark can call back into this handler. What that adds waits its turn, since `opening_` stays.
void connection::release_held(context& ctx, state next) {
  state_ = next;
  if (!opening_ || std::exchange(opening_->is_releasing, true)) return;
  opening_->deadline.cancel();
  while (!opening_->held.empty()) {
    std::variant<chain, output_mark> oldest = std::move(opening_->held.front());
    opening_->held.pop_front();
    if (auto* mark = std::get_if<output_mark>(&oldest)) {
      send(ctx, std::move(*mark));
    } else if (state_ != state::failed) {
      send(ctx, std::move(std::get<chain>(oldest)));
    }
  }
  opening_.reset();
  ctx.set_held_bytes(0);
}

}  // namespace sluice::tls::detail
