// What other threads ask of a channel. It waits in the channel's inbox, which the loop empties before any
// write, flush or close of its own. If it cannot, its own goes in at the back, so nothing overtakes.

#include <algorithm>

#include "channel/offload/offload_link.hpp"

namespace sluice::detail {
namespace {

bool is_urgent(errand kind) { return kind >= errand::offloaded_write; }
bool is_plain_write(errand kind) { return kind <= errand::tracked_write; }
bool is_patient(errand kind) { return kind == errand::patient_call || kind == errand::tracked_write; }
bool is_write(errand kind) { return kind <= errand::encoded_write; }

/// Only one thread at a time writes these counters, so they need no atomic addition.
void add_to(std::atomic<std::size_t>& counter, std::size_t amount) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
}

}  // namespace

channel_extras& channel_core::make_extras() {
  channel_extras* existing = nullptr;
  auto made = std::make_unique<channel_extras>();
  return extras_.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

void channel_core::run_on_loop(channel_call call) {
  if (loop_->is_current()) return call(*this);
  loop_->post([self = counted(*this), call = std::move(call)]() mutable { call(*self); });
}

void channel_core::run_in_order(channel_call call) {
  if (loop_->is_current() && !must_follow_inbox(inbox_reach::before_call)) return call(*this);
  enqueue({.kind = errand::call}, refer_to(call));
}

void channel_core::write_from_anywhere(message_ref message) {
  loop_->is_current() ? write(handlers_.last(), message) : (void)enqueue({.kind = errand::write}, message);
}

void channel_core::write_if_open(message_ref message) {
  if (refuses_writes()) return;
  if (!loop_->is_current() || must_follow_inbox(inbox_reach::before_write))
    return (void)enqueue({.kind = errand::write_if_open}, message);
  if (admit_write(errand::write_if_open)) write(handlers_.last(), message);
}

bool channel_core::write_text_from_anywhere(std::string_view text) {
  if (!loop_->is_current()) return enqueue_text({.kind = errand::write}, &message_type_of<chain>, text);
  const context* const from = handlers_.writing_as_from(handlers_.last());
  return from != nullptr && (write_in_place(*from, text) || write_to_gatherer(*from, text));
}

bool channel_core::enqueue(const inbox_ticket& ticket, message_ref message) {
  if (auto* data = any_message(message).get_if<bytes>()) data->shrink_to_fit();
  return enqueue_with(
      ticket, any_message(message).size_hint(),
      [&](message_batch& batch, const message_batch::label& label) { batch.push(label, message); });
}

bool channel_core::enqueue_text(const inbox_ticket& ticket, const message_type* type, std::string_view text) {
  if (text.size() > message_batch::longest_text) return false;
  enqueue_with(ticket, text.size(), [&](message_batch& batch, const message_batch::label& label) {
    batch.push_text(label, type, text);
  });
  return true;
}

template <class Push>
bool channel_core::enqueue_with(const inbox_ticket& ticket, std::size_t size, Push push) {
  channel_extras& more = extras();
  inbox& box = more.inbox;
  const std::size_t charge = is_write(ticket.kind) ? size + sizeof(message_batch::record) : 0;

  std::unique_lock lock(more.mutex);
  if (phase_.load() == phase::closed || (charge != 0 && box.overflowed)) {
    lock.unlock();
    // An overflow is reported by the abort that is on its way, and a tracked write by its future.
    const bool is_news = !is_patient(ticket.kind) && ticket.kind != errand::write_if_open;
    if (charge != 0 && is_news && !box.overflowed) log_refused_write();
    return false;
  }
  if (charge != 0) {
    if (backlog() + charge > options().high_water_mark) {
      if (!ticket.is_piece && is_over_limit(ticket.kind, box.largest)) box.overflowed = true;
      box.made_unwritable = true;
    }
    box.largest = std::max(box.largest, charge);
    add_to(box.charge_added, charge);
  }
  if (is_urgent(ticket.kind)) add_to(box.urgent_added, 1);
  if (is_plain_write(ticket.kind)) add_to(box.plain_writes_added, 1);
  push(box.arriving, {.place = ticket.place, .charge = charge, .kind = std::to_underlying(ticket.kind)});
  has_inbox_.store(true, std::memory_order_release);
  const bool is_on_loop = loop_->is_current();
  const bool needs_task = !is_on_loop && ticket.wakes_loop && !std::exchange(box.has_task, true);
  lock.unlock();

  if (is_on_loop) defer();
  // If the loop has stopped, then the channel has closed since the check, and that emptied the inbox.
  if (needs_task) loop_->post([self = counted(*this)] { self->take_inbox(inbox_reach::all); });
  return true;
}

bool channel_core::must_follow_inbox(inbox_reach reach) {
  if (writing_) return false;  // A part of a write belongs with the rest of it.
  // The answer to what an offloaded handler passed on goes ahead of what that handler wrote afterwards, as it
  // would on one thread. It passes no other write.
  if (reading_from_inbox_ && reach == inbox_reach::before_write) return extras().inbox.has_plain_write();
  if (taking_inbox_) return true;
  take_inbox(reach);
  const channel_extras* more = extras_if_any();
  return more != nullptr && !more->inbox.taken.empty();
}

void channel_core::empty_inbox(inbox_reach reach) {
  channel_extras& more = extras();
  inbox& box = more.inbox;
  std::unique_lock lock(more.mutex);
  box.taken.append(box.arriving);
  box.has_task = false;
  lock.unlock();

  taking_inbox_ = true;
  if (box.overflowed) abort_and_report(over_limit());
  // A writer that saw the channel unwritable waits for the change back, so the handlers must see both
  // changes.
  if (box.made_unwritable) {
    set_unwritable(true);
    box.made_unwritable = false;
  }
  while (!box.taken.empty() && may_take(box.taken.front(), reach)) {
    message_batch::record& oldest = box.taken.front();
    add_to(box.charge_taken, oldest.charge);
    if (is_urgent(errand{oldest.kind})) ++box.urgent_taken;
    if (is_plain_write(errand{oldest.kind})) ++box.plain_writes_taken;
    run_errand(oldest);
    box.taken.pop();
  }
  taking_inbox_ = false;

  lock.lock();
  const bool is_empty = box.taken.empty() && box.arriving.empty();
  has_inbox_.store(!is_empty, std::memory_order_relaxed);
  if (is_empty) box.largest = 0;
  lock.unlock();
  if (is_empty ? bool{needs_sweep_} : reach != inbox_reach::all) defer();
  update_budget();
  update_writability();
}

inline bool channel_core::may_take(message_batch::record& next, inbox_reach reach) {
  if (errand{next.kind} >= errand::offloaded_read) return reach == inbox_reach::all;
  if (!is_patient(errand{next.kind}) || reach == inbox_reach::before_call) return true;
  const inbox& box = extras().inbox;
  if (box.urgent_added.load(std::memory_order_relaxed) != box.urgent_taken) return true;
  const auto* const tracked = any_message(next.message()).get_if<tracked_message>();
  if (tracked != nullptr && !tracked->tracker->is_waiting()) return true;
  return reach == inbox_reach::all && is_ready_for_tracked_write();
}

inline void channel_core::run_errand(message_batch::record& next) {
  const errand kind{next.kind};
  if (kind == errand::call || kind == errand::patient_call || kind == errand::offloaded_call) {
    reading_from_inbox_ = kind == errand::offloaded_call;
    (*any_message(next.message()).get_if<channel_call>())(*this);
  } else if (kind == errand::tracked_write) {
    begin_tracked_write(*any_message(next.message()).get_if<tracked_message>());
  } else if (kind == errand::offloaded_read) {
    reading_from_inbox_ = true;
    if (is_live())
      with_message(next, [&](message_ref message) {
        pass(next.place->is_leaving_ ? offload_link::behind(*next.place).source() : next.place, message);
      });
  } else if (admit_write(kind)) {
    context* const start = kind <= errand::write_if_open ? handlers_.last() : next.place->previous_;
    const context* const from = handlers_.writing_as_from(start);
    if (next.is_text() && from != nullptr &&
        (frame_into_queue(*from, next.text()) || frame_into_gatherer(*from, next.text()))) {
      return;
    }
    taking_encoded_write_ = kind == errand::encoded_write;
    with_message(next, [&](message_ref message) { perform_write(start, message); });
    taking_encoded_write_ = false;
  }
  reading_from_inbox_ = false;
}

}  // namespace sluice::detail
