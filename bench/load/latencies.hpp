#pragma once

#include <chrono>
#include <cstddef>
#include <deque>

namespace bench {

using clock = std::chrono::steady_clock;

/// How long each message waited for its reply. Messages that travelled together share one entry.
class latencies {
 public:
  void record(clock::duration latency, std::size_t messages);

  std::size_t messages() const noexcept { return messages_; }

  /// The latency that `fraction` of the messages did not exceed.
  std::chrono::nanoseconds quantile(double fraction);

 private:
  struct entry {
    clock::duration latency;
    std::size_t messages;
  };

  std::deque<entry> entries_;  // A vector would stall the load each time it grew.
  std::size_t messages_ = 0;
};

}  // namespace bench
