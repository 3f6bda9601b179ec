// An exchange's route, and the body that it reads.

#include "http/messages/own_answers.hpp"
#include "http/routing/route_service.hpp"

namespace sluice::http::detail {

/// A loop whose shutdown runs out of time destroys its coroutines. That is not a route dropping its request.
class shutdown_notice {
 public:
  /// `held` is the handle's own, which the route may have moved elsewhere by then.
  explicit shutdown_notice(const std::shared_ptr<exchange_state>& held) noexcept : held_(&held) {}
  shutdown_notice(const shutdown_notice&) = delete;
  shutdown_notice& operator=(const shutdown_notice&) = delete;
  ~shutdown_notice() {
    if (held_ != nullptr && *held_) (*held_)->fail(status_error(503));
  }

  void dismiss() noexcept { held_ = nullptr; }

 private:
  const std::shared_ptr<exchange_state>* held_;
};

exchange_state::exchange_state(route_service& owner, context& ctx, request&& asked)
    : owner_(owner),
      ctx_(ctx),
      home_(ctx.loop()),
      connection_(ctx.channel()),
      asked_(std::move(asked)),
      done_(&home_) {
  if (!asked_.has_body) body_.end({});
  asked_.shrink_to_fit();  // Now, before the route has taken views of it.
}

/// It keeps the routes alive, and with them what the route's function has captured.
task<> exchange_state::run_coroutine(std::shared_ptr<exchange_state> self,
                                     std::shared_ptr<const route_table> /*routes*/, const route* answer) {
  exchange handle(self);
  shutdown_notice notice(handle.state_);
  try {
    // Answers that wait for their turn must not pile up.
    while (!self->is_answered() && !self->has_turn_ && self->owner_.is_congested()) {
      self->owner_.note_held_up();
      co_await self->may_start_.emplace(&self->home_).get_future();
    }
    const auto* const deferred = std::get_if<route::deferred>(&answer->form);
    if (!self->is_answered() && deferred != nullptr) {
      request whole = self->asked_.share();
      self->asked_.body = {};
      response given = co_await (*deferred)(whole);
      self->send(as_final(std::move(given)));
    } else if (!self->is_answered()) {
      co_await std::get<route::streaming>(answer->form)(handle);
    }
    if (handle.state_ && self->stage_ == stage::streaming) self->finish({});
  } catch (...) {
    self->fail(error::from_current_exception(""));
  }
  notice.dismiss();
}

void exchange_state::wake_route() {
  if (auto waiting = std::exchange(may_start_, std::nullopt)) waiting->set_value();
}

void exchange_state::run(const route& answer) {
  if (const auto* detached = std::get_if<route::detached>(&answer.form)) {
    try {
      return (*detached)(exchange(shared_from_this()));
    } catch (...) {
      return fail(error::from_current_exception(""));
    }
  }
  if (std::holds_alternative<route::deferred>(answer.form)) body_.end({});
  unstarted_ = &answer;
  if (body_.has_ended()) return start_coroutine();

  // A body that is in the same read as its head goes first. The route then reads it with no waiting, and the
  // next request is not left for another turn.
  const result<void> taken = home_.try_execute([self = shared_from_this()] { self->start_coroutine(); });
  if (!taken) fail(taken.error());
}

void exchange_state::start_coroutine() {
  const route* const answer = std::exchange(unstarted_, nullptr);
  if (answer == nullptr || is_answered()) return;
  coroutine_ = start_now(run_coroutine(shared_from_this(), owner_.routes(), answer));
  if (stage_ == stage::cancelled) coroutine_.cancel();
}

void exchange_state::ask_for_body() {
  if (!std::exchange(has_asked_for_body_, true) && asked_.expects_continue() && connection_.is_open())
    ctx_.write(go_ahead{asked_.number});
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
  ask_for_body();
  serve_reader();
}

void exchange_state::read_all(promise<bytes> reader, std::size_t limit) {
  if (const std::optional<error> objection = objection_to_reader()) return (void)reader.set_error(*objection);
  reader_of_all_ = std::move(reader);
  body_.start_gathering(limit);
  body_.may_fit(asked_.headers) ? ask_for_body()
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
