#pragma once

// Whether a handler gets a hook. Most ignore most, so this is inlined where the hook is a constant.

#include "channel/channel_core.hpp"

namespace sluice::detail {

[[gnu::always_inline]] inline void channel_core::invoke(context& ctx, hook what) {
  const auto has_seen = [&](hook earlier) { return (ctx.hooks_seen_ & bit_for(earlier)) != 0; };
  const bool comes_once = what <= hook::output_closing;
  const bool needs_active = what == hook::input_closed || what == hook::shutdown || what == hook::inactive ||
                            what == hook::read_complete || what == hook::input_recalled;
  if ((comes_once && has_seen(what)) || (needs_active && !has_seen(hook::active))) return;
  // An offloaded handler's input can wait for a pause while its other hooks go on.
  if (what == hook::read_complete && (has_seen(hook::input_closed) || has_seen(hook::inactive))) return;
  if (comes_once) ctx.hooks_seen_ |= static_cast<std::uint8_t>(bit_for(what));
  if (what == hook::flush && !ctx.flushing_) ctx.wants_flush_ = false;
  if ((ctx.kind_->ignored_hooks & bit_for(what)) == 0) call_hook(ctx, what);
}

[[gnu::always_inline]] inline void channel_core::call_one(context& ctx, hook what) noexcept {
  if (ctx.removed_) return;
  try {
    invoke(ctx, what);
  } catch (...) {
    report_exception(ctx);
  }
}

[[gnu::always_inline]] inline void channel_core::call_after(context* from, hook what) noexcept {
  for (context* ctx = handlers_.after(from); ctx != nullptr; ctx = ctx->next_) call_one(*ctx, what);
}

[[gnu::always_inline]] inline void channel_core::call_all(hook what) noexcept { call_after(nullptr, what); }

}  // namespace sluice::detail
