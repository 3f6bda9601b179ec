#include "load/datagram_link.hpp"

#include <netinet/udp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace bench {
namespace {

// The most that the kernel splits for one send.
constexpr std::size_t max_burst_datagrams = 64;
constexpr std::size_t max_burst_bytes = 65'507;

/// Receives up to `limit` datagrams, which must be of `size` bytes, and returns them side by side.
std::string_view receive_burst(const descriptor& socket, std::size_t limit, std::size_t size) {
  // The load has one thread, and one buffer for all its sockets stays in the cache.
  static std::array<char, max_burst_bytes> buffer;
  static std::array<iovec, max_burst_datagrams> spans;
  static std::array<mmsghdr, max_burst_datagrams> headers;
  for (std::size_t i = 0; i < limit; ++i) {
    spans[i] = {.iov_base = &buffer[i * size], .iov_len = size};
    headers[i].msg_hdr.msg_iov = &spans[i];
    headers[i].msg_hdr.msg_iovlen = 1;
  }

  const int received = ::recvmmsg(socket.get(), headers.data(), static_cast<unsigned>(limit),
                                  MSG_DONTWAIT | MSG_TRUNC, nullptr);
  if (received < 0 && errno == EAGAIN) return {};
  const auto count = static_cast<std::size_t>(check(received, "receive"));
  for (std::size_t i = 0; i < count; ++i) {
    if (headers[i].msg_len != size) throw std::runtime_error("the server sent a datagram of the wrong size");
  }
  return {buffer.data(), count * size};
}

}  // namespace

datagram_link::datagram_link(descriptor socket, std::unique_ptr<conversation> talk, poller& events,
                             std::uint64_t key)
    : socket_(std::move(socket)), conversation_(std::move(talk)) {
  events.add(socket_.get(), EPOLLIN, key);
}

// With sendmmsg the load would pay more for a datagram than the server, and could not keep it busy.
void datagram_link::request(std::size_t count) {
  const std::string_view burst = conversation_->next_requests(count);
  if (datagram_size_ == 0) {
    datagram_size_ = burst.size() / count;
    set_option(socket_, IPPROTO_UDP, UDP_SEGMENT, static_cast<int>(datagram_size_));
  }
  in_flight_ += count;
  if (in_flight_ > std::min(max_burst_datagrams, max_burst_bytes / datagram_size_)) {
    throw std::invalid_argument("at most 64 datagrams and 65,507 bytes can be in flight on a socket");
  }
  check(::send(socket_.get(), burst.data(), burst.size(), 0), "send");
}

// The socket is level-triggered, so whatever this leaves unread is reported again.
std::size_t datagram_link::handle(const epoll_event& /*event*/) {
  if (in_flight_ == 0) throw std::runtime_error("the server sent more replies than it was asked for");
  const std::size_t replies =
      conversation_->check_replies(receive_burst(socket_, in_flight_, datagram_size_));
  in_flight_ -= replies;
  return replies;
}

}  // namespace bench
