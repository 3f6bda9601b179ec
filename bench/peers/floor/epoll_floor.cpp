#include "peers/floor/epoll_floor.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "support/socket.hpp"

namespace bench {
namespace {

constexpr std::size_t buffer_size = 256 * 1024;

// Edge triggering spares the kernel a second look at every socket in the next turn.
constexpr std::uint32_t reading = EPOLLIN | EPOLLRDHUP | EPOLLET;
constexpr std::uint32_t writing = EPOLLOUT | EPOLLET;

std::uint64_t key_of(int socket) { return static_cast<std::uint64_t>(socket); }

}  // namespace

epoll_floor::epoll_floor(int listener, responder& answers)
    : listener_(listener), responder_(answers), buffer_(buffer_size) {
  poller_.add(listener_, EPOLLIN, key_of(listener_));
}

void epoll_floor::run() {
  for (;;) {
    for (const epoll_event& event : poller_.wait()) {
      const int socket = static_cast<int>(event.data.u64);
      if (socket == listener_) {
        accept();
      } else if (unsent_.contains(socket)) {
        resume(socket);
      } else {
        answer(socket, event.events);
      }
    }
  }
}

// The listener is level-triggered and gets one accept a turn. Accepting until EAGAIN costs more, because the
// kernel builds a socket before it finds the queue empty.
void epoll_floor::accept() {
  if (const auto socket = accept_from(listener_)) poller_.add(*socket, reading, key_of(*socket));
}

void epoll_floor::answer(int socket, std::uint32_t events) {
  for (;;) {
    const ssize_t received = ::recv(socket, buffer_.data(), buffer_.size(), 0);
    if (received <= 0) {
      if (received == 0 || errno != EAGAIN) close(socket);
      return;
    }
    const auto size = static_cast<std::size_t>(received);
    const std::string_view reply = responder_.answer(socket, {buffer_.data(), size});
    if (!reply.empty() && !send(socket, reply)) return;
    // A short read has emptied the socket, unless the end of input is still to be read.
    if (size < buffer_.size() && (events & EPOLLRDHUP) == 0) return;
  }
}

void epoll_floor::resume(int socket) {
  const auto unsent = unsent_.extract(socket);
  if (send(socket, unsent.mapped())) poller_.change(socket, reading, key_of(socket));
}

// Returns whether all was sent. If not, the socket is now closed or waits for room.
bool epoll_floor::send(int socket, std::string_view bytes) {
  const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) {
    close(socket);
    return false;
  }
  if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  if (bytes.empty()) return true;
  unsent_.emplace(socket, bytes);
  poller_.change(socket, writing, key_of(socket));
  return false;
}

void epoll_floor::close(int socket) {
  responder_.forget(socket);
  ::close(socket);
}

}  // namespace bench
