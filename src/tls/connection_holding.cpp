// A connection's output while it cannot be encrypted.

#include "tls/connection.hpp"

namespace sluice::tls::detail {

void connection::hold(context& ctx, output_mark mark) {
  const bool is_close = mark.ends_input();
  if (opening_ && !held_->must_wait(mark)) {
    if (is_close) release_held(ctx, state::failed);
    return ctx.pass_mark(std::move(mark));
  }
  held_->hold(ctx, std::move(mark));
  // A closing channel discards its input, so the rest of the message would never come.
  if (is_close && state_ == state::amid_message)
    give_up(ctx, error(errc::cut, "close TLS", "the peer is in the middle of a handshake message"));
}

/// A write or a mark can call back into this handler. What that adds waits its turn, since `held_` stays.
void connection::release_held(context& ctx, state next) {
  state_ = next;
  if (opening_) std::exchange(opening_, nullptr)->deadline.cancel();
  if (!held_ || held_->is_releasing()) return;
  const auto write = [&](chain&& data) {
    if (state_ != state::failed) send(ctx, std::move(data));
  };
  held_->release(ctx, write, [&](output_mark mark) {
    // That of a tracked write would report a success.
    if (state_ != state::failed || mark.ends_output()) send(ctx, std::move(mark));
  });
  held_.reset();
  if (!filler_.empty()) ctx.flush_soon();
}

}  // namespace sluice::tls::detail
