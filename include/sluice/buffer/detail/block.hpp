#pragma once

// Internal: the counted memory beneath `buffer`, `bytes` and `chain`. Only the paths that every message takes
// are here; the rest is in the library.

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>

#include <sluice/base/detail/counted.hpp>
#include <sluice/buffer/detail/spare_string.hpp>

namespace sluice::detail {

struct block;

/// Pooled blocks come in every power of two between these.
inline constexpr std::size_t smallest_block = 128;
inline constexpr std::size_t largest_pooled_block = std::size_t{32} << 20;

constexpr unsigned size_class_of(std::size_t size) noexcept {
  if (size <= smallest_block) [[likely]] {
    return 0;
  }
  return static_cast<unsigned>(std::bit_width((size - 1) / smallest_block));
}

/// A pool's free blocks, by size class.
struct free_lists {
  std::array<block*, size_class_of(largest_pooled_block) + 1> heads{};
};

/// What a loop reuses.
struct loop_memory : free_lists {
  spare_string text;
};

/// Lists that stay empty and own no block, for the threads that are not loops.
extern constinit free_lists no_pool;

[[gnu::tls_model("initial-exec")]] extern constinit thread_local free_lists* this_thread_pool;

/// Null on a thread that is not a loop.
inline spare_string* this_thread_string() noexcept {
  free_lists* const pool = this_thread_pool;
  return pool != &no_pool ? &static_cast<loop_memory*>(pool)->text : nullptr;
}

std::string make_string_afresh(std::string_view text);

[[gnu::always_inline]] inline std::string make_string(std::string_view text) {
  spare_string* const spare = this_thread_string();
  if (spare != nullptr && spare->suits(text.size())) return std::move(spare->fill(text));
  return make_string_afresh(text);
}

[[gnu::always_inline]] inline void keep_memory_of(std::string&& used) noexcept {
  if (spare_string* spare = this_thread_string()) spare->keep(std::move(used));
  used.clear();  // NOLINT(bugprone-use-after-move): it was not moved if its memory was not wanted.
}

/// A header with its bytes right behind it.
///
/// References are counted in two places. The owning loop uses `local`, with no atomic write. Other threads
/// use `remote` and queue the block for the owner, who adds the two up. A block with no owner uses only
/// `remote`.
struct block {
  /// Bytes ahead of `data()`, so that a framer can put its header before a message without moving it.
  static constexpr std::size_t headroom = 16;

  free_lists* owner = nullptr;
  std::int64_t local = 1;
  std::atomic<std::int64_t> remote = 0;
  block* next = nullptr;
  std::size_t capacity = 0;
  unsigned size_class = 0;
  enum class content : std::uint8_t { own_bytes, release_callback, string } holds = content::own_bytes;

  char* data() noexcept { return reinterpret_cast<char*>(this + 1) + headroom; }
  char* limit() noexcept { return data() + capacity; }

  /// How much memory a reference to this block keeps alive.
  std::size_t footprint() noexcept {
    if (holds != content::string) return capacity;
    return std::launder(reinterpret_cast<std::string*>(data()))->capacity();
  }
};

block* allocate_block(std::size_t size);
block* new_unowned_block(std::size_t capacity);
void count_remotely(block& target, std::int64_t change) noexcept;
void recycle_slowly(block& target) noexcept;
bool is_unique_slowly(const block& target) noexcept;

inline void retain(block& target) noexcept {
  if (target.owner == this_thread_pool) [[likely]] {
    ++target.local;
  } else {
    count_remotely(target, +1);
  }
}

[[gnu::always_inline]] inline void release(block& target) noexcept {
  free_lists* const pool = this_thread_pool;
  if (target.owner != pool) [[unlikely]] {
    count_remotely(target, -1);
  } else if (--target.local == 0) {
    if (target.remote.load(std::memory_order_acquire) != 0) [[unlikely]] {
      recycle_slowly(target);
    } else {
      target.next = std::exchange(pool->heads[target.size_class], &target);
    }
  }
}

/// Whether the caller holds the only reference, and so may write anywhere in the block.
[[gnu::always_inline]] inline bool is_unique(const block& target) noexcept {
  if (target.owner == this_thread_pool && target.remote.load(std::memory_order_acquire) == 0) [[likely]] {
    return target.local == 1;
  }
  return is_unique_slowly(target);
}

/// A block of at least `size` bytes.
[[gnu::always_inline]] inline counted<block> take_block(std::size_t size) {
  if (size <= largest_pooled_block) [[likely]] {
    block*& head = this_thread_pool->heads[size_class_of(size)];
    if (block* taken = head) [[likely]] {
      head = taken->next;
      taken->local = 1;
      return counted<block>::adopt(taken);
    }
  }
  return counted<block>::adopt(allocate_block(size));
}

/// A block that stands for `size` bytes of the user's, and calls `on_release` at its end.
counted<block> wrap_block(std::size_t size, std::move_only_function<void()> on_release);

/// A pooled block that keeps `text` alive at its `data()`.
counted<block> wrap_block(std::string&& text);

}  // namespace sluice::detail
