#include <sluice/bootstrap/detail/pool_core.hpp>

#include <atomic>
#include <map>

#include <sluice/base/require.hpp>

#include "bootstrap/pool_bucket.hpp"

namespace sluice::detail {

/// What one loop has of a pool. Only that loop touches the buckets, so they need no lock.
class pool_shard : public std::enable_shared_from_this<pool_shard> {
 public:
  pool_shard(loop_core& loop, std::shared_ptr<const pool_recipe> recipe)
      : loop_(loop), recipe_(std::move(recipe)) {}

  loop_core& loop() const noexcept { return *loop_; }

  void acquire(std::string_view key, const pending_acquire& waiter) {
    if (loop_->is_current()) return serve(key, waiter);
    const bool is_posted = loop_->post(
        [self = shared_from_this(), key = std::string(key), waiter] { self->serve(key, waiter); });
    if (!is_posted) waiter.state->fail(pool_refusal(errc::stopped, key));
  }

  void close() {
    // Either `serve` sees this flag, or the next line sees that it has run. A loop that the pool has never
    // used is not started for this.
    if (is_closed_.exchange(true) || !was_used_) return;
    loop_->post([self = shared_from_this()] {
      for (const auto& [key, bucket] : std::exchange(self->buckets_, {})) bucket->close(errc::closed);
    });
  }

 private:
  void serve(std::string_view key, const pending_acquire& waiter) {
    if (!was_used_.load(std::memory_order_relaxed)) was_used_ = true;
    if (waiter.state->is_done()) return;
    if (is_closed_) return (void)waiter.state->fail(pool_refusal(errc::closed, key));
    if (loop_->stage() >= shutdown_stage::draining_clients)
      return (void)waiter.state->fail(pool_refusal(errc::stopped, key));
    bucket_for(key)->acquire(waiter);
  }

  std::shared_ptr<pool_bucket> bucket_for(std::string_view key) {
    if (const auto known = buckets_.find(key); known != buckets_.end()) return known->second;
    const std::string name(key);
    return buckets_[name] = std::make_shared<pool_bucket>(
               *loop_, recipe_, name, [self = shared_from_this(), name] { self->buckets_.erase(name); });
  }

  const counted<loop_core> loop_;
  const std::shared_ptr<const pool_recipe> recipe_;
  std::map<std::string, std::shared_ptr<pool_bucket>, std::less<>> buckets_;
  std::atomic<bool> was_used_ = false;
  std::atomic<bool> is_closed_ = false;
};

pool_core::pool_core(const client_bootstrap& bootstrap, const pool_options& options,
                     pool_hooks<any_session> hooks)
    : first_home_(bootstrap.loops().next().index()), is_per_loop_(options.per_loop) {
  if (options.max_connections == 0) {
    throw error(std::errc::invalid_argument, "make a pool", "max_connections must not be 0");
  }
  checked_timeout(options.acquire_timeout, "acquire_timeout", "make a pool");
  checked_timeout(options.check_timeout, "check_timeout", "make a pool");
  const auto recipe = std::make_shared<const pool_recipe>(bootstrap, options, std::move(hooks));
  const auto add_shard = [&](executor& loop) {
    shards_.push_back(std::make_shared<pool_shard>(loop_core::of(loop), recipe));
  };
  if (const auto* const loops = dynamic_cast<const executor_group*>(&bootstrap.loops())) {
    for (executor& loop : *loops) add_shard(loop);
  } else {
    add_shard(bootstrap.loops().next());
  }
}

pool_shard* pool_core::shard_on(const executor* loop) const noexcept {
  if (loop == nullptr) return nullptr;
  pool_shard& shard = *shards_[loop->index() < shards_.size() ? loop->index() : 0];
  return &shard.loop() == loop ? &shard : nullptr;
}

event_loop& pool_core::home_of(std::string_view key) const noexcept {
  if (shards_.size() == 1) return shards_.front()->loop();
  if (const pool_shard* const own = is_per_loop_ ? shard_on(executor::current()) : nullptr)
    return own->loop();
  return shards_[(first_home_ + std::hash<std::string_view>()(key)) % shards_.size()]->loop();
}

void pool_core::acquire(event_loop& home, std::string_view key, const pending_acquire& waiter) const {
  shard_on(&home)->acquire(key, waiter);
}

void pool_core::close() const {
  for (const auto& shard : shards_) shard->close();
}

}  // namespace sluice::detail
