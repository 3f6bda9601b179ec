// The way of one write, from a context through the handlers to the queue. Every message takes it, so the
// usual steps are inlined into each other and the unusual ones are kept out.

#include "channel/offload/offload_link.hpp"

namespace sluice {

[[gnu::flatten]] void context::write_any(detail::message_ref message) {
  is_offloaded_ ? link().write(message) : core().write(previous_, message);
}

[[gnu::flatten]] bool context::write_in_place(std::string_view body) {
  if (!writes_straight_) [[unlikely]] {
    return (is_offloaded_ || writes_to_gatherer_) && write_elsewhere(body);
  }
  return core().write_in_place(*this, body);
}

[[gnu::noinline, gnu::flatten]] bool context::write_elsewhere(std::string_view body) {
  return is_offloaded_ ? link().write_text(body) : core().write_to_gatherer(*this, body);
}

namespace detail {

chain consume_string(std::string&& text) {
  constexpr std::size_t worth_wrapping = std::size_t{16} << 10;
  if (text.size() >= worth_wrapping) return bytes::wrap(std::move(text));
  chain copied = chain::copy_of(text);
  keep_memory_of(std::move(text));
  return copied;
}

/// The short way, for a small write that meets at most a framer and changes nothing but the queue's length.
/// The queue has room only if it is not empty, so sending has been seen to.
bool channel_core::write_in_place(const context& from, std::string_view body) noexcept {
  return is_let_in() && frame_into_queue(from, body);
}

/// A write that is under way has been checked, and is counted when it ends.
bool channel_core::is_let_in() const noexcept {
  return (!output_is_impeded_ && !has_inbox_.load(std::memory_order_relaxed)) || writing_;
}

bool channel_core::frame_into_queue(const context& from, std::string_view body) noexcept {
  const std::size_t most = body.size() + framing_room;
  if (!from.writes_straight_ || !queue_.has_room_for(most) ||
      queue_.charge() + most > options().high_water_mark)
    return false;
  const char* const end =
      frame_at(queue_.room_start(), from.writes_through_framer_ ? &handlers_.first_writer() : nullptr, body);
  if (end != nullptr) queue_.commit(end);
  return end != nullptr;
}

/// Returns the end of what it wrote, or null if the framer wants the write after all.
[[gnu::always_inline]] inline const char* channel_core::frame_at(char* out, context* framer,
                                                                 std::string_view body) noexcept {
  if (framer == nullptr) {
    copy_bytes(out, body);
    return out + body.size();
  }
  return framer->kind_->frame_in_place(*framer, body, out);
}

bool channel_core::write_to_gatherer(const context& from, std::string_view body) noexcept {
  return is_let_in() && frame_into_gatherer(from, body);
}

/// The gatherer has had a write in this turn, and has seen to its flush.
bool channel_core::frame_into_gatherer(const context& from, std::string_view body) noexcept {
  if (!from.writes_to_gatherer_) return false;
  context& gatherer = handlers_.first_writer();
  buffer* const into = gatherer.kind_->gathering(gatherer);
  if (into == nullptr || into->room() < body.size() + framing_room) return false;
  char* const out = into->prepare(0).data();
  const char* const end =
      frame_at(out, from.writes_through_framer_ ? handler_list::next_writer(from.previous_) : nullptr, body);
  if (end == nullptr) return false;
  into->commit(static_cast<std::size_t>(end - out));
  has_written_piece_ = true;
  return true;
}

void channel_core::write(context* start, message_ref message) {
  if (writing_) {
    route_write(start, message);
    has_written_piece_ = true;
    return;
  }
  if (output_is_impeded_ || has_inbox_.load(std::memory_order_relaxed)) [[unlikely]] {
    return write_impeded(start, message);
  }
  perform_write(start, message);
}

[[gnu::noinline]] void channel_core::write_impeded(context* start, message_ref message) {
  // What a writer sends by itself may be earlier writes that it held back. Those in the inbox have yet to
  // pass through it, and a close that is on its way to it must wait.
  context* const author = handlers_.after(start);
  const bool may_be_earlier = author != nullptr && author->kind_->may_hold_writes;
  if (!may_be_earlier && must_follow_inbox(inbox_reach::before_write)) {
    return (void)enqueue({.kind = author != nullptr ? errand::write_at : errand::write, .place = author},
                         message);
  }
  const errand kind = may_be_earlier ? errand::encoded_write : errand::write;
  if (!admit_write(kind)) return;
  if (is_over_limit(kind)) return abort_and_report(over_limit());
  start = author != nullptr ? author->previous_ : handlers_.last();  // The inbox may have held edits.
  perform_write(start, message);
}

[[gnu::noinline]] void channel_core::perform_write(context* start, message_ref message) {
  const std::size_t charge_before = queue_.charge();
  writing_ = true;
  has_written_piece_ = false;
  try {
    route_write(start, message);
  } catch (...) {
    return abandon_write(*message.type, charge_before);
  }
  writing_ = false;
  if (output_is_impeded_ || queue_.charge() > options().high_water_mark) [[unlikely]] {
    finish_write(charge_before);
  }
}

[[gnu::cold, gnu::noinline]] void channel_core::abandon_write(const message_type& type,
                                                              std::size_t charge_before) {
  const error failure = error::from_current_exception("write " + name_of(*type.id));
  // If a part of it has gone on, the stream has a hole that no handler can mend.
  if (has_written_piece_ || queue_.charge() != charge_before) fail(failure);
  writing_ = false;
  finish_write(charge_before);
  const channel_extras* more = extras_if_any();
  more != nullptr && more->tracking ? (void)more->tracking->done.set_error(failure)
                                    : report_failed_write(failure);
}

[[gnu::always_inline]] inline void channel_core::route_write(context* start, message_ref message) {
  start = handler_list::next_writer(start);
  if (start == nullptr) return queue_message(message);
  const route& first = start->kind_->writes.first;
  first.type == message.type && !start->removed_ ? first.deliver(*start, message)
                                                 : search_for_writer(start, message);
}

[[gnu::noinline]] void channel_core::search_for_writer(context* start, message_ref message) {
  if (message.type == &message_type_of<source>) return route_source(start, message);
  const handler_list::target next = handler_list::find_writer(start, message.type);
  next.ctx != nullptr ? next.via->deliver(*next.ctx, message) : queue_message(message);
}

[[gnu::noinline]] void channel_core::queue_message(message_ref message) {
  if (current_phase() > phase::closing) return;
  if (message.type != &message_type_of<chain> || has_parcels_ || asks_about_bytes_) [[unlikely]] {
    return queue_unusual(message);
  }
  queue_.append(std::move(*static_cast<chain*>(message.address)));
  if (send_state_ == send_state::idle) defer();
}

[[gnu::noinline]] void channel_core::queue_unusual(message_ref message) {
  if (message.type == &message_type_of<source>) return route_source(nullptr, message);
  if (intercepts(message)) return;
  auto* const data = any_message(message).get_if<chain>();
  const bool is_parcel = takes_parcel(message);
  if (data != nullptr && (is_parcel || has_parcels_)) unpin(*data);
  if (is_parcel) return queue_parcel(message, message.type->size_hint(message.address));
  if (data == nullptr) return on_unhandled_write(message);
  if (has_parcels_) {
    const std::size_t size = data->size();
    extras().parcels.push_stream(std::move(*data));
    note_size(size, stream_position());
  } else {
    queue_.append(std::move(*data));
  }
  if (send_state_ == send_state::idle) defer();
}

}  // namespace detail
}  // namespace sluice
