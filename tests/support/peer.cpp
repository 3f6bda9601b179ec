#include "support/peer.hpp"

#include <arpa/inet.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "support/eventually.hpp"

namespace sluice::test {
namespace {

template <class Result>
Result checked(Result returned, const char* doing) {
  if (returned < 0) throw std::system_error(errno, std::generic_category(), std::string("peer: ") + doing);
  return returned;
}

/// A socket that has a timeout does not restart its calls by itself.
template <class Call>
auto uninterrupted(Call call) {
  auto returned = call();
  while (returned < 0 && errno == EINTR) returned = call();
  return returned;
}

template <class Value>
void set_option(int socket, int name, const Value& value) {
  checked(setsockopt(socket, SOL_SOCKET, name, &value, sizeof value), "setsockopt");
}

/// Calls `bind` or `connect`.
int call_with(int (*call)(int, const sockaddr*, socklen_t), int socket, const address& where) {
  if (where.kind() == address::family::ipv4) {
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(where.port()), .sin_addr = {}, .sin_zero = {}};
    std::memcpy(&ipv4.sin_addr, where.ip().data(), where.ip().size());
    return call(socket, reinterpret_cast<const sockaddr*>(&ipv4), sizeof ipv4);
  }
  sockaddr_in6 ipv6{};
  ipv6.sin6_family = AF_INET6;
  ipv6.sin6_port = htons(where.port());
  std::memcpy(&ipv6.sin6_addr, where.ip().data(), where.ip().size());
  return call(socket, reinterpret_cast<const sockaddr*>(&ipv6), sizeof ipv6);
}

descriptor open_socket(address::family family) {
  const int domain = family == address::family::ipv4 ? AF_INET : AF_INET6;
  return descriptor(checked(socket(domain, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

}  // namespace

peer::peer(address::family family) : peer(open_socket(family)) {}

peer::peer(descriptor connected) : socket_(std::move(connected)) {
  const timeval limit{.tv_sec = patience.count(), .tv_usec = 0};
  set_option(number(), SO_RCVTIMEO, limit);
  set_option(number(), SO_SNDTIMEO, limit);
}

void peer::connect(const address& server) {
  checked(uninterrupted([&] { return call_with(::connect, number(), server); }), "connect");
}

void peer::send(std::string_view data) {
  while (!data.empty()) {
    const auto sent = uninterrupted([&] { return ::send(number(), data.data(), data.size(), MSG_NOSIGNAL); });
    data.remove_prefix(static_cast<std::size_t>(checked(sent, "send")));
  }
}

std::size_t peer::try_send(std::string_view data) {
  const auto sent = ::send(socket_.get(), data.data(), data.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  return sent < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(checked(sent, "send"));
}

std::string peer::read(std::size_t count) {
  std::string received;
  std::string piece(std::min<std::size_t>(count, 65536), '\0');
  while (received.size() < count && ending_ == ending::none) {
    const std::size_t wanted = std::min(piece.size(), count - received.size());
    const auto got = uninterrupted([&] { return recv(number(), piece.data(), wanted, 0); });
    if (got == 0) {
      ending_ = ending::fin;
    } else if (got < 0 && (errno == ECONNRESET || errno == EPIPE)) {
      ending_ = ending::reset;
    } else {
      received.append(piece, 0, static_cast<std::size_t>(checked(got, "recv")));
    }
  }
  return received;
}

std::string peer::exchange(std::string_view request) {
  send(request);
  return read(request.size());
}

void peer::await_acknowledgement() const {
  const bool arrived = eventually([&] {
    int outstanding = 0;
    checked(ioctl(number(), SIOCOUTQ, &outstanding), "ioctl");
    return outstanding == 0;
  });
  if (!arrived) throw std::runtime_error("peer: what was sent is still not acknowledged");
}

void peer::send_fin() { checked(shutdown(socket_.get(), SHUT_WR), "shutdown"); }

void peer::reset() {
  set_option(number(), SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  close();
}

address peer::local_address() const {
  sockaddr_in6 found{};
  socklen_t size = sizeof found;
  checked(getsockname(number(), reinterpret_cast<sockaddr*>(&found), &size), "getsockname");
  if (found.sin6_family == AF_INET6) {
    return {std::bit_cast<std::array<std::uint8_t, 16>>(found.sin6_addr), ntohs(found.sin6_port)};
  }
  sockaddr_in ipv4{};
  std::memcpy(&ipv4, &found, sizeof ipv4);
  return {std::bit_cast<std::array<std::uint8_t, 4>>(ipv4.sin_addr), ntohs(ipv4.sin_port)};
}

peer_listener::peer_listener(std::string_view host) : socket_(address::parse(host, 0).value().kind()) {
  checked(call_with(bind, socket_.number(), address::parse(host, 0).value()), "bind");
}

void peer_listener::listen(int backlog) { checked(::listen(socket_.number(), backlog), "listen"); }

peer peer_listener::accept() {
  const auto take = [&] { return accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC); };
  return peer(descriptor(checked(uninterrupted(take), "accept")));
}

bool has_listener(const address& where) {
  const descriptor probe = open_socket(where.kind());
  set_option(probe.get(), SO_REUSEADDR, 1);
  return call_with(bind, probe.get(), where) < 0 && errno == EADDRINUSE;
}

bool has_ipv6_loopback() {
  const descriptor probe(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return probe && call_with(bind, probe.get(), address::parse("::1", 0).value()) == 0;
}

std::string patterned_bytes(std::size_t size, std::uint64_t seed) {
  std::string made(size + sizeof seed, '\0');
  char* const first = made.data();
  for (std::size_t offset = 0; offset < size; offset += sizeof seed) {
    seed = (seed * 6364136223846793005U) + 1442695040888963407U;
    std::memcpy(first + offset, &seed, sizeof seed);
  }
  made.resize(size);
  return made;
}

}  // namespace sluice::test
