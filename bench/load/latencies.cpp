#include "load/latencies.hpp"

#include <bit>
#include <cstdint>
#include <utility>

namespace bench {
namespace {

// A bucket is named by the exponent of a float and the first 7 bits of its fraction.
constexpr int dropped_bits = 16;

std::size_t bucket_of(std::chrono::nanoseconds latency) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(latency.count())) >> dropped_bits;
}

std::chrono::nanoseconds start_of(std::size_t bucket) {
  const auto start = std::bit_cast<float>(static_cast<std::uint32_t>(bucket << dropped_bits));
  return std::chrono::nanoseconds(static_cast<std::int64_t>(start));
}

}  // namespace

latencies::latencies() : buckets_(bucket_of(std::chrono::nanoseconds::max()) + 1) {}

void latencies::record(std::chrono::nanoseconds latency, std::size_t messages) {
  buckets_.at(bucket_of(latency)) += messages;
  messages_ += messages;
}

std::chrono::nanoseconds latencies::quantile(double fraction) const {
  double remaining = fraction * static_cast<double>(messages_);
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    remaining -= static_cast<double>(buckets_[bucket]);
    if (remaining <= 0) return start_of(bucket);
  }
  return {};
}

std::ostream& operator<<(std::ostream& json, const latencies& recorded) {
  const char* separator = "";
  json << '[';
  for (std::size_t bucket = 0; bucket < recorded.buckets_.size(); ++bucket) {
    const std::size_t messages = recorded.buckets_[bucket];
    if (messages == 0) continue;
    json << std::exchange(separator, ",") << '[' << start_of(bucket).count() << ',' << messages << ']';
  }
  return json << ']';
}

}  // namespace bench
