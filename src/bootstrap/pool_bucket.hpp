#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include <sluice/bootstrap/detail/pool_core.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

class pool_bucket;

using connection_list = std::list<std::shared_ptr<pooled_connection>>;

struct pooled_connection {
  // A lease may read these on its own thread.
  channel connection;
  any_session session;

  // The rest is for the loop.
  std::weak_ptr<pool_bucket> bucket;
  connection_list* list = nullptr;  ///< Null once it is no longer the pool's.
  connection_list::iterator place;
  bool is_new = true;  ///< It is being made or prepared.
  time_point connected_at;
  time_point idle_since;
  std::optional<future<void>> step;  ///< Its connect, preparation or check.
  subscription step_ends;
  subscription closes;
};

/// What the buckets of a pool have in common.
struct pool_recipe {
  client_bootstrap bootstrap;
  pool_options options;
  pool_hooks<any_session> hooks;
};

inline std::string acquiring(std::string_view key) { return "acquire a connection to " + std::string(key); }

/// `why` is `errc::closed` or `errc::stopped`.
inline error pool_refusal(errc why, std::string_view key) {
  return {why, acquiring(key), why == errc::closed ? "the pool is closed" : ""};
}

/// The connections and waiters of one key on one loop, for that loop's thread.
///
/// Completing a waiter can run code that acquires or gives back, so every change is whole before that.
class pool_bucket final : public resident, public std::enable_shared_from_this<pool_bucket> {
 public:
  /// `on_unused` is called when nothing is left in it, and drops it.
  pool_bucket(loop_core& loop, std::shared_ptr<const pool_recipe> recipe, std::string key,
              task_function on_unused);
  virtual ~pool_bucket() = default;

  void acquire(const pending_acquire& acquire);
  void close(errc why);

  /// On the connection's loop. The bucket may be gone.
  static void take_back(pooled_connection& returned, bool is_reusable);

  void drain() override { close(errc::stopped); }
  void evict() override {}

 private:
  struct waiter {
    pending_acquire acquire;
    time_point deadline;
    subscription on_cancel = {};
  };
  using waiter_list = std::list<waiter, pooled_allocator<waiter>>;

  // In pool_bucket.cpp: who gets what.
  std::size_t size() const noexcept { return coming_.size() + idle_.size() + leased_.size(); }
  bool is_full() const noexcept;
  void wait(const pending_acquire& acquire);
  pending_acquire take(waiter_list::iterator leaving);
  void withdraw(waiter_list::iterator leaving);
  void time_out_waiters();
  void lend(const pending_acquire& to);
  pooled_connection* best_idle();
  void advance();
  bool take_step();

  // In pool_connections.cpp: a connection's life.
  void connect();
  void on_connected(pooled_connection& made, const channel& connection);
  void check(pooled_connection& doubted);
  void await(pooled_connection& coming, const std::function<future<void>()>& begin);
  void on_step_done(pooled_connection& coming, const result<void>& outcome);
  void make_idle(pooled_connection& ready);
  bool is_usable(const pooled_connection& idle) const;
  bool needs_check(const pooled_connection& idle) const;
  void evict_idle();
  void move(pooled_connection& moved, connection_list& to);
  std::shared_ptr<pooled_connection> forget(pooled_connection& lost);

  const pool_options& options() const noexcept { return recipe_->options; }
  std::string doing() const { return acquiring(key_); }

  loop_core& loop_;
  const std::shared_ptr<const pool_recipe> recipe_;
  const std::string key_;
  task_function on_unused_;

  waiter_list waiters_;
  connection_list coming_;  // Being made, prepared or checked.
  connection_list idle_;    // The one that came back last is last.
  connection_list leased_;
  timer eviction_;
  timer timeout_;  // One serves all waiters, whose deadlines are in order.
  bool is_advancing_ = false;
};

}  // namespace sluice::detail
