// Adding and removing handlers, and the hooks, events and errors that reach them.

#include <algorithm>

#include <sluice/base/log.hpp>

#include "channel/channel_core.hpp"

namespace sluice::detail {
namespace {

constexpr std::uint8_t bit_for(hook what) {
  return what <= hook::close ? static_cast<std::uint8_t>(1U << std::to_underlying(what)) : 0;
}

log_level level_for(const error& failure) {
  if (failure == std::errc::connection_reset || failure == std::errc::broken_pipe) return log_level::debug;
  return failure == errc::exception || failure == errc::unhandled_message ? log_level::error
                                                                          : log_level::warning;
}

}  // namespace

void channel_core::add_handler(context* previous, node_pointer node, context* replaced) {
  // The old handler stops before the new one starts, so that the new one's writes do not pass through it. It
  // is told afterwards, because what it then passes on goes to the new one.
  const bool retired = replaced != nullptr && retire(*replaced);
  node->gate_ = this;
  context& added = replaced != nullptr ? handlers_.insert_before(replaced->next_, std::move(node))
                                       : handlers_.insert_after(previous, std::move(node));
  call_one(added, hook::added);
  if (current_phase() != phase::building) call_one(added, hook::active);
  if (retired) finish_removal(*replaced);
}

void channel_core::remove_handler(context& ctx) {
  if (retire(ctx)) finish_removal(ctx);
}

/// Returns false if the handler was removed already, or removed itself when it was flushed.
bool channel_core::retire(context& ctx) {
  if (!ctx.removed_) call_outbound(&ctx, ctx.previous_, hook::flush);
  if (ctx.removed_) return false;
  ctx.removed_ = true;
  return true;
}

void channel_core::finish_removal(context& ctx) {
  try {
    invoke(ctx, hook::removed);
  } catch (...) {
    report_exception(ctx);
  }
  if (channel_extras* more = extras_if_any()) {
    for (const auto& [owner, scheduled] : std::exchange(more->handler_timers, {})) {
      owner == &ctx ? (void)scheduled.cancel() : (void)more->handler_timers.emplace_back(owner, scheduled);
    }
    set_suspended(ctx, false);
    set_held_bytes(ctx, 0);
  }
  needs_sweep_ = true;
  defer();
}

timer channel_core::adopt_timer(context& ctx, timer scheduled) {
  if (ctx.removed_) {
    scheduled.cancel();
    return scheduled;
  }
  auto& timers = extras().handler_timers;
  if (timers.size() == timers.capacity()) {
    std::erase_if(timers, [](const auto& each) { return !each.second.is_pending(); });
    timers.reserve(2 * timers.size());
  }
  return timers.emplace_back(&ctx, std::move(scheduled)).second;
}

void channel_core::call_all(hook what) noexcept {
  for (context* ctx = handlers_.after(nullptr); ctx != nullptr; ctx = ctx->next_) call_one(*ctx, what);
}

void channel_core::call_one(context& ctx, hook what) noexcept {
  if (ctx.removed_) return;
  try {
    invoke(ctx, what);
  } catch (...) {
    report_exception(ctx);
  }
}

void channel_core::invoke(context& ctx, hook what) {
  const auto has_seen = [&](hook earlier) { return (ctx.hooks_seen_ & bit_for(earlier)) != 0; };
  if (has_seen(what) || (what == hook::inactive && !has_seen(hook::active))) return;
  ctx.hooks_seen_ |= bit_for(what);

  handler& target = ctx.kind_->handler_in(ctx);
  switch (what) {
    case hook::added: return target.on_added(ctx);
    case hook::active: return target.on_active(ctx);
    case hook::read_complete: return target.on_read_complete(ctx);
    case hook::input_closed: return target.on_input_closed(ctx);
    case hook::writability_changed: return target.on_writability_changed(ctx);
    case hook::shutdown: return target.on_shutdown(ctx);
    case hook::inactive: return target.on_inactive(ctx);
    case hook::removed: return target.on_removed(ctx);
    case hook::flush:
      // A handler that removes itself here must not be flushed again for that. If it throws, the channel
      // fails.
      if (ctx.flushing_) return;
      ctx.flushing_ = true;
      target.on_flush(ctx);
      ctx.flushing_ = false;
      return;
    case hook::close: return target.on_close(ctx);
  }
}

void channel_core::pass_event(context* from, message_ref event) {
  while (true) {
    const handler_list::target next = handler_list::find_observer(handlers_.after(from), event.type);
    if (next.ctx == nullptr) return;
    next.via->deliver(*next.ctx, event);
    from = next.ctx;
  }
}

void channel_core::pass_error(context* from, const error& failure) noexcept {
  context* const next = handlers_.live_after(from);
  next != nullptr ? raise_at(*next, failure) : on_unhandled_error(failure);
}

void channel_core::raise_at(context& ctx, const error& failure) noexcept {
  if (ctx.removed_) return pass_error(&ctx, failure);
  try {
    ctx.kind_->handler_in(ctx).on_error(ctx, failure);
  } catch (...) {
    pass_error(&ctx, error::from_current_exception("handle the error '" + failure.message() + "'"));
  }
}

void channel_core::on_unhandled_error(const error& failure) {
  log_error(failure);
  fail(failure);
}

void channel_core::log_error(const error& failure) const {
  const log_level level = level_for(failure);
  if (log_enabled(level)) log(level, channel().to_string() + ": " + failure.message());
}

std::string channel_core::label_of(context& ctx) {
  if (!ctx.name().empty()) return std::string(ctx.name());
  const handler& held = ctx.handler();
  const std::string type = name_of(typeid(held));
  return type.starts_with("sluice::detail::function_reader<") ? "a function" : type;
}

std::string channel_core::describe_pipeline() const {
  std::string list;
  for (const std::string& name : names()) list += (list.empty() ? "" : ", ") + name;
  return "the pipeline is [" + list + "]";
}

std::string channel_core::describe_unhandled(message_ref message) const {
  return "no handler takes " + name_of(*message.type->id) + "; " + describe_pipeline();
}

}  // namespace sluice::detail
