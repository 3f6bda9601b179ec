#pragma once

#include <cstddef>
#include <cstdint>

#include <sluice/channel/context.hpp>

namespace sluice::compression {

/// For a handler that decompresses. One read can expand a thousand times or more, so this gives the loop's
/// other channels a turn after each MiB of output.
class turn_budget {
 public:
  /// Counts a piece of output.
  void spend(std::size_t size) noexcept { spent_ += static_cast<std::uint32_t>(size); }

  /// Call it between pieces, and then go on only if `ctx.may_deliver()`.
  void yield_if_spent(context& ctx) {
    constexpr std::size_t most_in_a_turn = std::size_t{1} << 20;
    if (spent_ < most_in_a_turn || !ctx.may_deliver()) return;
    spent_ = 0;
    ctx.yield();
  }

 private:
  std::uint32_t spent_ = 0;
};

}  // namespace sluice::compression
