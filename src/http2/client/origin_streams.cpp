#include "http2/client/origin_streams.hpp"

#include <algorithm>

#include <sluice/loop/combinators.hpp>

namespace sluice::http2::detail {

/// Its waiters keep it alive, so nobody wants that connect any more.
origin_streams::~origin_streams() {
  answer_comes_ = {};
  if (asked_) asked_->cancel();
  alarm_.cancel();
  home_->by_name.erase(name_);
}

future<loan> origin_streams::acquire(demand wanted) {
  if (waiters_.empty() && current_ && current_->has_room()) return completed_future<loan>(current_->lend());
  if (!current_ && home_->unshared.contains(name_)) return acquire_alone(wanted);
  if (wanted == demand::any && is_full()) {
    return failed_future<loan>(error(errc::queue_full, "wait for a stream to " + name_,
                                     std::to_string(waiters_.size()) + " requests are waiting"));
  }
  return wait(wanted).then([self = shared_from_this(), wanted](loan given) {
    return given ? completed_future<loan>(std::move(given)) : self->acquire_alone(wanted);
  });
}

bool origin_streams::is_full() {
  const std::size_t spare = !current_ || current_->awaits_word() ? home_->bounds.most_at_once : 0;
  const auto has_too_many = [&] {
    return waiters_.size() >= spare && waiters_.size() - spare >= home_->bounds.max_waiters;
  };
  if (has_too_many()) std::erase_if(waiters_, [](const waiter& each) { return each.served.is_done(); });
  return has_too_many();
}

future<loan> origin_streams::wait(demand wanted) {
  promise<loan> served(&home_->loop);
  served.mark_as_operation();
  future<loan> turn = served.get_future();
  // A retry goes first, or it could meet the end of one connection after the other.
  const auto place =
      wanted == demand::fresh ? std::ranges::find(waiters_, demand::any, &waiter::wanted) : waiters_.end();
  waiters_.insert(place, {.served = std::move(served),
                          .wanted = wanted,
                          .deadline = deadline_after(home_->loop.now(), home_->bounds.longest_wait)});
  if (!alarm_.is_pending()) expire();
  advance();
  return turn;
}

/// One origin can be several servers, so this connection may speak HTTP/2 after all.
future<loan> origin_streams::acquire_alone(demand wanted) {
  return home_->pool->acquire(destination_, home_->loop, wanted)
      .then_at_once([self = shared_from_this(), wanted](loan given) {
        return self->adopt(given) ? self->acquire(wanted) : completed_future<loan>(std::move(given));
      });
}

/// A connection calls this, also from inside the calls that this makes.
void origin_streams::advance() {
  if (current_ && !current_->takes_streams()) std::exchange(current_, nullptr)->go_away();
  while (!waiters_.empty()) {
    if (waiters_.front().served.is_done()) {
      waiters_.pop_front();
    } else if (current_ && current_->has_room()) {
      take_first().set_from([this] { return current_->lend(); });
    } else {
      return current_ || asked_ ? void() : ask_pool();
    }
  }
}

promise<loan> origin_streams::take_first() {
  promise<loan> served = std::move(waiters_.front().served);
  waiters_.pop_front();
  return served;
}

void origin_streams::ask_pool() {
  for (waiter& each : waiters_) each.shares_ask = true;
  const future<loan> answer = home_->pool->acquire(destination_, home_->loop, waiters_.front().wanted);
  asked_ = answer;
  answer_comes_ = answer.subscribe([this, answer](const result<loan>& /*outcome*/) { on_answer(answer); });
}

void origin_streams::on_answer(const future<loan>& answer) {
  const auto self = shared_from_this();
  asked_.reset();
  std::erase_if(waiters_, [](const waiter& each) { return each.served.is_done(); });
  if (!answer.wait()) {
    for (waiter& each : waiters_) {
      if (each.shares_ask) each.served.set_error(answer.wait().error());
    }
  } else if (loan given = answer.get(); !adopt(given)) {
    const bool is_unshared = !given->claimed();
    if (!waiters_.empty()) take_first().set_value(std::move(given));
    while (is_unshared && !waiters_.empty()) take_first().set_value(nullptr);
  }
  advance();
}

/// Otherwise the connection is for one request. One that is of no use is closed, which costs that request a
/// retry, so that such a server is not tried without end.
bool origin_streams::adopt(loan& place) {
  const channel claimed = place->claimed();
  if (!claimed) {
    constexpr std::size_t most_remembered = 1024;
    if (home_->unshared.size() > most_remembered) home_->unshared.clear();
    home_->unshared.insert(name_);
    return false;
  }
  home_->unshared.erase(name_);
  auto* const found = claimed.pipeline().find<shared_connection>();
  if (found == nullptr || !found->takes_streams()) {
    claimed.close();
    return false;
  }
  if (const auto older = std::exchange(current_, found->shared_from_this())) older->go_away();
  found->adopt(std::move(place), home_->supplier_gone, [self = shared_from_this()] { self->advance(); });
  return true;
}

void origin_streams::expire() {
  const time_point now = home_->loop.now();
  for (waiter& each : waiters_) {
    if (each.deadline <= now)
      each.served.set_error(error(std::errc::timed_out, "wait for a stream to " + name_));
  }
  std::erase_if(waiters_, [](const waiter& each) { return each.served.is_done(); });
  if (waiters_.empty()) return;
  const time_point next = std::ranges::min_element(waiters_, {}, &waiter::deadline)->deadline;
  alarm_ = home_->loop.schedule(next - now, [known = weak_from_this()] {
    if (const auto self = known.lock()) self->expire();
  });
}

}  // namespace sluice::http2::detail
