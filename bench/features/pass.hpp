#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <sluice/channel/pipeline.hpp>

namespace bench {

/// What a feature has made of its input. The harness knows what it must be.
struct tally {
  bool operator==(const tally&) const = default;

  std::size_t messages = 0;
  std::size_t sum = 0;  ///< Of their sizes, or of another number that only the whole work yields.
};

/// One run of a feature through all of its input.
struct pass {
  void count(std::size_t number) noexcept {
    ++seen.messages;
    seen.sum += number;
  }

  /// Gives each of `reads` to a new channel as one read, and then ends the input. Throws if the channel
  /// fails.
  void feed(std::span<const std::string> reads, const sluice::pipeline_builder& build);
  void feed(const sluice::pipeline_builder& build) { feed(pieces, build); }

  /// The same, with a channel for each piece.
  void feed_apart(const sluice::pipeline_builder& build) {
    for (const std::string& each : pieces) feed({&each, 1}, build);
  }

  std::span<const std::string> pieces;
  std::string_view variant;
  bool is_answered = false;     ///< Whether the channels write anything.
  std::string* sent = nullptr;  ///< Where what they write is kept, if anywhere.
  tally seen = {};
};

}  // namespace bench
