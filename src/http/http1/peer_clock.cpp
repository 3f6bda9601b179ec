#include "http/http1/peer_clock.hpp"

#include <algorithm>

namespace sluice::http::detail {

void peer_clock::start(context& ctx) {
  note(ctx, awaited::request, 0);
  check(ctx);
  was_paused_ = false;  // Nothing is delivered during `on_active`, but that is no pause.
}

duration peer_clock::input_timeout() const noexcept {
  switch (what_) {
    case awaited::request:
    case awaited::replacement: return options_.idle_timeout;
    case awaited::head: return options_.head_timeout;
    case awaited::body: return options_.stall_timeout;
    case awaited::nothing: break;
  }
  return duration::max();
}

/// It looks often enough that no timeout that starts in between can pass unseen.
void peer_clock::check(context& ctx) {
  const channel connection = ctx.channel();
  if (ctx.is_removed() || !connection.is_open()) return;  // A close has its own limits.
  const time_point now = ctx.loop().now();
  const bool was_sending = output_.saw_output();
  const duration for_output = options_.stall_timeout - output_.stalled_for(connection, now);
  if (for_output <= duration()) {
    const error stalled(std::errc::timed_out, "send a response", "the client has stopped reading");
    ctx.pass_error(stalled);
    return ctx.abort();
  }

  // Only a look shows a pause or its end, so the time starts again at the first look after it.
  const bool is_paused = what_ != awaited::replacement && !ctx.may_deliver();
  const bool is_sending = what_ == awaited::request && (output_.saw_output() || was_sending);
  if (std::exchange(was_paused_, is_paused) || is_paused || is_sending) since_ = now;
  duration for_input = input_timeout() - (now - since_);
  if (for_input <= duration()) {
    for_input = duration::max();
    told_.on_timeout(ctx, std::exchange(what_, awaited::nothing));
  }

  const duration shortest = std::min({options_.head_timeout, options_.idle_timeout, options_.stall_timeout});
  // Not `ctx.schedule`, whose bookkeeping would be most of an idle connection's memory.
  alarm_ = ctx.loop().schedule(std::min<duration>({for_input, for_output, shortest / 4}),
                               [this, &ctx] { check(ctx); });
}

}  // namespace sluice::http::detail
