#pragma once

#include <sys/epoll.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <span>

#include "support/system.hpp"

namespace bench {

/// An epoll instance. An event carries the key that its socket was added with, in `data.u64`.
class poller {
 public:
  poller();

  void add(int socket, std::uint32_t events, std::uint64_t key);
  void change(int socket, std::uint32_t events, std::uint64_t key);

  /// Sleeps until there are events. They stay valid until the next `wait` or `spin`.
  std::span<const epoll_event> wait();

  /// Polls without sleeping until there are events. Returns none if `patience` runs out first.
  /// With `yield`, it offers its core to other processes between polls.
  std::span<const epoll_event> spin(std::chrono::nanoseconds patience, bool yield);

 private:
  void control(int operation, int socket, std::uint32_t events, std::uint64_t key);
  std::span<const epoll_event> poll(int timeout_ms);

  descriptor epoll_;
  std::array<epoll_event, 256> events_{};
};

}  // namespace bench
