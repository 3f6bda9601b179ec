#include "peers/floor/broadcast_floor.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "support/socket.hpp"

namespace bench {

broadcast_floor::broadcast_floor(int listener) : listener_(listener) {
  poller_.add(listener_, EPOLLIN, static_cast<std::uint64_t>(listener_));
}

void broadcast_floor::run() {
  for (;;) {
    for (const epoll_event& event : poller_.wait()) {
      const int socket = static_cast<int>(event.data.u64);
      if (socket == listener_) {
        accept();
      } else if (clients_.contains(socket)) {
        relay(socket);
      }
    }
  }
}

void broadcast_floor::accept() {
  const auto socket = accept_from(listener_);
  if (!socket) return;
  clients_.emplace(*socket, *socket);
  poller_.add(*socket, EPOLLIN, static_cast<std::uint64_t>(*socket));
}

void broadcast_floor::relay(int sender) {
  const ssize_t received = ::recv(sender, buffer_.data(), buffer_.size(), 0);
  if (received <= 0) {
    if (received == 0 || errno != EAGAIN) clients_.erase(sender);
    return;
  }
  std::erase_if(clients_, [&](const auto& client) {
    return client.first != sender &&
           ::send(client.first, buffer_.data(), static_cast<std::size_t>(received), MSG_NOSIGNAL) != received;
  });
}

}  // namespace bench
