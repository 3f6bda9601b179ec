// The handle, which takes each call to the exchange's own thread.

#include <exception>

#include <sluice/base/require.hpp>

#include "http/routing/exchange_state.hpp"

namespace sluice::http {

using detail::exchange_state;

exchange_state& exchange::state() const noexcept {
  require(state_ != nullptr, "this http::exchange was moved from");
  return *state_;
}

template <class Step>
void exchange::run(Step step) const {
  if (state().home().in_loop()) return step(*state_);
  post(std::move(step));
}

template <class Step>
void exchange::post(Step step) const {
  const result<void> taken = state().home().try_execute([kept = state_, step = std::move(step)]() mutable {
    if (kept->home().in_loop()) return step(*kept);
    // A full loop has handed the task back to the caller.
    kept->connection().fail(error(errc::queue_full, "execute on " + kept->home().name()));
  });
  if (!taken) state_->connection().fail(taken.error());  // The answer would have a hole.
}

exchange::~exchange() {
  if (!state_ || state_->is_done()) return;
  // An exception that is on its way may yet say what has gone wrong.
  const auto drop = [](exchange_state& dropped) { dropped.drop(); };
  std::uncaught_exceptions() == 0 ? run(drop) : post(drop);
}

const request& exchange::request() const noexcept { return state().asked(); }
const channel& exchange::channel() const noexcept { return state().connection(); }
future<void> exchange::done() const { return state().done(); }

template <class T, class Step>
future<T> exchange::ask(Step step) const {
  promise<T> reader(&state().home());
  reader.mark_as_operation();
  future<T> outcome = reader.get_future();
  run([reader = std::move(reader), step = std::move(step)](exchange_state& own) mutable {
    step(own, std::move(reader));
  });
  return outcome;
}

future<std::optional<bytes>> exchange::read() {
  const auto wanted = detail::body_queue::reach_of_caller(state().home());
  return ask<std::optional<bytes>>(
      [wanted](exchange_state& own, auto reader) { own.read(std::move(reader), wanted); });
}

future<bytes> exchange::read_all(std::size_t limit) {
  return ask<bytes>([limit](exchange_state& own, auto reader) { own.read_all(std::move(reader), limit); });
}

void exchange::send(response whole) {
  run([whole = std::move(whole)](exchange_state& own) mutable { own.send(std::move(whole)); });
}

void exchange::start(response_head head) {
  run([head = std::move(head)](exchange_state& own) mutable { own.start(std::move(head)); });
}

template <class Piece>
future<void> exchange::write_piece(Piece piece) {
  if (state().home().in_loop()) {
    state_->write(std::move(piece));
    return state_->room();
  }
  return ask<void>([piece = std::move(piece)](exchange_state& own, promise<void> writer) mutable {
    own.write(std::move(piece));
    own.await_room(std::move(writer));
  });
}

future<void> exchange::write(chain piece) { return write_piece(std::move(piece)); }
future<void> exchange::write(source piece) { return write_piece(std::move(piece)); }

void exchange::finish(headers trailers) {
  run([trailers = std::move(trailers)](exchange_state& own) mutable { own.finish(std::move(trailers)); });
}

void exchange::finish_at_shutdown() {
  run([](exchange_state& own) { own.finish_at_shutdown(); });
}

void exchange::fail(const error& cause) {
  run([cause](exchange_state& own) { own.fail(cause); });
}

}  // namespace sluice::http
