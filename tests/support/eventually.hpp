#pragma once

#include <chrono>
#include <thread>

namespace sluice::test {

/// Long enough for the slowest machine. Only a test that fails waits this long.
inline constexpr std::chrono::seconds patience(30);

/// Waits until `holds()`, which another thread brings about. Returns false if patience runs out.
template <class Condition>
[[nodiscard]] bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace sluice::test
