#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <random>

#include <sluice/base/time.hpp>

namespace sluice::detail {

/// The standard's distributions differ between libraries, and a seed must mean the same everywhere.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    const std::uint64_t choices = most - least + 1;
    return choices == 0 ? engine_() : least + (engine_() % choices);
  }

  bool chance(double probability) {
    return probability > 0 && static_cast<double>(engine_() >> 11) < probability * 0x1p53;
  }

  /// From 0 to `most`, with each number of binary digits as likely.
  std::uint64_t any_magnitude(std::uint64_t most) {
    const std::uint64_t digits = between(0, static_cast<std::uint64_t>(std::bit_width(most)));
    if (digits == 0) return 0;
    const std::uint64_t least = std::uint64_t{1} << (digits - 1);
    return between(least, std::min(most, least + (least - 1)));
  }

  /// The same, in microseconds.
  duration up_to(duration most) {
    const auto steps = std::max(std::chrono::floor<std::chrono::microseconds>(most).count(), std::int64_t{0});
    return std::chrono::microseconds(any_magnitude(static_cast<std::uint64_t>(steps)));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace sluice::detail
