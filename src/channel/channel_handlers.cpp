// Adding and removing handlers, and the hooks, events and errors that reach them.

#include <algorithm>

#include <sluice/base/log.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

log_level level_for(const error& failure) {
  if (failure == std::errc::connection_reset || failure == std::errc::broken_pipe) return log_level::debug;
  return failure == errc::exception || failure == errc::unhandled_message || failure == errc::would_deadlock
             ? log_level::error
             : log_level::warning;
}

}  // namespace

void channel_core::add_handler(context* previous, node_pointer node, context* replaced) {
  // The old handler stops before the new one starts, so that the new one's writes do not pass through it. It
  // is told afterwards, because what it then passes on goes to the new one.
  const bool retired = replaced != nullptr && retire(*replaced);
  node->gate_ = this;
  if (replaced == nullptr) previous = skip_pacers(previous);
  context& added = replaced != nullptr ? handlers_.insert_before(replaced->next_, std::move(node))
                                       : handlers_.insert_after(previous, std::move(node));
  if (replaced != nullptr) move_source(*replaced, added);
  call_one(added, hook::added);
  if (current_phase() != phase::building && !awaits_handshake(added)) call_one(added, hook::active);
  if (draining_ && is_live()) call_one(added, hook::shutdown);
  if (retired) finish_removal(*replaced);
}

/// What the old handler has passed on already is no input for the new one, even if it is still under way.
void channel_core::move_source(context& old, context& successor) {
  if (channel_extras* more = extras_if_any()) more->held.change_source(&old, &successor);
  move_offloaded_sources(&old, old, &successor);
}

void channel_core::move_offloaded_sources(context* last_bridge, const context& from, context* to) {
  for (context* each = last_bridge; each != nullptr; each = each->previous_) {
    if (each->is_leaving_ && !each->removed_) offload_link::behind(*each).move_source(from, to);
  }
}

void channel_core::remove_handler(context& ctx) {
  if (retire(ctx)) finish_removal(ctx);
}

/// Returns false if the handler was removed already, removed itself when it was flushed, or will go later.
bool channel_core::retire(context& ctx) {
  if (ctx.is_bridge_ && !ctx.removed_ && offload_link::behind(ctx).delay_removal()) return false;
  if (!ctx.removed_ && takes_handlers_output()) call_outbound(&ctx, ctx.previous_, hook::flush);
  if (ctx.removed_) return false;
  ctx.removed_ = true;
  handlers_.plan_writes();
  return true;
}

void channel_core::finish_removal(context& ctx) {
  try {
    invoke(ctx, hook::removed);
  } catch (...) {
    report_exception(ctx);
  }
  if (channel_extras* more = extras_if_any()) {
    context* earlier = ctx.previous_;
    while (earlier != nullptr && earlier->removed_) earlier = earlier->previous_;
    move_offloaded_sources(earlier, ctx, earlier);
    more->timers.cancel_all_of(ctx);
    set_suspended(ctx, false);
    set_held_bytes(ctx, 0);
  }
  end_handshake(ctx);
  needs_sweep_ = true;
  defer();
}

void channel_core::call_hook(context& ctx, hook what) {
  const watchdog::scope watched = watch(ctx, *loop_core::running());
  handler& target = ctx.kind_->handler_in(ctx);
  switch (what) {
    case hook::added: return target.on_added(ctx);
    case hook::active: return target.on_active(ctx);
    case hook::read_complete: return target.on_read_complete(ctx);
    case hook::input_closed: return target.on_input_closed(ctx);
    case hook::writability_changed: return target.on_writability_changed(ctx);
    case hook::input_recalled: return target.on_input_recalled(ctx);
    case hook::shutdown: return target.on_shutdown(ctx);
    case hook::inactive: return target.on_inactive(ctx);
    case hook::removed:
      target.on_removed(ctx);
      if (ctx.kind_->after_removal != nullptr) ctx.kind_->after_removal(ctx);
      return;
    case hook::flush:
      // A handler that removes itself here must not be flushed again for that. If it throws, the channel
      // fails.
      if (ctx.flushing_) return;
      ctx.flushing_ = true;
      target.on_flush(ctx);
      ctx.flushing_ = false;
      return;
    case hook::output_closing: return target.on_output_closing(ctx);
  }
}

void channel_core::pass_event(context* from, message_ref event) {
  while (true) {
    const handler_list::target next = handler_list::find_observer(handlers_.after(from), event.type);
    if (next.ctx == nullptr) return;
    next.via->deliver(*next.ctx, event);
    if (next.ctx->is_bridge_) return;  // It goes on when it comes back.
    from = next.ctx;
  }
}

void channel_core::pass_error(context* from, const error& failure) noexcept {
  context* const next = handlers_.live_after(from);
  next != nullptr ? raise_at(*next, failure) : on_unhandled_error(failure);
}

void channel_core::raise_at(context& ctx, const error& failure) noexcept {
  if (ctx.removed_) return ctx.pass_error(failure);
  try {
    ctx.kind_->handler_in(ctx).on_error(ctx, failure);
  } catch (...) {
    ctx.pass_error(error::from_current_exception("handle the error '" + failure.message() + "'"));
  }
}

void channel_core::on_unhandled_error(const error& failure) {
  // Whoever waits for the handshake gets its failure.
  if (!has_handshake_ || extras().handshakes.waiting.empty()) log_error(failure);
  if (!is_connection_) return;  // One peer's mistake must not end the service for all.
  if (is_live() || failure != errc::closed)
    fail(failure);  // A late write does not spoil the close that refused it.
}

void channel_core::log_error(const error& failure) const {
  const log_level level = level_for(failure);
  if (level != log_level::debug && loop_->is_current()) loop_->counters().errors.add();
  if (log_enabled(level)) log(level, channel().to_string() + ": " + failure.message());
}

context* channel_core::shown_after(const context* from) const noexcept {
  context* next = handlers_.live_after(from);
  while (next != nullptr && (next->is_leaving_ || is_pacer(next))) next = handlers_.live_after(next);
  return next;
}

bool channel_core::has_bridge(bool (*such_that)(offload_link&)) const {
  for (const context* ctx = handlers_.live_after(nullptr); ctx != nullptr; ctx = handlers_.live_after(ctx)) {
    if (ctx->is_bridge_ && (such_that == nullptr || such_that(offload_link::behind(*ctx)))) return true;
  }
  return false;
}

node_pointer channel_core::as_bridge(node_pointer node) noexcept {
  node->is_bridge_ = true;
  return node;
}

}  // namespace sluice::detail
