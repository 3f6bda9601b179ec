#pragma once

namespace sluice::detail {

/// Prints the rule and aborts the process.
[[noreturn]] void rule_broken(const char* rule) noexcept;

/// For misuse that would corrupt memory if the program went on. It is checked in every build.
inline void require(bool holds, const char* rule) noexcept {
  if (!holds) [[unlikely]] {
    rule_broken(rule);
  }
}

}  // namespace sluice::detail
