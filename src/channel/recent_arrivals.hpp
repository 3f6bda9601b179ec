#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>

#include <sluice/base/time.hpp>
#include <sluice/loop/loop_local.hpp>

namespace sluice::detail {

/// Roughly when a loop has accepted its newest connections, so that a shutdown can wait for their first
/// requests. A loop's channels have rising ids, so a few marks do for all, and a connection stores nothing.
class recent_arrivals {
 public:
  /// How far back it knows at least.
  static constexpr auto span = std::chrono::seconds(2);

  static recent_arrivals& of_this_loop() { return loop_singleton<recent_arrivals>(); }

  void note(std::uint64_t channel_id, time_point now) noexcept {
    if (count_ != 0 && now < mark_at(count_ - 1).until) return;
    marks_[count_++ % marks_.size()] = {.first_id = channel_id, .until = now + step};
  }

  /// Never earlier than the truth. Nothing if it is long ago.
  std::optional<time_point> time_of(std::uint64_t channel_id) const noexcept {
    for (std::uint64_t left = count_; left != 0 && count_ - left < marks_.size(); --left) {
      if (const mark& each = mark_at(left - 1); each.first_id <= channel_id) return each.until;
    }
    return std::nullopt;
  }

 private:
  static constexpr std::chrono::milliseconds step{100};

  struct mark {
    std::uint64_t first_id = 0;
    time_point until;
  };

  const mark& mark_at(std::uint64_t number) const noexcept { return marks_[number % marks_.size()]; }

  std::array<mark, (span / step) + 1> marks_;
  std::uint64_t count_ = 0;
};

}  // namespace sluice::detail
