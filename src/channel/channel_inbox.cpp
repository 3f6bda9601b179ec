// What other threads ask of a channel. It waits in the channel's inbox, which the loop empties before any
// write, flush or close of its own, so nothing overtakes it.

#include <algorithm>
#include <iterator>

#include "channel/channel_core.hpp"

namespace sluice::detail {
namespace {

/// A waiting write also takes an entry and a block to lie in.
std::size_t inbox_charge(message_ref message) {
  return any_message(message).size_hint() + sizeof(inbox_entry) + sizeof(block) + smallest_block;
}

}  // namespace

channel_extras& channel_core::extras() {
  channel_extras* existing = extras_.load(std::memory_order_acquire);
  if (existing != nullptr) return *existing;
  auto made = std::make_unique<channel_extras>();
  return extras_.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

void channel_core::run_on_loop(channel_call call) {
  if (loop_->is_current()) return call(*this);
  loop_->post([self = counted(*this), call = std::move(call)]() mutable { call(*self); });
}

void channel_core::run_in_order(channel_call call) {
  if (!loop_->is_current()) {
    enqueue({.message = stored_message(refer_to(call))});
  } else if (must_follow_inbox()) {
    extras().taken.push_back({.message = stored_message(refer_to(call))});
  } else {
    call(*this);
  }
}

void channel_core::write_from_anywhere(message_ref message) {
  if (loop_->is_current()) return write(handlers_.last(), message);
  const std::size_t charge = inbox_charge(message);
  if (ending_.load() == ending::failure || !enqueue({.message = stored_message(message), .charge = charge})) {
    log_refused_write();
  }
}

bool channel_core::enqueue(inbox_entry entry) {
  channel_extras& more = extras();
  std::unique_lock lock(more.mutex);
  if (phase_.load() == phase::closed) return false;
  if (more.inbox_overflowed) return true;  // The abort that is on its way reports it.
  if (entry.charge != 0) {
    const std::size_t total = backlog();
    const std::size_t largest = std::max(more.largest_in_inbox, more.largest.size());
    more.inbox_overflowed = total - std::min(total, largest) >= options().write_limit;
    more.largest_in_inbox = std::max(more.largest_in_inbox, entry.charge);
    more.unqueued_bytes += entry.charge;
    if (total + entry.charge > options().high_water_mark) more.inbox_made_unwritable = true;
  }
  more.inbox.push_back(std::move(entry));
  const bool is_first = !has_inbox_.exchange(true);
  lock.unlock();
  // If the loop has stopped, then the channel has closed since the check, and that emptied the inbox.
  if (is_first) loop_->post([self = counted(*this)] { self->take_inbox(); });
  return true;
}

/// Empties the inbox, unless that is what led to this call. Then the caller's place is at the end of `taken`.
bool channel_core::must_follow_inbox() {
  if (!taking_inbox_ || writing_) {
    take_inbox();
    return false;
  }
  collect_inbox();
  return true;
}

void channel_core::collect_inbox() {
  channel_extras& more = extras();
  const std::scoped_lock lock(more.mutex);
  if (more.taken.empty()) {
    more.taken.swap(more.inbox);
  } else {
    std::ranges::move(more.inbox, std::back_inserter(more.taken));
    more.inbox.clear();
  }
  has_inbox_.store(false, std::memory_order_relaxed);
}

void channel_core::take_inbox() {
  // Inside a write this would put one message in the middle of another.
  if (writing_ || taking_inbox_ || !has_inbox_.load(std::memory_order_acquire)) return;
  channel_extras& more = extras();
  collect_inbox();
  taking_inbox_ = output_is_impeded_ = true;
  if (more.inbox_overflowed) abort_and_report(over_limit());
  // A writer that saw the channel unwritable waits for the change back, so the handlers must see both
  // changes.
  if (more.inbox_made_unwritable.load()) {
    set_unwritable(true);
    more.inbox_made_unwritable = false;
  }

  // NOLINTNEXTLINE(modernize-loop-convert): handlers add entries on the way.
  for (std::size_t i = 0; i < more.taken.size(); ++i) {
    const inbox_entry entry = std::move(more.taken[i]);
    more.unqueued_bytes -= entry.charge;
    if (auto* call = entry.message.get_if<channel_call>()) {
      (*call)(*this);
    } else if (admit_write(entry.charge == 0)) {  // The others met the limit on their way in.
      perform_write(entry.start.value_or(handlers_.last()), entry.message.reference());
    }
  }
  constexpr std::size_t most_entries_kept = 1024;
  more.taken.capacity() > most_entries_kept ? (void)std::exchange(more.taken, {}) : more.taken.clear();
  taking_inbox_ = false;
  {
    const std::scoped_lock lock(more.mutex);
    if (more.inbox.empty()) more.largest_in_inbox = 0;
  }
  update_writability();
}

}  // namespace sluice::detail
