#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "load/protocol.hpp"
#include "support/poller.hpp"
#include "support/socket.hpp"

namespace bench {

/// Carries a conversation over UDP, as `connection` does over TCP. Each request is one datagram, and so is
/// its reply, which has the same size. Loopback keeps the order, so a loss shows as a wrong or missing reply.
class datagram_link {
 public:
  /// Takes a connected socket. `events` reports it under `key` from now on.
  datagram_link(descriptor socket, std::unique_ptr<conversation> talk, poller& events, std::uint64_t key);

  /// Sends `count` more requests in one call, which the kernel splits into datagrams (GSO).
  void request(std::size_t count);

  /// Acts on an event for this socket, and returns how many correct replies arrived.
  std::size_t handle(const epoll_event& event);

 private:
  descriptor socket_;
  std::unique_ptr<conversation> conversation_;
  std::size_t datagram_size_ = 0;
  std::size_t in_flight_ = 0;
};

}  // namespace bench
