#pragma once

// The part of a pool that does not depend on its sessions' type.

#include <memory>
#include <string_view>
#include <vector>

#include <sluice/bootstrap/detail/lease_core.hpp>
#include <sluice/bootstrap/pool_options.hpp>

namespace sluice::detail {

class pool_shard;

using any_session = std::shared_ptr<void>;

/// The future of a lease, which the pool must complete.
struct pending_acquire {
  counted<future_core> state;
  void (*fulfil)(future_core& state, lease_core leased);
};

/// For any thread. Dropping it closes it.
class pool_core {
 public:
  /// Throws if an option is invalid.
  pool_core(const client_bootstrap& bootstrap, const pool_options& options, pool_hooks<any_session> hooks);
  pool_core(const pool_core&) = delete;
  pool_core& operator=(const pool_core&) = delete;
  ~pool_core() { close(); }

  /// The loop that serves the calling thread for `key`.
  event_loop& home_of(std::string_view key) const noexcept;

  void acquire(event_loop& home, std::string_view key, const pending_acquire& waiter) const;
  void close() const;

 private:
  pool_shard* shard_on(const executor* loop) const noexcept;

  std::vector<std::shared_ptr<pool_shard>> shards_;
  std::size_t first_home_;
  bool is_per_loop_;
};

}  // namespace sluice::detail
