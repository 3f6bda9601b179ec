// The ways in which a channel ends: a half-close, a close, a failure, an abort, and a shutdown's part in
// them.

#include <algorithm>

#include "channel/channel_hooks.hpp"
#include "channel/recent_arrivals.hpp"

namespace sluice::detail {

using namespace std::chrono_literals;

namespace {

/// How long a shutdown waits for input that is likely to be on its way.
constexpr auto shutdown_grace = 500ms;

/// A channel that is still open at the deadline has failed, so every grace ends a little earlier.
duration before_deadline(const loop_core& loop, duration wanted) noexcept {
  constexpr auto time_to_close = 100ms;
  return std::min<std::chrono::nanoseconds>(wanted, loop.deadline() - loop.now() - time_to_close);
}

/// How much longer a client that has just connected may take to ask. A handshake adds round trips, unless the
/// peer has let the grace pass in silence.
duration grace_of_newcomer(channel_core& accepted) {
  const std::optional<time_point> arrival = recent_arrivals::of_this_loop().time_of(accepted.id());
  if (!arrival) return {};
  const auto age = accepted.loop().now() - *arrival;
  const bool shakes_hands =
      accepted.has_handshake() && (age < shutdown_grace || accepted.sent() + accepted.unsent() != 0);
  return (shakes_hands ? recent_arrivals::span : shutdown_grace) - age;
}

/// Whether the handlers hold more of an unfinished message than at the last look.
bool is_message_growing(channel_core& accepted) {
  const handler_list& handlers = accepted.handlers();
  std::size_t held = 0;
  for (context* ctx = handlers.live_after(nullptr); ctx != nullptr; ctx = handlers.live_after(ctx))
    held += channel_core::kind_of(*ctx).handler_in(*ctx).partial_input();
  return held > std::exchange(accepted.extras().partial_input, held);
}

}  // namespace

bool channel_core::may_get_grace() const noexcept {
  return is_live() && is_connection_ && !is_client_ && !is_child_ && loop_->takes_work();
}

/// Returns whether there is time for any.
bool channel_core::give_grace(duration wanted) {
  const duration length = before_deadline(*loop_, wanted);
  if (length > 0s) extras().close_timer = loop_->schedule(length, [this] { close_if_idle(); });
  return length > 0s;
}

duration channel_core::grace_left(time_point since) const noexcept {
  return before_deadline(*loop_, since + shutdown_grace - loop_->now());
}

void channel_core::drain() {
  draining_ = true;
  if (may_get_grace()) give_grace(grace_of_newcomer(*this));
  if (is_busy()) extras().awaits_work = true;  // The driver may be idle by the time that some work ends.
  if (is_live()) call_all(hook::shutdown);
  close_if_idle();
}

void channel_core::evict() {
  // A grace is no unfinished work, and neither is a listener's wait for the kernel.
  if (is_live() && extras().work == 0 && (!is_connection_ || extras().close_timer.is_pending()))
    run_in_order(&channel_core::close);
  if (current_phase() == phase::closing && !has_failed() && !awaits_handlers() && !has_output() &&
      unacknowledged() == 0U) {
    return release_transport(false);  // Only the wait for the peer's FIN is cut short.
  }
  abort_and_report(error(errc::aborted, "shut down", "the channel had not finished in time"));
}

void channel_core::close_if_idle() {
  const bool input_is_closed = input_closed_.load(std::memory_order_relaxed);
  const bool is_due = input_is_closed || (draining_ && !is_busy() && !extras().close_timer.is_pending());
  if (!is_live() || !is_due) return;
  if (channel_extras* more = extras_if_any()) {
    // Either the last token's holder sees this flag, or the next line sees that the token is gone.
    more->awaits_work = true;
    if (more->work != 0) {
      return input_is_closed ? watch_work() : void();
    }
  }
  if (!input_is_closed && may_get_grace() && is_message_growing(*this) && give_grace(shutdown_grace)) return;
  has_inbox_.load(std::memory_order_acquire) ? run_in_order(&channel_core::close) : close();
}

void channel_core::watch_work() {
  if (!is_live() || extras().work_timer.is_pending()) return;
  extras().last_progress = loop_->now();
  check_work();
}

void channel_core::check_work() {
  const time_point due = deadline_after(extras().last_progress, options().work_timeout);
  if (const time_point now = loop_->now(); now < due) {
    if (loop_->takes_work()) extras().work_timer = loop_->schedule(due - now, [this] { check_work(); });
    return;
  }
  const error failure(std::errc::timed_out, "wait for work in progress after the peer's FIN");
  pass_error(nullptr, failure);
  take_inbox(inbox_reach::before_call);
  extras().give_up_on_handlers();  // The work may be an offloaded one's, which would hold up the failure too.
  fail(failure);
}

void channel_core::fail(const error& cause) {
  take_inbox(inbox_reach::before_call);
  if (is_live() && reading_from_inbox_ && !writing_ && !reporting_failed_write_ &&
      extras().inbox.has_plain_write()) {
    // Complete replies wait in the inbox, and the failure goes behind them. No new one may be made meanwhile.
    ++extras().pauses;
    extras().awaited = std::max(extras().awaited, awaited_writes::encoded);
    update_input();
    return run_in_order([cause](channel_core& self) { self.fail(cause); });
  }
  const bool is_still_flushing = awaits_handlers() && current_phase() == phase::closing;
  if (!is_live() && !is_still_flushing) return;
  set_failure(cause);
  // Offloaded handlers run ahead. Their new replies would follow a hole, but what their encoders make of
  // earlier writes is complete, unless the hole is in just that.
  if (taking_encoded_write_) {
    extras().give_up_on_handlers();
  } else if (taking_inbox_ || reporting_failed_write_) {
    extras().awaited = std::max(extras().awaited, awaited_writes::encoded);
  }
  if (is_live()) return end_output(ending::failure);
  set_ending(ending::failure);
  advance_close();
}

void channel_core::end_output(ending how) {
  const auto is_needless = [&] { return !is_live() || how <= ending_.load(std::memory_order_relaxed); };
  if (is_needless()) return;
  // An ending that is still on its way through the handlers must not be overtaken by a FIN.
  const bool is_walking = handlers_finished_ && ending_.load(std::memory_order_relaxed) == ending::none;
  if (writing_ || (is_walking && how != ending::failure)) {
    ending_after_write_ = std::max(ending{ending_after_write_}, how);
    output_is_impeded_ = true;
    return;
  }
  const bool must_walk = !handlers_finished_ && handlers_.has_part_in_output();
  handlers_finished_ = true;
  if (must_walk) {
    walk_outbound(
        handlers_.last(),
        {.is_clean_end = how != ending::failure, .ends_output = true, .ends_input = how >= ending::close});
    how = std::max(how, ending{ending_after_write_});
    ending_after_write_ = ending::none;
    if (is_needless()) return;
  }
  set_ending(how);
  if (how >= ending::close) enter(phase::closing);
  advance_close();
}

/// Fails with a hole at the front of the queue, so that only what has been sent is waited for.
void channel_core::cut_output(const error& cause) {
  drop_output();
  set_failure(cause);
  channel_extras& more = extras();
  more.unreported = cause;
  more.give_up_on_handlers();
  handlers_finished_ = true;
  set_ending(ending::failure);
  if (is_live()) enter(phase::closing);
}

void channel_core::set_ending(ending how) {
  ending_.store(how);
  output_is_impeded_ = true;
  channel_extras* more = extras_.load();
  if (more == nullptr) return;
  for (auto& each : take_waiting(more->writable)) each.set_error(refusal());
  if (more->holds != 0 || has_inbox_) defer();  // What they kept back may go now.
}

void channel_core::enter(phase next) {
  phase_.store(next, std::memory_order_release);
  if (channel_extras* more = extras_if_any()) {
    drop_held();
    more->work_timer.cancel();
    more->close_timer.cancel();
    if (more->broken_by) defer();
  }
  update_input();
}

void channel_core::advance_close() {
  if (ending_.load(std::memory_order_relaxed) == ending::none || current_phase() > phase::closing) return;
  const channel_extras* more = extras_if_any();
  if (more != nullptr && more->broken_by) return;

  const bool closing = current_phase() == phase::closing;
  if (!has_output() && !has_failed() && !awaits_handlers()) {
    if (closing && input_ended_) return release_transport(false);
    if (!fin_sent_) send_fin();
    fin_sent_ = true;
  }
  if (closing && !extras().close_timer.is_pending()) {
    extras().last_progress = loop_->now();
    check_close(1ms);
  }
}

/// The kernel has no event for "acknowledged", so this looks, less and less often.
void channel_core::check_close(duration interval) {
  channel_extras& more = extras();
  const time_point now = loop_->now();
  const system_result<std::size_t> in_transit = unacknowledged();
  if (!in_transit) return abort_and_report(error(in_transit.error(), "close"));
  const std::size_t outstanding = unsent() + *in_transit + (awaits_handlers() ? 1 : 0);
  if (std::exchange(more.outstanding, outstanding) != outstanding) more.last_progress = now;
  // A reset discards what the peer has not got, so a failed channel waits for it to arrive.
  if (outstanding == 0 && has_failed()) return release_transport(true);

  time_point due =
      deadline_after(more.last_progress, outstanding == 0 ? options().linger : options().close_timeout);
  if (outstanding == 0 && draining_) {
    // An idle peer may never close, and must not hold up a shutdown. One that is still sending gets the full
    // time.
    due = std::min(due, std::max(more.last_progress, more.last_input) + 100ms);
  }
  if (now >= due || !loop_->takes_work()) {
    if (outstanding == 0) return release_transport(false);
    return abort_and_report(error(std::errc::timed_out, "close", "the peer has stopped reading"));
  }
  more.close_timer = loop_->schedule(std::min<duration>(interval, due - now), [this, interval] {
    check_close(std::min<duration>(2 * interval, 250ms));
  });
}

void channel_core::abort(const error& cause) {
  if (current_phase() > phase::closing) return;
  set_failure(cause);
  set_ending(ending::failure);
  release_transport(true);
}

void channel_core::abort_and_report(const error& cause) {
  if (current_phase() > phase::closing) return;
  extras().unreported = cause;
  abort(cause);
}

void channel_core::set_failure(const error& cause) {
  if (!extras().failure) extras().failure = cause;
}

void channel_core::release_transport(bool with_reset) {
  if (awaits_handlers()) extras().awaits_handlers = false;
  enter(phase::releasing);
  drop_output();
  update_budget();
  close_transport(with_reset);
}

}  // namespace sluice::detail
