// Handlers that must talk to the peer before the later ones may.

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {

void channel_core::begin_handshake(context& ctx) {
  if (ctx.removed_ || ctx.in_handshake_) return;
  ctx.in_handshake_ = has_handshake_ = true;
  if (holds_earlier_than(&ctx)) return refuse_early_input();
  update_input();
  call_after(&ctx, hook::input_recalled);
}

void channel_core::end_handshake(context& ctx) {
  if (!ctx.in_handshake_) return;
  ctx.in_handshake_ = false;
  has_handshake_ = handshaker() != nullptr;
  if (current_phase() > phase::closing) return;
  const bool is_needed =
      current_phase() == phase::open || (current_phase() == phase::closing && has_handshake_);
  if (is_needed && !awaits_handshake(ctx)) {
    const bool was_activating = activating_;
    activating_ = true;  // Nothing is read until all are active.
    activate_after(&ctx);
    activating_ = was_activating;
    if (draining_ && is_live()) call_after(&ctx, hook::shutdown);
  }
  channel_extras* const more = extras_if_any();
  if (more != nullptr && !is_live()) drop_held();
  update_input();
  if (more != nullptr && !has_handshake_ && !has_failed()) {
    for (auto& each : take_waiting(more->handshakes)) each.set_value();
  }
}

future<void> channel_core::handshakes_future() {
  const std::scoped_lock lock(extras().mutex);
  return extras().handshakes.get_future(loop());
}

void channel_core::refuse_early_input() {
  abort_and_report(error(errc::malformed, "handshake", "the peer sent more before it had begun"));
}

/// The first, since the later ones wait for it.
context* channel_core::handshaker() const noexcept {
  context* each = handlers_.after(nullptr);
  while (each != nullptr && !each->in_handshake_) each = each->next_;
  return each;
}

/// Whether what `from` passes on is input for a handshake that is still needed. A closing channel needs it
/// only for the output that waits.
bool channel_core::feeds_handshake(const context* from) const noexcept {
  return has_handshake_ && (is_live() || awaits_handlers()) &&
         handler_list::rank(from) < handler_list::rank(handshaker());
}

bool channel_core::awaits_handshake(const context& ctx) const noexcept {
  return has_handshake_ && handler_list::rank(&ctx) > handler_list::rank(handshaker());
}

void channel_core::activate_after(context* from) {
  for (context* ctx = handlers_.after(from); ctx != nullptr && !awaits_handshake(*ctx); ctx = ctx->next_) {
    call_one(*ctx, hook::active);
  }
}

}  // namespace sluice::detail
