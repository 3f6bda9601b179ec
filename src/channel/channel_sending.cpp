// From a channel's queues to its transport.

#include <algorithm>

#include "channel/channel_core.hpp"

namespace sluice::detail {

void channel_core::queue_parcel(message_ref message, std::uint64_t length) {
  if (current_phase() > phase::closing) return;
  queue_.seal();
  const std::size_t size = any_message(message).size_hint();
  extras().parcels.push(message, length);
  has_parcels_ = output_is_impeded_ = true;
  note_size(size, stream_position());
  if (send_state_ == send_state::idle) defer();
}

void channel_core::write_parcel(message_ref message, std::uint64_t length) {
  queue_parcel(message, length);
  send_queued();  // At once, so that a parcel that the socket takes never makes the channel unwritable.
  finish_write(queue_.charge());
}

bool channel_core::has_plain_output() const noexcept {
  return !refuses_writes() && !has_inbox_.load(std::memory_order_relaxed) &&
         handler_list::next_writer(handlers_.last()) == nullptr;
}

std::size_t channel_core::queued_charge() const noexcept {
  const channel_extras* more = extras_if_any();
  return queue_.charge() + (more != nullptr ? more->parcels.charge() : 0);
}

std::uint64_t channel_core::unsent() const noexcept {
  return queue_.data().size() + (has_parcels_ ? extras_if_any()->parcels.length() : 0);
}

void channel_core::drop_output() {
  if (send_state_ != send_state::in_flight) queue_.clear();
  if (!has_parcels_) return;
  has_parcels_ = false;
  extras().parcels.clear();
}

void channel_core::send_queued() {
  const std::uint64_t unsent_before = unsent();
  for (unsigned attempts = 0; attempts < options().send_attempts; ++attempts) {
    if (!has_output() || send_state_ != send_state::idle || current_phase() > phase::closing || is_held())
      break;
    if (unsent() + turn_share <= unsent_before) break;
    if (queue_.empty()) [[unlikely]] {
      send_from_parcels();
      continue;
    }
    send_state_ = send_state::in_flight;
    const auto outcome = send(queue_.data());
    if (!outcome) return;
    take_send_outcome(*outcome);
  }
  after_sending();
}

void channel_core::send_from_parcels() {
  parcel_queue& parcels = extras().parcels;
  if (parcels.at(0) == nullptr) {
    queue_.append(parcels.take_stream());
    has_parcels_ = !parcels.empty();
    return has_parcels_ ? queue_.seal() : void();
  }
  const std::uint64_t start = sent();
  const result<void> outcome = send_parcels(parcels);
  const std::uint64_t gone = parcels.take_gone();
  has_parcels_ = !parcels.empty();
  note_sent(gone);
  if (!outcome && outcome.error() == errc::truncated) {
    cut_output(outcome.error());
  } else if (!outcome) {
    note_send_failed(outcome.error());
  } else if (gone == 0) {
    send_state_ = send_state::awaiting_room;
  }
  for (const auto& [end, cause] : parcels.take_failures()) fail_write_ending_at(start + end, cause);
}

void channel_core::transport_sent(system_result<std::size_t> sent) {
  take_send_outcome(sent);
  after_sending();
}

void channel_core::transport_writable() {
  if (send_state_ != send_state::awaiting_room) return;
  send_state_ = send_state::idle;
  defer();
}

void channel_core::take_send_outcome(system_result<std::size_t> sent) {
  send_state_ = send_state::idle;
  if (!sent) return note_send_failed(error(sent.error(), "write"));
  if (*sent == 0) {
    send_state_ = send_state::awaiting_room;
    output_is_impeded_ = true;
    queue_.prepare_to_wait();
    return has_parcels_ ? queue_.seal() : void();
  }
  queue_.consume(*sent);
  note_sent(*sent);
}

void channel_core::note_sent(std::uint64_t count) {
  sent_.add(count);
  if (!is_child_) loop_->counters().sent_bytes.add(count);
  channel_extras* more = extras_if_any();
  if (more == nullptr || count == 0) return;
  more->largest.note_sent_up_to(sent());
  if (more->work_timer.is_pending() || more->close_timer.is_pending()) more->last_progress = loop_->now();
}

void channel_core::note_send_failed(const error& cause) {
  drop_output();
  extras().write_failed = true;
  note_broken(cause);
}

void channel_core::after_sending() {
  if (has_output() && send_state_ == send_state::idle && !is_held()) defer();
  if (channel_extras* more = extras_if_any()) {
    if (!more->inbox.taken.empty() && is_ready_for_tracked_write()) defer();
    report_progress();
  }
  if (output_is_impeded_ || extras_if_any() != nullptr) update_budget();
  if (!output_is_impeded_) return;
  update_writability();
  advance_close();
}

void channel_core::update_budget() {
  if (!queue_.is_behind() && extras_if_any() == nullptr) return;
  const bool is_stalled = queue_.is_behind() || send_state_ == send_state::awaiting_room || is_held() ||
                          extras().held_in_handlers.load(std::memory_order_relaxed) != 0;
  write_budget::update(*this, extras().budget_share,
                       is_stalled && current_phase() <= phase::closing ? backlog() : 0);
}

}  // namespace sluice::detail
