// A connection's output while it cannot be encrypted.

#include "tls/connection.hpp"

namespace sluice::tls::detail {

void connection::hold(context& ctx, chain data) {
  auto& entries = held_->entries;
  if (entries.empty() || !std::holds_alternative<chain>(entries.back())) entries.emplace_back(chain());
  held_->size += data.size();
  std::get<chain>(entries.back()).append_compactly(std::move(data));
  ctx.set_held_bytes(held_->size);
}

void connection::hold(context& ctx, output_mark mark) {
  const bool is_close = mark.ends_input();
  // A half-close must wait even if nothing was written, because the peer's data can come only after the
  // handshake.
  if (opening_ && held_->entries.empty() && (is_close || !mark.ends_output())) {
    if (is_close) release_held(ctx, state::failed);
    return ctx.pass_mark(std::move(mark));
  }
  held_->entries.emplace_back(std::move(mark));
  // A closing channel discards its input, so the rest of the message would never come.
  if (is_close && state_ == state::amid_message)
    give_up(ctx, error(errc::cut, "close TLS", "the peer is in the middle of a handshake message"));
}

/// A write or a mark can call back into this handler. What that adds waits its turn, since `held_` stays.
void connection::release_held(context& ctx, state next) {
  state_ = next;
  if (opening_) std::exchange(opening_, nullptr)->deadline.cancel();
  if (!held_ || std::exchange(held_->is_releasing, true)) return;
  while (!held_->entries.empty()) {
    std::variant<chain, output_mark> oldest = std::move(held_->entries.front());
    held_->entries.pop_front();
    if (auto* mark = std::get_if<output_mark>(&oldest)) {
      // That of a tracked write would report a success.
      if (state_ != state::failed || mark->ends_output()) send(ctx, std::move(*mark));
    } else if (state_ != state::failed) {
      send(ctx, std::move(std::get<chain>(oldest)));
    }
  }
  held_.reset();
  if (!filler_.empty()) ctx.flush_soon();
  ctx.set_held_bytes(0);
}

}  // namespace sluice::tls::detail
