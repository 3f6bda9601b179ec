#pragma once

#include <concepts>
#include <iosfwd>
#include <string>

#include <sluice/base/error.hpp>

namespace sluice {

/// Prints what has a `to_string`, such as an address, a channel, a pipeline or bytes.
template <class Traits, class Printed>
  requires requires(const Printed& any) {
    { any.to_string() } -> std::same_as<std::string>;
  }
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const Printed& printed) {
  return stream << printed.to_string();
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream, const error& failure) {
  return stream << failure.message();
}

}  // namespace sluice
