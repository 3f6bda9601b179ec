#include "buffer/block_pool.hpp"

#include <malloc.h>

#include <algorithm>
#include <limits>
#include <new>

#include "base/guarded.hpp"

// Weak, so that a program built with AddressSanitizer sees pooled memory even if this library was not.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __asan_poison_memory_region(const volatile void*, std::size_t);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void*, std::size_t);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sluice::detail {
namespace {

// `block::remote` holds a signed count above two flags. Either flag keeps the block off the inline
// paths. The second is for blocks that wrap a string, and for all under AddressSanitizer.
constexpr std::int64_t queued_flag = 1;
constexpr std::int64_t slow_flag = 2;
constexpr std::int64_t one_reference = 4;

/// Asking malloc to return pages walks the whole heap, so it is worth it only after a real burst.
constexpr std::size_t burst_bytes = std::size_t{1} << 20;

using release_callback = std::move_only_function<void()>;

bool sanitizer_is_present() { return __asan_poison_memory_region != nullptr; }

block* new_block(std::size_t capacity) {
  constexpr std::size_t overhead = sizeof(block) + block::headroom;
  if (capacity > std::numeric_limits<std::ptrdiff_t>::max() - overhead) throw std::bad_alloc();
  return new (operator new(overhead + capacity)) block{.capacity = capacity};
}

template <class T>
T* held_in(block& wrapper) noexcept {
  return std::launder(reinterpret_cast<T*>(wrapper.data()));
}

void drop_wrapped(block& unused) noexcept {
  const block::content held = std::exchange(unused.holds, block::content::own_bytes);
  if (held == block::content::string) {
    std::destroy_at(held_in<std::string>(unused));
  } else if (held == block::content::release_callback) {
    if (release_callback& on_release = *held_in<release_callback>(unused))
      run_guarded("a release callback", on_release);
    std::destroy_at(held_in<release_callback>(unused));
  }
}

void delete_block(block& unused) noexcept {
  drop_wrapped(unused);
  operator delete(&unused);
}

/// Moves the remote count into the local one. Returns whether that leaves no reference.
bool settle(block& touched) noexcept {
  const std::int64_t remote = touched.remote.fetch_and(slow_flag, std::memory_order_acq_rel);
  touched.local += (remote & ~(queued_flag | slow_flag)) / one_reference;
  return touched.local == 0;
}

bool has_blocks(const free_lists& lists) {
  return std::ranges::any_of(lists.heads, [](const block* head) { return head != nullptr; });
}

}  // namespace

constinit free_lists no_pool;
constinit thread_local free_lists* this_thread_pool = &no_pool;

block* new_unowned_block(std::size_t capacity) {
  block* made = new_block(capacity);
  made->remote.store(one_reference, std::memory_order_relaxed);
  return made;
}

block* allocate_block(std::size_t size) {
  if (this_thread_pool == &no_pool || size > largest_pooled_block) {
    return new_unowned_block(std::max(size, smallest_block));
  }
  return static_cast<block_pool*>(this_thread_pool)->allocate(size_class_of(size));
}

counted<block> wrap_block(std::size_t size, release_callback on_release) {
  block* made = new_unowned_block(sizeof on_release);
  new (made->data()) release_callback(std::move(on_release));
  made->holds = block::content::release_callback;
  made->capacity = size;
  return counted<block>::adopt(made);
}

counted<block> wrap_block(std::string&& text) {
  counted<block> made = take_block(sizeof(std::string));
  new (made->data()) std::string(std::move(text));
  made->holds = block::content::string;
  if (made->owner != nullptr) made->remote.store(slow_flag, std::memory_order_relaxed);
  return made;
}

void count_remotely(block& target, std::int64_t change) noexcept {
  change *= one_reference;
  if (target.owner == nullptr) {
    if (target.remote.fetch_add(change, std::memory_order_acq_rel) == -change) delete_block(target);
    return;
  }
  // The count and the flag change in one step, because the flag is what keeps the block alive for the queue.
  std::int64_t before = target.remote.load(std::memory_order_relaxed);
  while (!target.remote.compare_exchange_weak(before, (before + change) | queued_flag,
                                              std::memory_order_acq_rel)) {
  }
  if ((before & queued_flag) == 0) static_cast<block_pool*>(target.owner)->queue_for_owner(target);
}

void recycle_slowly(block& target) noexcept {
  if ((target.remote.load(std::memory_order_acquire) & queued_flag) != 0) return;
  static_cast<block_pool*>(target.owner)->recycle(target);
}

bool is_unique_slowly(const block& target) noexcept {
  const std::int64_t remote = target.remote.load(std::memory_order_acquire);
  if (target.holds != block::content::own_bytes) return false;
  if (target.owner == nullptr) return remote == one_reference;
  return target.owner == this_thread_pool && remote == slow_flag && target.local == 1;
}

block_pool::owner block_pool::make(std::move_only_function<void()> wake_owner) {
  return owner(new block_pool(std::move(wake_owner)));
}

void block_pool::make_current(block_pool* pool) noexcept {
  this_thread_pool = pool != nullptr ? pool : &no_pool;
}

free_lists& block_pool::recent() noexcept { return sanitizer_is_present() ? poisoned_ : *this; }

block* block_pool::allocate(unsigned size_class) {
  settle_queued();
  block*& head = (recent().heads[size_class] != nullptr ? recent() : aging_).heads[size_class];
  if (block* reused = head) {
    head = reused->next;
    reused->local = 1;
    if (sanitizer_is_present()) __asan_unpoison_memory_region(reused + 1, block::headroom + reused->capacity);
    return reused;
  }
  block* made = new_block(smallest_block << size_class);
  made->owner = this;
  made->size_class = size_class;
  if (sanitizer_is_present()) made->remote.store(slow_flag, std::memory_order_relaxed);
  held_bytes_ += made->capacity;
  return made;
}

void block_pool::recycle(block& unused) noexcept {
  drop_wrapped(unused);
  if (!sanitizer_is_present()) unused.remote.store(0, std::memory_order_relaxed);
  if (sanitizer_is_present()) __asan_poison_memory_region(&unused + 1, block::headroom + unused.capacity);
  unused.next = std::exchange(recent().heads[unused.size_class], &unused);
}

bool block_pool::needs_trimming() const noexcept {
  return queued_.load(std::memory_order_relaxed) != nullptr || has_blocks(*this) || has_blocks(poisoned_) ||
         has_blocks(aging_);
}

bool block_pool::start_trimming() noexcept {
  if (!needs_trimming()) return false;
  const std::scoped_lock lock(mutex_);
  return trimming_ = true;
}

bool block_pool::trim() noexcept {
  if (free_all(aging_) >= burst_bytes) malloc_trim(0);
  settle_queued();
  aging_.heads = std::exchange(recent().heads, {});
  const std::scoped_lock lock(mutex_);
  return trimming_ = needs_trimming();
}

void block_pool::queue_for_owner(block& touched) noexcept {
  std::unique_lock lock(mutex_);
  if (!closed_) {
    touched.next = queued_.exchange(&touched, std::memory_order_relaxed);
    if (touched.next == nullptr && !trimming_) wake_owner_();
    return;
  }
  // The owner has ended, so whoever holds the mutex acts for it.
  if (settle(touched)) free(touched);
  if (held_bytes_ != 0) return;
  lock.unlock();
  delete this;
}

void block_pool::close() noexcept {
  if (this_thread_pool == this) make_current(nullptr);
  std::unique_lock lock(mutex_);
  closed_ = true;
  for (block* next = queued_.exchange(nullptr, std::memory_order_relaxed); next != nullptr;) {
    block& touched = *std::exchange(next, next->next);
    if (settle(touched)) free(touched);
  }
  free_all(recent());
  free_all(aging_);
  if (held_bytes_ != 0) return;
  lock.unlock();
  delete this;
}

void block_pool::settle_queued() noexcept {
  if (queued_.load(std::memory_order_relaxed) == nullptr) return;
  std::unique_lock lock(mutex_);
  block* next = queued_.exchange(nullptr, std::memory_order_relaxed);
  lock.unlock();
  while (next != nullptr) {
    block& touched = *std::exchange(next, next->next);
    if (settle(touched)) recycle(touched);
  }
}

std::size_t block_pool::free_all(free_lists& lists) noexcept {
  const std::size_t held_before = held_bytes_;
  for (block*& head : lists.heads) {
    while (head != nullptr) free(*std::exchange(head, head->next));
  }
  return held_before - held_bytes_;
}

void block_pool::free(block& unused) noexcept {
  held_bytes_ -= unused.capacity;
  delete_block(unused);
}

}  // namespace sluice::detail
