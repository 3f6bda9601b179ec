#pragma once

#include <gtest/gtest.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>

#include <sluice/loop/event_loop.hpp>

#include "budgets/heap_counter.hpp"
#include "support/peer.hpp"

namespace sluice::test {

/// Reads the loop's counters with a task that allocates nothing there.
inline heap_use heap_use_of(event_loop& loop) {
  heap_use found;
  std::atomic<bool> done = false;
  loop.execute([&] {
    found = heap_use_of_this_thread();
    done = true;
  });
  while (!done) std::this_thread::yield();
  return found;
}

/// The loop's allocations during so many calls of `exchange`. Pools grow until they have met the largest
/// demand, so it takes the best of several rounds; a cost of each message or turn is in all of them.
template <class Exchange>
std::size_t fewest_allocations(event_loop& loop, std::size_t calls, Exchange exchange) {
  std::size_t fewest = SIZE_MAX;
  for (int round = 0; round < 10 && fewest != 0; ++round) {
    const std::size_t before = heap_use_of(loop).allocations;
    for (std::size_t i = 0; i < calls; ++i) exchange();
    fewest = std::min(fewest, heap_use_of(loop).allocations - before);
  }
  return fewest;
}

/// With no delay on loopback, each small send is one segment.
inline unsigned segments_received_by(const peer& far) {
  tcp_info info{};
  socklen_t size = sizeof info;
  EXPECT_EQ(getsockopt(far.number(), IPPROTO_TCP, TCP_INFO, &info, &size), 0);
  return info.tcpi_data_segs_in;
}

}  // namespace sluice::test
