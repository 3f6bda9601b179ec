#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include <sluice/bootstrap/reconnector.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

/// Pauses that grow, with jitter.
class backoff {
 public:
  /// `options` must outlast it.
  backoff(const reconnect_options& options, const loop_core& loop)
      : options_(options), engine_(seeded_engine(loop)), ceiling_(options.first_delay) {}

  duration next() {
    const double chance = static_cast<double>(engine_()) / std::minstd_rand::modulus;
    const seconds pause = ceiling_ * (1 - (options_.jitter * chance));
    ceiling_ = std::min<seconds>(ceiling_ * options_.growth, options_.max_delay);
    return pause;
  }

  void reset() noexcept { ceiling_ = options_.first_delay; }

 private:
  using seconds = std::chrono::duration<double>;

  /// A simulation's seed sets its clock, and its ids tell apart those that start at one moment.
  static std::minstd_rand seeded_engine(const loop_core& loop) {
    simulator* const simulated = loop.parts().simulator;
    std::seed_seq seeds{static_cast<std::uint64_t>(loop.now().time_since_epoch().count()),
                        simulated != nullptr ? simulated->next_channel_id() : std::random_device()()};
    return std::minstd_rand(seeds);
  }

  const reconnect_options& options_;
  std::minstd_rand engine_;
  seconds ceiling_;
};

}  // namespace sluice::detail
