// An exchange's route, and the body that it reads.

#include "http/own_answers.hpp"
#include "http/route_service.hpp"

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

exchange_state::exchange_state(route_service& owner, context& ctx, request asked)
    : owner_(owner),
      ctx_(ctx),
      home_(ctx.loop()),
      connection_(ctx.channel()),
      asked_(std::move(asked)),
      done_(&home_),
      input_has_ended_(!asked_.has_body) {
  asked_.shrink_to_fit();  // Now, before the route has taken views of it.
}

/// It keeps the routes alive, and with them what the route's function has captured.
task<> exchange_state::run_coroutine(std::shared_ptr<exchange_state> self,
                                     std::shared_ptr<const route_table> /*routes*/,
                                     std::move_only_function<task<>(exchange&)> make) {
  exchange handle(self);
  shutdown_notice notice(handle.state_);
  try {
    co_await make(handle);
    if (handle.state_ && self->stage_ == stage::streaming) self->finish({});
  } catch (...) {
    self->fail(error::from_current_exception(""));
  }
  notice.dismiss();
}

void exchange_state::start_coroutine(std::move_only_function<task<>(exchange&)> make) {
  coroutine_ = spawn(home_, run_coroutine(shared_from_this(), owner_.routes(), std::move(make)));
  if (coroutine_->is_done() && !coroutine_->wait()) fail(coroutine_->wait().error());
}

void exchange_state::run(const route& answer) {
  if (const auto* streaming = std::get_if<route::streaming>(&answer.form)) {
    return start_coroutine([streaming](exchange& handle) { return (*streaming)(handle); });
  }
  if (const auto* detached = std::get_if<route::detached>(&answer.form)) {
    try {
      return (*detached)(exchange(shared_from_this()));
    } catch (...) {
      return fail(error::from_current_exception(""));
    }
  }
  awaits_body_ = &answer;
  if (input_has_ended_) return run_with_body({});
  if (!gathered_.emplace(owner_.routes()->options.max_body).admits(asked_.headers)) {
    return refuse_body();
  }
  ask_for_body();
}

void exchange_state::refuse_body() { send(answer_for(gathered_->too_large()).with("Connection", "close")); }

void exchange_state::run_with_body(bytes body) {
  const route& answer = *std::exchange(awaits_body_, nullptr);
  request whole = asked_.share();
  whole.body = std::move(body);
  if (const auto* deferred = std::get_if<route::deferred>(&answer.form)) {
    return start_coroutine([deferred, whole = std::move(whole)](exchange& handle) mutable -> task<> {
      response answer = co_await (*deferred)(whole);
      handle.send(as_final(std::move(answer)));
    });
  }
  try {
    send(as_final(std::get<route::immediate>(answer.form)(whole)));
  } catch (...) {
    fail(error::from_current_exception(""));
  }
}

void exchange_state::ask_for_body() {
  if (!std::exchange(has_asked_for_body_, true) && asked_.expects_continue() && connection_.is_open())
    ctx_.write(go_ahead{asked_.number});
}

/// There is room for some reads, since a reader gets each piece only in a task of its own, and pausing is
/// dear.
bool exchange_state::is_full() const noexcept {
  constexpr std::size_t most_unread = std::size_t{256} << 10;
  constexpr std::size_t most_pieces = 256;
  return !input_has_ended_ && (unread_.size() > most_unread || unread_.part_count() > most_pieces);
}

void exchange_state::receive(bytes piece) {
  if (awaits_body_ != nullptr) {
    if (!gathered_->add(std::move(piece))) refuse_body();
    return;
  }
  if (!reader_) piece.shrink_to_fit();
  unread_.append(std::move(piece));
  serve_reader();
}

void exchange_state::receive_end(headers trailers) {
  input_has_ended_ = true;
  asked_.trailers = std::move(trailers);
  asked_.trailers.shrink_to_fit();
  awaits_body_ != nullptr ? run_with_body(gathered_->take()) : serve_reader();
}

/// A reader that has been cancelled makes way, and what it had gathered is read again.
std::optional<error> exchange_state::objection_to_reader() {
  if (end_cause_) return end_cause_;
  if ((reader_ && !reader_->is_done()) || (reader_of_all_ && !reader_of_all_->is_done())) {
    return error(std::errc::operation_in_progress, "read a body", "the last read is not done");
  }
  if (gathered_) unread_.prepend(std::exchange(gathered_, std::nullopt)->take());
  reader_.reset();
  reader_of_all_.reset();
  return std::nullopt;
}

void exchange_state::read(promise<std::optional<bytes>> reader) {
  if (const std::optional<error> objection = objection_to_reader()) return (void)reader.set_error(*objection);
  reader_ = std::move(reader);
  ask_for_body();
  serve_reader();
}

void exchange_state::read_all(promise<bytes> reader, std::size_t limit) {
  if (const std::optional<error> objection = objection_to_reader()) return (void)reader.set_error(*objection);
  const body_gatherer gatherer(limit);
  if (!gatherer.admits(asked_.headers)) return (void)reader.set_error(gatherer.too_large());
  gathered_.emplace(limit);
  reader_of_all_ = std::move(reader);
  ask_for_body();
  serve_reader();
}

void exchange_state::serve_reader() {
  if (reader_ && (!unread_.empty() || input_has_ended_)) {
    std::optional<bytes> piece = unread_.empty() ? std::nullopt : std::optional(unread_.part(0).share());
    if (std::exchange(reader_, std::nullopt)->set_value(std::move(piece)) && !unread_.empty())
      unread_.take_part();
  }
  while (reader_of_all_ && !reader_of_all_->is_done() && !unread_.empty()) {
    gathered_->add(unread_.part(0).share()) ? (void)unread_.take_part()
                                            : (void)reader_of_all_->set_error(gathered_->too_large());
  }
  if (reader_of_all_ && !reader_of_all_->is_done() && input_has_ended_)
    reader_of_all_->set_value(gathered_->take());
  if (!is_answered()) owner_.advance();
}

void exchange_state::end_input(const error& cause) {
  unread_ = {};
  gathered_.reset();
  if (auto waiting = std::exchange(reader_, std::nullopt)) waiting->set_error(cause);
  if (auto waiting = std::exchange(reader_of_all_, std::nullopt)) waiting->set_error(cause);
}

}  // namespace sluice::http::detail
