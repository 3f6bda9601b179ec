#include "http2/origin_streams.hpp"

#include <sluice/loop/combinators.hpp>

namespace sluice::http2::detail {
namespace {

error ended_at_once() {
  return {std::errc::connection_reset, "HTTP/2", "the server has ended the connection before any request"};
}

}  // namespace

future<loan> origin_streams::acquire(demand wanted) {
  if (waiters_.empty() && current_ && current_->has_room()) return completed_future<loan>(current_->lend());
  if (waiters_.size() >= home_->max_waiters)
    std::erase_if(waiters_, [](const waiter& each) { return each.served.is_done(); });
  // The first may be waiting only for the connect.
  if (waiters_.size() >= home_->max_waiters + (current_ ? 0 : 1))
    return failed_future<loan>(error(errc::queue_full, "wait for a stream to " + name_));

  promise<loan> served(&home_->loop);
  served.mark_as_operation();
  const future<loan> turn = served.get_future();
  waiters_.push_back({.served = std::move(served),
                      .wanted = wanted,
                      .deadline = deadline_after(home_->loop.now(), home_->longest_wait)});
  if (!alarm_.is_pending()) expire();
  advance();
  return turn.then([self = shared_from_this(), wanted](loan given) {
    return given ? completed_future<loan>(std::move(given)) : self->acquire_alone(wanted);
  });
}

future<loan> origin_streams::ask_pool(demand wanted) const {
  return home_->pool->acquire(*http::url::parse(name_), home_->loop, wanted);
}

/// One origin can be several servers, so this connection may speak HTTP/2 after all.
future<loan> origin_streams::acquire_alone(demand wanted) {
  return ask_pool(wanted).then([self = shared_from_this(), wanted](loan given) {
    if (!given->claimed()) return completed_future<loan>(std::move(given));
    return self->adopt(std::move(given)) ? self->acquire(wanted) : failed_future<loan>(ended_at_once());
  });
}

void origin_streams::advance() {
  if (std::exchange(is_advancing_, true)) return;
  if (current_ && !current_->takes_streams()) std::exchange(current_, nullptr)->go_away();
  for (; !waiters_.empty(); waiters_.pop_front()) {
    promise<loan>& first = waiters_.front().served;
    if (first.is_done()) continue;
    if (!current_ || !current_->has_room()) break;
    first.set_from([this] { return current_->lend(); });
  }
  is_advancing_ = false;
  if (waiters_.empty()) return (void)alarm_.cancel();
  if (current_ || std::exchange(is_asking_, true)) return;
  const future<loan> answer = ask_pool(waiters_.front().wanted);
  answer.on_complete([self = shared_from_this(), answer](const result<loan>& outcome) {
    self->on_answer(outcome ? result<loan>(answer.get()) : std::unexpected(outcome.error()));
  });
}

void origin_streams::on_answer(result<loan> answer) {
  is_asking_ = false;
  if (answer && (*answer)->claimed()) {
    if (adopt(std::move(*answer))) return;
    answer = std::unexpected(ended_at_once());
  }
  for (waiter& each : std::exchange(waiters_, {})) {
    if (each.served.is_done()) continue;
    answer ? each.served.set_value(std::move(*answer)) : each.served.set_error(answer.error());
  }
  alarm_.cancel();
}

/// Returns false if the connection is of no use, so that such a server is not tried without end.
bool origin_streams::adopt(loan place) {
  auto* const found = place->claimed().pipeline().find<shared_connection>();
  if (found == nullptr || !found->takes_streams()) return false;
  found->adopt(std::move(place), home_->supplier_gone, [self = shared_from_this()] { self->advance(); });
  if (const auto older = std::exchange(current_, found->shared_from_this())) older->go_away();
  advance();
  return true;
}

void origin_streams::expire() {
  const time_point now = home_->loop.now();
  for (; !waiters_.empty() && waiters_.front().deadline <= now; waiters_.pop_front())
    waiters_.front().served.set_error(error(std::errc::timed_out, "wait for a stream to " + name_));
  if (waiters_.empty()) return;
  alarm_ = home_->loop.schedule(waiters_.front().deadline - now, [known = weak_from_this()] {
    if (const auto self = known.lock()) self->expire();
  });
}

}  // namespace sluice::http2::detail
