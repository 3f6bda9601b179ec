#pragma once

// Internal: shared objects that come and go with each call, in the loop's pool.

#include <cstddef>
#include <memory>
#include <utility>

#include <sluice/buffer/pooled_memory.hpp>

namespace sluice::detail {

template <class T>
struct pool_allocator {
  using value_type = T;

  pool_allocator() noexcept = default;
  template <class Other>
  explicit pool_allocator(const pool_allocator<Other>& /*other*/) noexcept {}

  T* allocate(std::size_t count) {
    static_assert(alignof(T) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__);
    return static_cast<T*>(allocate_pooled(count * sizeof(T)));
  }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_pooled(memory); }

  bool operator==(const pool_allocator&) const = default;
};

/// As `std::make_shared`.
template <class T, class... Arguments>
std::shared_ptr<T> make_pooled_shared(Arguments&&... arguments) {
  return std::allocate_shared<T>(pool_allocator<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace sluice::detail
