#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::redis {

/// How many arguments a command takes, not counting its name.
struct arity {
  static constexpr arity exactly(std::size_t count) noexcept { return {count, count}; }
  static constexpr arity at_least(std::size_t count) noexcept { return {count, SIZE_MAX}; }
  static constexpr arity at_most(std::size_t count) noexcept { return {0, count}; }

  std::size_t least;
  std::size_t most;
};

}  // namespace sluice::redis
