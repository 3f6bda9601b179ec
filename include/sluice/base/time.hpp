#pragma once

#include <chrono>

namespace sluice {

using time_point = std::chrono::steady_clock::time_point;

/// Nanoseconds, from any `std::chrono` duration. One that is too long to hold, such as `hours::max()`,
/// becomes the longest there is and not a negative one.
class duration : public std::chrono::nanoseconds {
 public:
  constexpr duration() noexcept : std::chrono::nanoseconds(0) {}

  template <class Rep, class Period>
  constexpr duration(std::chrono::duration<Rep, Period> any) noexcept  // NOLINT(google-explicit-constructor)
      : std::chrono::nanoseconds(saturated(any)) {}

 private:
  template <class Rep, class Period>
  static constexpr std::chrono::nanoseconds saturated(std::chrono::duration<Rep, Period> any) noexcept {
    constexpr std::chrono::duration<double> longest(9e9);
    if (any >= longest) return max();
    if (any <= -longest) return min();
    return std::chrono::ceil<std::chrono::nanoseconds>(any);
  }
};

/// `start + delay`, without overflow. A negative delay counts as none.
constexpr time_point deadline_after(time_point start, duration delay) noexcept {
  if (delay.count() <= 0) return start;
  return delay >= time_point::max() - start ? time_point::max() : start + delay;
}

}  // namespace sluice
