#include <sluice/handler/detail/activity_watch.hpp>

#include <algorithm>
#include <utility>

namespace sluice::detail {

void activity_watch::watch_for(condition what, duration period) {
  if (period.count() < 0) {
    throw error(std::errc::invalid_argument, "watch for idleness", "the time must not be negative");
  }
  if (period.count() != 0) watches_.push_back({.what = what, .period = period});
}

void activity_watch::on_active(context& ctx) {
  if (watches_.empty()) return;
  for (watch& each : watches_) each.since = ctx.loop().now();
  sent_ = ctx.channel().sent_bytes();
  // Not from here, where reading has not begun and would seem to be paused.
  ctx.schedule({}, [this, &ctx] { look(ctx, false); });
}

/// What happened since the last look counts as having happened now, so that no report is early.
void activity_watch::note_activity(context& ctx, time_point now) {
  const channel watched = ctx.channel();
  const std::uint64_t sent = watched.sent_bytes();
  const bool is_paused = !ctx.may_deliver();

  const bool read = std::exchange(has_read_, false);
  const bool wrote = std::exchange(sent_, sent) != sent;
  const bool paused = std::exchange(was_paused_, is_paused) || is_paused;
  const bool stuck = output_.stalled_for(watched, now) > duration();

  const auto holds = [&](condition what) {
    switch (what) {
      case condition::no_input: return !read && !paused && !input_is_closed_;
      case condition::no_output: return !wrote;
      // A peer that does not read causes our pause, and must not hide behind it.
      case condition::no_traffic: return !read && !wrote && (!paused || stuck);
      case condition::stuck_output: return stuck;
    }
    std::unreachable();
  };
  for (watch& each : watches_) {
    if (holds(each.what)) continue;
    each.since = now;
    each.count = 0;
  }
}

void activity_watch::look(context& ctx, bool is_second_look) {
  constexpr int looks_in_a_period = 8;
  const time_point now = ctx.loop().now();
  note_activity(ctx, now);

  duration wait = duration::max();
  for (watch& each : watches_) {
    if (!ctx.channel().is_open() || ctx.is_removed()) return;  // A close has a timeout of its own.
    if (now - each.since >= each.period) {
      // After a long turn, or a pause that has just ended, input may be waiting. The loop polls once more.
      if (!is_second_look) return (void)ctx.schedule({}, [this, &ctx] { look(ctx, true); });
      each.since = now;
      on_lasted(ctx, each.what, each.period, ++each.count);
    }
    wait = std::min<duration>({wait, each.period / looks_in_a_period, each.period - (now - each.since)});
  }
  ctx.schedule(wait, [this, &ctx] { look(ctx, false); });
}

}  // namespace sluice::detail
