// A bucket's waiters, and which connection each of them gets.

#include "bootstrap/pool_bucket.hpp"

#include <algorithm>
#include <vector>

namespace sluice::detail {

pool_bucket::pool_bucket(loop_core& loop, std::shared_ptr<const pool_recipe> recipe, std::string key,
                         task_function on_unused)
    : loop_(loop), recipe_(std::move(recipe)), key_(std::move(key)), on_unused_(std::move(on_unused)) {
  loop_.residents().add(*this, shutdown_stage::draining_clients);
}

void pool_bucket::acquire(const pending_acquire& acquire) {
  if (waiters_.empty()) {
    const pooled_connection* const ready = best_idle();
    if (ready != nullptr && !needs_check(*ready)) return lend(acquire);
  }
  // The news of a cancel comes as a task.
  for (auto next = waiters_.begin(); is_full() && next != waiters_.end();) {
    if (const auto each = next++; each->acquire.state->is_done()) take(each);
  }
  if (is_full()) {
    return (void)acquire.state->fail(error(errc::queue_full, doing(),
                                           "all " + std::to_string(options().max_connections) +
                                               " are taken, and " + std::to_string(options().max_waiters) +
                                               " acquires are waiting"));
  }
  wait(acquire);
  advance();
}

/// A waiter for whom there is a connection, or room for one, does not count.
bool pool_bucket::is_full() const noexcept {
  const std::size_t available = options().max_connections - leased_.size();
  return waiters_.size() >= available && waiters_.size() - available >= options().max_waiters;
}

void pool_bucket::wait(const pending_acquire& acquire) {
  const time_point deadline = deadline_after(loop_.now(), options().acquire_timeout);
  if (!timeout_.is_pending())
    timeout_ = loop_.schedule(options().acquire_timeout, [this] { time_out_waiters(); });
  const auto added = waiters_.insert(waiters_.end(), {.acquire = acquire, .deadline = deadline});
  added->on_cancel =
      future_core::subscribe(counted(acquire.state), &loop_, [this, added] { withdraw(added); });
}

pending_acquire pool_bucket::take(waiter_list::iterator leaving) {
  pending_acquire acquire = std::move(leaving->acquire);
  waiters_.erase(leaving);
  return acquire;
}

/// A connect that nobody waits for any more gives up its slot.
void pool_bucket::withdraw(waiter_list::iterator leaving) {
  const auto self = shared_from_this();
  take(leaving);
  if (coming_.size() > waiters_.size() && coming_.back()->is_new) {
    if (const channel half_made = forget(*coming_.back())->connection) half_made.abort();
  }
  advance();
}

void pool_bucket::time_out_waiters() {
  const auto self = shared_from_this();
  const time_point now = loop_.now();
  const auto in_time =
      std::ranges::find_if(waiters_, [now](const waiter& each) { return each.deadline > now; });
  if (in_time != waiters_.end())
    timeout_ = loop_.schedule(in_time->deadline - now, [this] { time_out_waiters(); });

  const error cause(std::errc::timed_out, doing(),
                    "timed out with " + std::to_string(leased_.size()) + " leased and " +
                        std::to_string(coming_.size()) + " being made or checked");
  // Each failure leads to `withdraw`, as a cancel does.
  std::vector<pending_acquire> late;
  for (auto each = waiters_.begin(); each != in_time; ++each) late.push_back(each->acquire);
  for (const pending_acquire& each : late) each.state->fail(cause);
}

/// If the acquire was cancelled just now, the lease is dropped and comes straight back. The caller keeps the
/// bucket alive.
void pool_bucket::lend(const pending_acquire& to) {
  move(*idle_.back(), leased_);
  to.fulfil(*to.state, lease_core(leased_.back()));
}

/// The one that was used last, so that those which are not needed grow idle and go.
pooled_connection* pool_bucket::best_idle() {
  while (!idle_.empty() && !is_usable(*idle_.back())) forget(*idle_.back())->connection.close();
  return idle_.empty() ? nullptr : idle_.back().get();
}

void pool_bucket::advance() {
  if (std::exchange(is_advancing_, true)) return;
  const auto self = shared_from_this();
  while (take_step()) {
  }
  is_advancing_ = false;
  if (size() != 0 || !waiters_.empty() || !on_unused_) return;
  eviction_.cancel();
  timeout_.cancel();
  unlink();
  std::exchange(on_unused_, nullptr)();
}

bool pool_bucket::take_step() {
  pooled_connection* const ready = waiters_.empty() ? nullptr : best_idle();
  if (waiters_.empty()) return false;
  if (ready != nullptr && !needs_check(*ready)) {
    lend(take(waiters_.begin()));
    return true;
  }
  if (waiters_.size() <= coming_.size() || (ready == nullptr && size() == options().max_connections))
    return false;
  ready != nullptr ? check(*ready) : connect();
  return true;
}

void pool_bucket::close(errc why) {
  const auto self = shared_from_this();
  std::vector<pending_acquire> refused;
  while (!waiters_.empty()) refused.push_back(take(waiters_.begin()));
  while (!leased_.empty()) forget(*leased_.front());
  for (connection_list* unleased : {&coming_, &idle_}) {
    while (!unleased->empty()) {
      if (const channel connection = forget(*unleased->front())->connection) connection.close();
    }
  }
  advance();
  for (const auto& each : refused) each.state->fail(pool_refusal(why, key_));
}

}  // namespace sluice::detail
