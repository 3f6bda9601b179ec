#pragma once

#include <array>
#include <stdexcept>
#include <string_view>

namespace sluice::test {

/// One kind of exception, and the text by which errors and the log know it.
struct thrower {
  void (*raise)();
  std::string_view text;
};

inline constexpr std::array throwers{
    thrower{.raise = [] { throw std::runtime_error("oops"); }, .text = "oops"},
    thrower{.raise = [] { throw 42; }, .text = "an exception of unknown type"}};

}  // namespace sluice::test
