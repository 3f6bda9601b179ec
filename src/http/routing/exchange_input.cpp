// The body that an exchange reads.

#include "http/routing/route_service.hpp"

namespace sluice::http::detail {

void exchange_state::ask_for_body_once() {
  if (!std::exchange(has_asked_for_body_, true)) ask_for_body(ctx_, asked_);
}

void exchange_state::receive(bytes piece) {
  body_.add(std::move(piece));
  serve_reader();
}

void exchange_state::receive_end(headers trailers) {
  body_.end({});
  asked_.trailers = std::move(trailers);
  asked_.trailers.shrink_to_fit();
  serve_reader();
  start_coroutine();
}

std::optional<error> exchange_state::objection_to_reader() const {
  if (is_done()) return end_cause();
  if (body_.has_reader() || (reader_of_all_ && !reader_of_all_->is_done()))
    return body_queue::last_read_is_not_done();
  return std::nullopt;
}

void exchange_state::read(promise<std::optional<bytes>> reader, body_queue::reach wanted) {
  if (const std::optional<error> objection = objection_to_reader()) return (void)reader.set_error(*objection);
  body_.read(std::move(reader), wanted);
  ask_for_body_once();
  serve_reader();
}

void exchange_state::read_all(promise<bytes> reader, std::size_t limit) {
  if (const std::optional<error> objection = objection_to_reader()) return (void)reader.set_error(*objection);
  reader_of_all_ = std::move(reader);
  body_.start_gathering(limit);
  body_.may_fit(asked_.headers) ? ask_for_body_once()
                                : (void)reader_of_all_->set_error(body_.gatherer()->too_large());
  serve_reader();
}

// The queue of a request decompresses nothing, so no step of it fails.

void exchange_state::serve_reader() {
  if (reader_of_all_) serve_reader_of_all();
  (void)body_.serve_reader();
  if (!is_answered()) owner_.advance();
}

/// One that is cancelled or over its limit makes way, and what it had gathered is read again.
void exchange_state::serve_reader_of_all() {
  using enum body_queue::gathering;
  if (reader_of_all_->is_done()) {
    reader_of_all_.reset();
    return body_.stop_gathering();
  }
  const body_queue::gathering progress = *body_.gather();
  if (progress == unfinished) return;
  promise<bytes> reader = *std::exchange(reader_of_all_, std::nullopt);
  if (progress == over_limit) {
    const error too_large = body_.gatherer()->too_large();
    body_.stop_gathering();
    reader.set_error(too_large);
  } else if (bytes all = body_.take_gathered(); !reader.set_value(all.share())) {
    body_.put_back(std::move(all));
  }
}

void exchange_state::end_input(const error& cause) {
  body_.spoil(cause);
  if (auto waiting = std::exchange(reader_of_all_, std::nullopt)) waiting->set_error(cause);
}

}  // namespace sluice::http::detail
