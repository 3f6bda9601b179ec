#pragma once

#include <chrono>
#include <cstddef>
#include <ostream>
#include <vector>

namespace bench {

using clock = std::chrono::steady_clock;

/// How long messages waited, to within 1%. Recording allocates nothing, since that would stall the load.
class latencies {
 public:
  latencies();

  void record(std::chrono::nanoseconds latency, std::size_t messages);

  std::size_t messages() const noexcept { return messages_; }

  /// The latency that `fraction` of the messages did not exceed.
  std::chrono::nanoseconds quantile(double fraction) const;

  /// Writes JSON: pairs of nanoseconds and a count of messages.
  friend std::ostream& operator<<(std::ostream& json, const latencies& recorded);

 private:
  std::vector<std::size_t> buckets_;
  std::size_t messages_ = 0;
};

}  // namespace bench
