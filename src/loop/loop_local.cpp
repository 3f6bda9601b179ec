#include <sluice/loop/loop_local.hpp>

#include <sluice/base/require.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

std::size_t new_local_slot() noexcept {
  static constinit std::atomic<std::size_t> next = 0;
  return next.fetch_add(1, std::memory_order_relaxed);
}

void* local_value(std::size_t slot) noexcept {
  loop_core* const loop = loop_core::running();
  require(loop != nullptr, "a loop_local can be used only on a loop's thread");
  return slot < loop->locals().size() ? loop->locals()[slot].get() : nullptr;
}

void set_local_value(std::size_t slot, std::shared_ptr<void> value) {
  auto& values = loop_core::running()->locals();
  if (slot >= values.size()) values.resize(slot + 1);
  values[slot] = std::move(value);
}

}  // namespace sluice::detail
