#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::test {

struct heap_use {
  std::size_t allocations = 0;

  /// Allocated minus freed.
  std::int64_t bytes = 0;
};

/// What the calling thread has done with the heap so far.
heap_use heap_use_of_this_thread() noexcept;

}  // namespace sluice::test
