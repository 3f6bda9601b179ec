#pragma once

#include <string_view>

#include <sluice/base/time.hpp>

namespace sluice {
namespace detail {

/// Prints the rule and aborts the process.
[[noreturn]] void rule_broken(const char* rule) noexcept;

[[noreturn]] void throw_bad_timeout(std::string_view name, std::string_view doing);

}  // namespace detail

/// Prints the rule and aborts the process unless it holds, in every build. This is for misuse that would
/// corrupt memory if the program went on.
inline void require(bool holds, const char* rule) noexcept {
  if (!holds) [[unlikely]] {
    detail::rule_broken(rule);
  }
}

/// Returns `timeout`, or throws `std::errc::invalid_argument` unless it is above 0. Whoever sets a timeout to
/// 0 may mean "off", and must not get "at once".
inline duration checked_timeout(duration timeout, std::string_view name, std::string_view doing) {
  if (timeout <= duration()) detail::throw_bad_timeout(name, doing);
  return timeout;
}

}  // namespace sluice
