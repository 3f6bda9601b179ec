#include "support/poller.hpp"

#include <cerrno>
#include <thread>

namespace bench {

poller::poller() : epoll_(check(::epoll_create1(0), "create an epoll instance")) {}

void poller::add(int socket, std::uint32_t events, std::uint64_t key) {
  control(EPOLL_CTL_ADD, socket, events, key);
}

void poller::change(int socket, std::uint32_t events, std::uint64_t key) {
  control(EPOLL_CTL_MOD, socket, events, key);
}

std::span<const epoll_event> poller::wait() { return poll(-1); }

std::span<const epoll_event> poller::spin(std::chrono::nanoseconds patience, bool yield) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  auto events = poll(0);
  while (events.empty() && std::chrono::steady_clock::now() < deadline) {
    if (yield) std::this_thread::yield();
    events = poll(0);
  }
  return events;
}

void poller::control(int operation, int socket, std::uint32_t events, std::uint64_t key) {
  epoll_event event{.events = events, .data = {.u64 = key}};
  check(::epoll_ctl(epoll_.get(), operation, socket, &event), "watch a socket");
}

std::span<const epoll_event> poller::poll(int timeout_ms) {
  const int count = ::epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), timeout_ms);
  if (count < 0 && errno == EINTR) return {};
  return {events_.data(), static_cast<std::size_t>(check(count, "wait for events"))};
}

}  // namespace bench
