// An exchange's answer.

#include "http/messages/message_access.hpp"
#include "http/routing/route_service.hpp"

namespace sluice::http::detail {

template <class Message>
void exchange_state::emit(Message&& message) {
  if constexpr (std::derived_from<Message, response_head>) says_close_ = says_close(message.headers);
  if (!has_turn_) {
    held_size_ += held_.emplace_back(stored_message::of(std::forward<Message>(message))).size_hint();
    owner_.note_held_up();
  } else if (connection_.is_open()) {
    ctx_.write(std::forward<Message>(message));
  }
}

void exchange_state::take_turn() {
  if (std::exchange(has_turn_, true)) return;
  held_size_ = 0;
  wake_route();
  for (stored_message& each : std::exchange(held_, {})) {
    if (connection_.is_open()) ctx_.write(std::move(each));
  }
  wake_writers();
}

bool exchange_state::admits(std::string_view doing, stage needed) {
  if (!is_answered() && !connection_.is_open()) cancel(client_has_gone());
  if (stage_ == needed) return true;
  if (stage_ == stage::cancelled) return false;
  fail(error(std::errc::invalid_argument, doing,
             stage_ == stage::unanswered ? "start the answer first" : "the request has an answer already"));
  return false;
}

void exchange_state::send(response&& whole) {
  if (!admits("send an answer", stage::unanswered)) return;
  if (whole.is_interim()) return emit(std::move(whole));
  finish_answer(*owner_.routes(), ctx_, asked_, whole);
  stage_ = stage::answered;  // First, since an answer that switches protocols removes the handler.
  emit(std::move(whole));
  end(stage::answered, {});
}

void exchange_state::start(response_head head) {
  if (head.status < 200) return send(response(std::move(head)));
  if (!admits("start an answer", stage::unanswered)) return;
  if (auto instead = apply_changes(*owner_.routes(), ctx_, asked_, head)) {
    emit(std::move(*instead));
    return end(stage::cancelled, {});
  }
  if (head.status < 300) ask_for_body_once();  // Once the head is out, it is too late to.
  const bool drops_body = asked_.method() == "HEAD" || head.status == 204 || head.status == 304;
  head.has_body = true;
  stage_ = stage::streaming;
  emit(std::move(head));
  if (!drops_body) return;
  // Nothing would ever slow down or stop a route whose body is dropped.
  emit(body_end());
  end(stage::cancelled, {});
}

void exchange_state::write(chain piece) {
  if (admits("write a body", stage::streaming)) emit(std::move(piece));
  if (stage_ == stage::streaming && !has_turn_) owner_.advance();
}

void exchange_state::write(source piece) {
  if (admits("write a body", stage::streaming)) emit(std::move(piece));
}

void exchange_state::finish(headers trailers) {
  if (!admits("finish an answer", stage::streaming)) return;
  emit(body_end{std::move(trailers)});
  end(stage::answered, {});
}

void exchange_state::finish_at_shutdown() {
  if (!admits("finish an answer at a shutdown", stage::streaming)) return;
  is_endless_ = true;
  if (owner_.is_shutting_down()) note_shutdown();
}

void exchange_state::note_shutdown() {
  if (!is_endless_ || stage_ != stage::streaming) return;
  emit(body_end());
  end(stage::cancelled, {});
}

void exchange_state::fail(const error& cause) {
  if (stage_ == stage::cancelled) return;
  response answer = answer_for_failed_route(connection_, asked_, cause);
  if (stage_ == stage::answered) return;
  if (stage_ == stage::streaming && has_turn_) {
    ctx_.fail(cause);
  } else {
    held_.clear();
    held_size_ = 0;
    finish_answer(*owner_.routes(), ctx_, asked_, answer);
    emit(std::move(answer));
  }
  end(stage::cancelled, std::unexpected(cause));
}

void exchange_state::drop() {
  if (is_answered()) return;
  if (!connection_.is_open()) return cancel(client_has_gone());
  // A shutdown that runs out of time destroys whatever holds the handle, which is not the route's mistake.
  if (owner_.is_shutting_down()) return fail(status_error(503));
  fail(error(errc::broken_promise, "",
             stage_ == stage::streaming ? "the route has not finished its answer"
                                        : "the route has dropped its request"));
}

void exchange_state::cancel(const error& cause) {
  held_.clear();
  if (!is_answered()) end(stage::cancelled, std::unexpected(cause));
}

/// For reads and writes that come too late.
error exchange_state::end_cause() const {
  return failure_ ? *failure_ : error(errc::closed, "use an exchange", "its answer is complete");
}

void exchange_state::end(stage last, const result<void>& outcome) {
  if (is_done()) return;
  stage_ = last;
  if (!outcome) failure_ = outcome.error();
  is_done_.store(true, std::memory_order_release);
  if (says_close_) owner_.ignore_from(asked_.number + 1);
  if (!body_.is_spent()) end_input(end_cause());
  for (promise<void>& each : std::exchange(writers_, {}))
    last == stage::answered ? each.set_value() : each.set_error(end_cause());
  done_.set_result(outcome);
  if (last == stage::cancelled) coroutine_.cancel();
  owner_.advance();
}

future<void> exchange_state::room() {
  if (has_room()) return ready_ ? *ready_ : ready_.emplace(completed_future<void>({}));
  promise<void> writer(&home_);
  future<void> later = writer.get_future();
  await_room(std::move(writer));
  return later;
}

void exchange_state::await_room(promise<void> writer) {
  if (is_done()) return (void)writer.set_error(end_cause());
  has_room() ? (void)writer.set_value() : writers_.push_back(std::move(writer));
}

void exchange_state::wake_writers() {
  if (!has_room()) return;
  for (promise<void>& each : std::exchange(writers_, {})) each.set_value();
}

}  // namespace sluice::http::detail
