#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>

#include "load/latencies.hpp"

namespace bench {

/// When the requests in flight on one connection were sent.
class send_times {
 public:
  void sent(std::size_t count, clock::time_point now) { batches_.push_back({now, count}); }

  void answered(std::size_t count, clock::time_point now, latencies& results) {
    while (count > 0) {
      batch& oldest = batches_.front();
      const std::size_t share = std::min(count, oldest.count);
      results.record(now - oldest.sent, share);
      count -= share;
      oldest.count -= share;
      if (oldest.count == 0) batches_.pop_front();
    }
  }

 private:
  struct batch {
    clock::time_point sent;
    std::size_t count;
  };

  std::deque<batch> batches_;
};

}  // namespace bench
