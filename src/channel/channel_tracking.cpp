// Tracked writes. One waits unencoded until the socket is ready for it, because a handler with state, such as
// a compressor, cannot take back what it has seen.

#include <algorithm>

#include <sluice/buffer/pooled_memory.hpp>

#include "channel/channel_core.hpp"
#include "loop/run_task.hpp"

namespace sluice {

future<void> tracked_write::done() const { return tracker_->done.get_future(); }

bool tracked_write::cancel() const {
  if (!tracker_->claim()) return false;
  tracker_->done.set_error(error(std::errc::operation_canceled, "write"));
  // What waited behind it may go now.
  detail::channel_core::of(tracker_->target).run_on_loop(&detail::channel_core::defer);
  return true;
}

namespace detail {

tracked_write channel_core::write_tracked(message_ref message, progress_listener on_progress) {
  const auto tracker = make_pooled_shared<write_tracker>(sluice::channel(*this), std::move(on_progress));
  tracked_message waiting{.tracker = tracker, .message = stored_message(message)};
  if (!enqueue({.kind = errand::tracked_write}, refer_to(waiting))) {
    tracker->claim();
    tracker->done.set_error(extras().inbox.overflowed ? over_limit() : refusal());
  }
  return tracked_write(tracker);
}

tracked_write channel_core::write_tracked_at_once(stored_message message) {
  tracked_message due{.tracker = make_pooled_shared<write_tracker>(sluice::channel(*this), nullptr),
                      .message = std::move(message)};
  begin_tracked_write(due);
  return tracked_write(due.tracker);
}

result<void> channel_core::write_at_once(message_ref message, std::shared_ptr<write_tracker>& spare) {
  if (refuses_writes()) return std::unexpected(refusal());
  if (!spare) spare = std::make_shared<write_tracker>(sluice::channel(*this), nullptr);
  extras().tracking.swap(spare);
  perform_write(handlers_.last(), message);
  extras().tracking.swap(spare);
  if (spare->done.is_done()) return std::exchange(spare, nullptr)->done.get_future().wait();
  return {};
}

bool channel_core::is_ready_for_tracked_write() const noexcept {
  return refuses_writes() ||
         (send_state_ != send_state::awaiting_room && queued_charge() <= options().high_water_mark &&
          !is_held() && extras_if_any()->pacers.empty());
}

void channel_core::begin_tracked_write(tracked_message& waiting) {
  write_tracker& tracker = *waiting.tracker;
  if (!tracker.claim()) return;
  if (refuses_writes()) return (void)tracker.done.set_error(refusal());
  tracker.begin = stream_position();
  extras().tracking = waiting.tracker;
  perform_write(handlers_.last(), waiting.message.reference());
  extras().tracking = nullptr;
  // Only a flush shows where it ends, if a handler holds writes back or runs on another thread.
  if (!tracker.done.is_done()) walk_outbound(handlers_.last(), {.tracker = waiting.tracker});
}

void channel_core::finish_tracked_write(const std::shared_ptr<write_tracker>& tracker) {
  if (tracker->done.is_done()) return;
  if (has_failed()) return (void)tracker->done.set_error(refusal());
  tracker->end = stream_position();
  extras().trackers.push_back(tracker);
  defer();
}

void channel_core::report_progress() {
  channel_extras& more = extras();
  if (more.write_failed) return;  // What left the queue was dropped, and the channel's end will say so.
  const std::uint64_t sent = sent_.get();
  while (!more.trackers.empty()) {
    const std::shared_ptr<write_tracker> oldest = more.trackers.front();
    if (oldest->end <= sent) more.trackers.pop_front();
    oldest->report(std::min(sent, oldest->end), oldest->end - oldest->begin);
    if (oldest->end > sent) return;
    oldest->done.set_value();
  }
  // Behind an offloaded handler, it is not known yet where the write begins.
  if (!more.pacers.empty() && !more.trackers_away.empty() && !has_bridge()) {
    const std::shared_ptr<write_tracker> paced = more.trackers_away.front();
    paced->report(sent, 0);
  }
}

void channel_core::fail_write_ending_at(std::uint64_t end, const error& cause) {
  const auto& trackers = extras().trackers;
  const auto found = std::ranges::find_if(trackers, [&](const auto& each) { return each->end >= end; });
  found != trackers.end() && (*found)->begin < end ? (void)(*found)->done.set_error(cause)
                                                   : report_failed_write(cause);
}

void write_tracker::report(std::uint64_t position, std::uint64_t total) {
  const write_progress now{.sent = std::max(position, begin) - begin, .total = total};
  if (!on_progress || done.is_done() || now.sent == 0 ||
      (now.sent == reported_.sent && now.total == reported_.total))
    return;
  reported_ = now;
  run_task("a write's progress listener", [&] { on_progress(now); });
}

}  // namespace detail
}  // namespace sluice
