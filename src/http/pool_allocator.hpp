#pragma once

#include <cstddef>

#include <sluice/buffer/pooled_memory.hpp>

namespace sluice::http::detail {

/// The loop's pool, for the standard containers and `allocate_shared`.
template <class T>
struct pool_allocator {
  using value_type = T;

  pool_allocator() noexcept = default;
  template <class Other>
  pool_allocator(const pool_allocator<Other>& /*other*/) noexcept {}  // NOLINT(google-explicit-constructor)

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_pooled(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_pooled(memory); }

  bool operator==(const pool_allocator&) const noexcept = default;
};

}  // namespace sluice::http::detail
