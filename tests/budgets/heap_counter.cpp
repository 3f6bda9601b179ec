// Counts by replacing the global `operator new`. A sanitizer's runtime has replaced it already, and Clang's
// for TSan allows no second replacement, so under a sanitizer this uses the allocator's hooks.

#include "budgets/heap_counter.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SLUICE_HAS_ALLOCATOR_HOOKS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SLUICE_HAS_ALLOCATOR_HOOKS
#endif
#endif

namespace {

constinit thread_local sluice::test::heap_use used;

void count_allocation(std::size_t size) noexcept {
  ++used.allocations;
  used.bytes += static_cast<std::int64_t>(size);
}

void count_release(std::size_t size) noexcept { used.bytes -= static_cast<std::int64_t>(size); }

}  // namespace

sluice::test::heap_use sluice::test::heap_use_of_this_thread() noexcept { return used; }

#ifdef SLUICE_HAS_ALLOCATOR_HOOKS

// GCC 12 has these in its runtimes, but not the header that declares them.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
int __sanitizer_get_ownership(const volatile void* memory);
std::size_t __sanitizer_get_allocated_size(const volatile void* memory);
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void*, std::size_t),
                                              void (*on_free)(const volatile void*));
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

[[maybe_unused]] static const int hooks_installed = __sanitizer_install_malloc_and_free_hooks(
    [](const volatile void* /*memory*/, std::size_t size) { count_allocation(size); },
    [](const volatile void* memory) {
      if (__sanitizer_get_ownership(memory) != 0) count_release(__sanitizer_get_allocated_size(memory));
    });

#else

// The standard library's array and nothrow forms call these.

void* operator new(std::size_t size, std::align_val_t alignment) {
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof memory);
  if (posix_memalign(&memory, boundary, size) != 0) throw std::bad_alloc();
  count_allocation(malloc_usable_size(memory));
  return memory;
}

void* operator new(std::size_t size) {
  return operator new(size, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* memory) noexcept {
  count_release(malloc_usable_size(memory));
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { operator delete(memory); }
void operator delete(void* memory, std::size_t /*size*/, std::align_val_t /*alignment*/) noexcept {
  operator delete(memory);
}

#endif
