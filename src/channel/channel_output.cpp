// A channel's output: writes, flushes and closes on their way through the handlers, and backpressure.

#include <algorithm>
#include <limits>

#include <sluice/base/log.hpp>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {

void channel_core::on_unhandled_write(message_ref message) {
  throw unhandled(message, &handler_kind::writes);
}

bool channel_core::admit_write(errand kind) {
  const ending ended = ending_.load(std::memory_order_relaxed);
  if (kind == errand::write_if_open)
    return ended == ending::none && (extras_if_any() == nullptr || !extras().has_ending_in_inbox);
  if (ended == ending::none)
    return kind != errand::offloaded_write || extras().awaited == awaited_writes::all;
  if (awaits_handlers() && (kind == errand::encoded_write ||
                            (kind == errand::offloaded_write && extras().awaited == awaited_writes::all))) {
    return true;
  }
  ended == ending::failure || current_phase() == phase::closed ? log_refused_write()
                                                               : report_failed_write(refusal());
  return false;
}

bool channel_core::is_held() const noexcept {
  const channel_extras* more = extras_if_any();
  return more != nullptr && more->holds.load(std::memory_order_relaxed) != 0 && !refuses_writes();
}

bool channel_core::awaits_handlers() const noexcept {
  const channel_extras* more = extras_if_any();
  return more != nullptr && more->awaits_handlers;
}

/// The largest message does not count towards the limit. `end` is its place in the stream.
void channel_core::note_size(std::size_t size, std::uint64_t end) {
  if (size > options().high_water_mark) extras().largest.note_queued(size, end);
}

void channel_core::finish_write(std::size_t charge_before) {
  if (const std::size_t charge = queue_.charge();
      charge > std::max(charge_before, options().high_water_mark)) {
    extras().largest.note_queued(charge - charge_before, stream_position());
  }
  const ending wanted = ending_after_write_;
  ending_after_write_ = ending::none;
  if (wanted == ending::failure || (wanted != ending::none && handlers_finished_)) {
    end_output(wanted);
  } else if (wanted != ending::none) {
    if (taking_inbox_) extras().has_ending_in_inbox = true;
    run_in_order([wanted](channel_core& self) { self.end_output(wanted); });
  }
  update_budget();
  update_writability();
}

void channel_core::report_failed_write(const error& failure) {
  // A handler that answers the error with another failing write would otherwise never stop.
  if (reporting_failed_write_) return on_unhandled_error(failure);
  reporting_failed_write_ = true;
  pass_error(nullptr, failure);
  // Later writes would be sent before an offloaded handler had seen the error, so none can mend the hole.
  if (failure != errc::closed && is_connection_ && has_bridge()) fail(failure);
  reporting_failed_write_ = false;
}

/// For a write that no handler can be told of. After a failure it is no news, but after a clean end it is a
/// reply that was lost.
void channel_core::log_refused_write() {
  const log_level level = ending_.load() == ending::failure ? log_level::debug : log_level::warning;
  if (!log_enabled(level)) return;
  log(level,
      sluice::channel(*this).to_string() +
          ": a write came after the channel had closed; to reply later, keep a token from begin_work()");
}

bool channel_core::is_over_limit(errand kind, std::size_t largest_in_inbox) const noexcept {
  const channel_extras* more = extras_if_any();
  if (more == nullptr) return false;  // It has never been above its high water mark.
  // What a writer sends on is still counted as held.
  const std::size_t held =
      kind == errand::encoded_write ? more->held_in_handlers.load(std::memory_order_relaxed) : 0;
  const std::size_t total = backlog();
  return total - std::min(total, held + std::max(largest_in_inbox, more->largest.size())) >=
         options().write_limit;
}

error channel_core::over_limit() const {
  return {errc::write_limit, "write",
          "the channel holds " + std::to_string(options().write_limit) +
              " bytes that the peer has not taken; write only while is_writable()"};
}

void channel_core::flush(context* start) { walk_outbound(start, {}); }

void channel_core::flush_soon(context& ctx) {
  ctx.wants_flush_ = true;
  if (has_due_flush_) return;
  has_due_flush_ = true;
  defer();
}

/// From the tail, so that what one handler emits goes with the next one's flush.
void channel_core::flush_due() {
  for (context* ctx = handlers_.last(); ctx != nullptr; ctx = ctx->previous_) {
    if (!ctx->wants_flush_) continue;
    ctx->wants_flush_ = false;
    call_outbound(ctx, ctx->previous_, hook::flush);
  }
  has_due_flush_ = false;
  for (context* ctx = handlers_.last(); ctx != nullptr; ctx = ctx->previous_) {
    if (ctx->wants_flush_) flush_soon(*ctx);
  }
}

/// Whether a walk stops at this handler, to go on when that says so.
bool channel_core::must_walk_through(const context& ctx) const noexcept {
  if (ctx.removed_) return false;
  if (!ctx.is_bridge_ && handler_list::declared_write<output_mark>(ctx) == nullptr) return false;
  const awaited_writes awaited = extras_if_any() != nullptr ? extras_if_any()->awaited : awaited_writes::all;
  return awaited == awaited_writes::all || (awaited == awaited_writes::encoded && ctx.is_writer());
}

void channel_core::walk_outbound(context* start, outbound_walk walk) {
  if (walk.tracker) {
    auto& away = extras().trackers_away;
    if (const auto back = std::ranges::find(away, walk.tracker); back != away.end()) away.erase(back);
  }
  // A close that fails on its way must not get a clean ending from the remaining handlers.
  if (has_failed()) walk.is_clean_end = false;
  context* const stop = call_outbound(start, nullptr, walk.is_clean_end ? hook::output_closing : hook::flush);
  if (stop != nullptr && stop->removed_) return walk_outbound(stop->previous_, std::move(walk));
  if (stop != nullptr && (!has_failed() || awaits_handlers())) {
    if (walk.ends_output) extras().awaits_handlers = true;
    if (walk.tracker) extras().trackers_away.push_back(walk.tracker);
    return stop->is_bridge_ ? offload_link::behind(*stop).carry(std::move(walk))
                            : pass_mark_to(*stop, std::move(walk));
  }
  if (walk.tracker) finish_tracked_write(walk.tracker);
  if (walk.ends_output && awaits_handlers()) {
    extras().awaits_handlers = false;
    if (has_handshake_) update_input();
    advance_close();
  }
}

void channel_core::pass_mark_to(context& taker, outbound_walk walk) {
  output_mark mark(std::move(walk));
  try {
    handler_list::declared_write<output_mark>(taker)->deliver(taker, refer_to(mark));
  } catch (...) {
    fail_with_hole(error::from_current_exception("flush"));
  }
}

/// Nothing that handlers still hold may follow.
void channel_core::fail_with_hole(const error& failure) { fail_offloaded_write(failure, nullptr, true); }

void channel_core::restart_tracking(write_tracker& tracker) { tracker.begin = stream_position(); }

void channel_core::fail_offloaded_write(const error& failure, const std::shared_ptr<write_tracker>& tracker,
                                        bool is_partial) {
  taking_encoded_write_ = true;
  if (is_partial) fail(failure);
  tracker ? (void)tracker->done.set_error(failure) : report_failed_write(failure);
  taking_encoded_write_ = false;
}

/// Goes from `start` towards the head, up to but not including `end`. It stops at a handler that a walk must
/// go through, and returns that. What the handlers write counts as one write, and may put such a handler in.
context* channel_core::call_outbound(context* start, const context* end, hook what) {
  if (!takes_handlers_output()) return nullptr;
  const std::size_t charge_before = queue_.charge();
  const bool nested = writing_;
  writing_ = true;
  std::optional<error> failure;
  context* stop = nullptr;
  try {
    for (context* ctx = start; ctx != end && ctx != nullptr && stop == nullptr; ctx = ctx->previous_) {
      if (!ctx->removed_) invoke(*ctx, hook::flush);
      const bool has_just_failed = has_failed() || ending_after_write_ == ending::failure;
      if (!ctx->removed_ && what == hook::output_closing && !has_just_failed) invoke(*ctx, what);
      if (must_walk_through(*ctx)) stop = ctx;
    }
  } catch (...) {
    failure = error::from_current_exception(what == hook::flush ? "flush" : "close");
    fail(*failure);  // Output that was accepted earlier may be lost.
  }
  writing_ = nested;
  if (failure) report_failed_write(*failure);
  if (!nested) finish_write(charge_before);
  return stop;
}

void channel_core::set_held_bytes(context& ctx, std::size_t count) {
  constexpr std::size_t most = std::numeric_limits<std::uint32_t>::max();
  const auto now_held = static_cast<std::uint32_t>(ctx.removed_ ? 0 : std::min(count, most));
  if (now_held == ctx.held_bytes_) return;
  const std::uint32_t before = std::exchange(ctx.held_bytes_, now_held);
  const std::size_t all_held = extras().held_in_handlers += std::size_t{now_held} - before;
  if (now_held > before) note_size(now_held - before, stream_position() + all_held);
  output_is_impeded_ = true;
  if (writing_) return;
  update_budget();
  update_writability();
}

std::size_t channel_core::backlog() const noexcept {
  const channel_extras* more = extras_if_any();
  return queued_charge() +
         (more != nullptr ? more->inbox.charge() + more->held_in_handlers.load(std::memory_order_relaxed)
                          : 0);
}

bool channel_core::is_writable() const noexcept {
  // In this order, because the loop sets the second flag before it clears the first.
  const channel_extras* more = extras_if_any();
  return (more == nullptr || !more->inbox.made_unwritable.load()) && !unwritable_.load() &&
         ending_.load() == ending::none;
}

future<void> channel_core::writable_future() {
  const std::scoped_lock lock(extras().mutex);
  if (is_writable()) return completed_future<void>({});
  if (refuses_writes()) return failed_future<void>(refusal());
  return extras().writable.get_future(loop());
}

/// Why the channel takes no more writes. The failure is set before the ending that says so.
error channel_core::refusal() const {
  return ending_.load() == ending::failure ? outcome().error() : error(errc::closed, "write");
}

void channel_core::update_writability() {
  const std::size_t total = backlog();
  if (total > options().high_water_mark) {
    set_unwritable(true);
  } else if (total < options().low_water_mark || total == 0) {
    set_unwritable(false);
  }
  output_is_impeded_ = unwritable_.load(std::memory_order_relaxed) || backlog() != queue_.charge() ||
                       refuses_writes() || ending_after_write_ != ending::none ||
                       send_state_ == send_state::awaiting_room;
  if (const channel_extras* more = extras_if_any()) {
    if (std::ranges::any_of(more->pacers, [this](const placed_pacer& each) {
          return each.ctx->held_bytes_ != 0 && has_room_before(*each.ctx);
        }))
      defer();
  }
}

void channel_core::set_unwritable(bool on) {
  if (unwritable_.load(std::memory_order_relaxed) == on) return;
  unwritable_.store(on);
  output_is_impeded_ = true;
  update_input();
  if (refuses_writes()) return;
  // A failed send empties the queue too. Those who wait then get its error, when the channel ends.
  if (channel_extras* more = extras_.load(); more != nullptr && !on && !more->write_failed) {
    for (auto& each : take_waiting(more->writable)) each.set_value();
  }
  call_all(hook::writability_changed);
}

}  // namespace sluice::detail
