#include "load/latencies.hpp"

#include <algorithm>

namespace bench {

void latencies::record(clock::duration latency, std::size_t messages) {
  entries_.push_back({latency, messages});
  messages_ += messages;
}

std::chrono::nanoseconds latencies::quantile(double fraction) {
  std::ranges::sort(entries_, {}, &entry::latency);
  double remaining = fraction * static_cast<double>(messages_);
  for (const auto& [latency, messages] : entries_) {
    remaining -= static_cast<double>(messages);
    if (remaining <= 0) return latency;
  }
  return {};
}

}  // namespace bench
