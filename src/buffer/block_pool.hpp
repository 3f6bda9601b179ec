#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>

#include <sluice/buffer/detail/block.hpp>

namespace sluice::detail {

/// One loop's blocks. It outlives its loop until the last block in use is dropped.
class block_pool final : public loop_memory {
 public:
  struct closer {
    void operator()(block_pool* pool) const noexcept { pool->close(); }
  };
  using owner = std::unique_ptr<block_pool, closer>;

  /// `wake_owner` is called, on another thread, when there is something to trim and nobody is trimming.
  static owner make(std::move_only_function<void()> wake_owner);

  /// Makes `pool`, or with null no pool, the one that this thread takes blocks from.
  static void make_current(block_pool* pool) noexcept;

  // For the owning thread.

  block* allocate(unsigned size_class);
  void recycle(block& unused) noexcept;

  /// If this returns true, the owner must call `trim` at intervals, and is not woken in the meantime.
  bool start_trimming() noexcept;

  /// Frees the blocks that nobody has used since the last call. Returns whether to call again.
  bool trim() noexcept;

  /// The bytes of every block that this pool has from the system, in use or not.
  std::size_t held_bytes() const noexcept { return held_bytes_; }

  /// For any thread: asks the owner to add up the block's two counts.
  void queue_for_owner(block& touched) noexcept;

 private:
  explicit block_pool(std::move_only_function<void()> wake_owner) : wake_owner_(std::move(wake_owner)) {}

  bool needs_trimming() const noexcept;
  free_lists& recent() noexcept;
  void close() noexcept;
  void settle_queued() noexcept;
  std::size_t free_all(free_lists& lists) noexcept;
  void free(block& unused) noexcept;

  free_lists aging_;  // Unused since the last trim. The inherited lists are the recently used ones.
  free_lists
      poisoned_;  // Under AddressSanitizer these stand in for those, so that `allocate` sees every take.
  std::size_t held_bytes_ = 0;

  // Other threads write what follows, so it keeps off the cache lines that every message touches.
  alignas(64) std::mutex mutex_;
  std::atomic<block*> queued_ = nullptr;  // Written under the mutex; the owner peeks without it.
  std::move_only_function<void()> wake_owner_;
  bool trimming_ = false;
  bool closed_ = false;
};

}  // namespace sluice::detail
