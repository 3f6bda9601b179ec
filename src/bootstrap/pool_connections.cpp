// The life of a bucket's connections: connecting, checking, idling and leaving.

#include <sluice/loop/combinators.hpp>

#include "bootstrap/pool_bucket.hpp"

namespace sluice::detail {

void pool_bucket::connect() {
  const auto made = std::make_shared<pooled_connection>();
  made->bucket = weak_from_this();
  made->list = &coming_;
  made->place = coming_.insert(coming_.end(), made);

  client_bootstrap bootstrap = recipe_->bootstrap.on(loop_);
  bootstrap.extend_pipeline([recipe = recipe_, key = key_, slot = std::weak_ptr(made)](pipeline& handlers) {
    const std::shared_ptr<pooled_connection> wanted = slot.lock();
    if (!wanted || !wanted->is_new) return handlers.channel().abort();
    wanted->connection = handlers.channel();
    wanted->session = recipe->hooks.make_session(handlers, key);
  });
  await(*made, [&] {
    const pool_hooks<any_session>& hooks = recipe_->hooks;
    return (hooks.connect ? hooks.connect(bootstrap, key_) : bootstrap.connect(key_))
        .then([self = shared_from_this(), made](const channel& connection) {
          self->on_connected(*made, connection);
          const auto& prepare = self->recipe_->hooks.prepare;
          return prepare ? prepare(connection, made->session) : completed_future<void>({});
        });
  });
}

void pool_bucket::on_connected(pooled_connection& made, const channel& connection) {
  if (connection != made.connection || &connection.loop() != &loop_) {
    throw error(std::errc::invalid_argument, doing(),
                "the hook connect must use the bootstrap that it is given");
  }
  made.connected_at = loop_.now();
  made.closes = connection.closed().subscribe([this, &made](const result<void>& outcome) {
    if (made.list == &coming_) return on_step_done(made, outcome);
    const auto self = shared_from_this();
    forget(made);
    advance();
  });
}

void pool_bucket::check(pooled_connection& doubted) {
  move(doubted, coming_);
  await(doubted, [&] {
    return with_timeout(recipe_->hooks.check(doubted.connection, doubted.session), options().check_timeout,
                        loop_);
  });
}

void pool_bucket::await(pooled_connection& coming, const std::function<future<void>()>& begin) {
  try {
    coming.step = begin();
  } catch (...) {
    coming.step = failed_future<void>(error::from_current_exception(doing()));
  }
  coming.step_ends =
      coming.step->subscribe([this, &coming](const result<void>& outcome) { on_step_done(coming, outcome); });
}

void pool_bucket::on_step_done(pooled_connection& coming, const result<void>& outcome) {
  const auto self = shared_from_this();
  if (outcome && coming.connection.is_open()) {
    coming.step_ends = {};
    coming.step.reset();
    make_idle(coming);
    // It goes to a waiter now, however soon it would need a check or be too old.
    if (!waiters_.empty()) lend(take(waiters_.begin()));
    return advance();
  }
  const error cause =
      outcome ? error(errc::closed, doing(), "the server closed it at once") : outcome.error();
  const bool was_new = coming.is_new;
  if (const channel connection = forget(coming)->connection) connection.abort();
  // Each failed connect costs a waiter, so a server that is down is not tried without end.
  if (was_new && waiters_.size() > coming_.size()) take(waiters_.begin()).state->fail(cause);
  advance();
}

void pool_bucket::take_back(pooled_connection& returned, bool is_reusable) {
  const std::shared_ptr<pool_bucket> self = returned.list != nullptr ? returned.bucket.lock() : nullptr;
  if (self && is_reusable && self->is_usable(returned)) {
    self->make_idle(returned);
  } else {
    if (self) self->forget(returned);
    is_reusable
        ? returned.connection.close()
        : returned.connection.fail(error(errc::aborted, "give a lease back", "it was in mid-exchange"));
  }
  if (self) self->advance();
}

void pool_bucket::make_idle(pooled_connection& ready) {
  ready.is_new = false;
  ready.idle_since = loop_.now();
  move(ready, idle_);
  if (!eviction_.is_pending()) eviction_ = loop_.schedule(options().idle_timeout, [this] { evict_idle(); });
}

bool pool_bucket::is_usable(const pooled_connection& idle) const {
  const duration max_age = options().max_age;
  return idle.connection.is_open() && (max_age.count() == 0 || loop_.now() - idle.connected_at < max_age);
}

bool pool_bucket::needs_check(const pooled_connection& idle) const {
  return recipe_->hooks.check && loop_.now() - idle.idle_since >= options().check_after;
}

void pool_bucket::evict_idle() {
  const auto self = shared_from_this();
  while (!idle_.empty()) {
    const time_point now = loop_.now();
    if (const time_point due = deadline_after(idle_.front()->idle_since, options().idle_timeout); now < due) {
      eviction_.cancel();
      eviction_ = loop_.schedule(due - now, [this] { evict_idle(); });
      break;
    }
    forget(*idle_.front())->connection.close();
  }
  advance();
}

void pool_bucket::move(pooled_connection& moved, connection_list& to) {
  to.splice(to.end(), *std::exchange(moved.list, &to), moved.place);
}

/// Frees its slot, and leaves its channel as it is.
std::shared_ptr<pooled_connection> pool_bucket::forget(pooled_connection& lost) {
  std::shared_ptr<pooled_connection> kept = std::move(*lost.place);
  std::exchange(lost.list, nullptr)->erase(lost.place);
  lost.is_new = false;
  lost.closes = {};
  lost.step_ends = {};
  if (const auto step = std::exchange(lost.step, std::nullopt)) step->abandon();
  return kept;
}

}  // namespace sluice::detail
