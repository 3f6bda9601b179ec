#include "support/socket.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <stdexcept>

namespace bench {

endpoint::endpoint(const std::string& host, std::uint16_t port) {
  address_.sin_family = AF_INET;
  address_.sin_port = htons(port);
  if (::inet_pton(AF_INET, host.c_str(), &address_.sin_addr) != 1) {
    throw std::invalid_argument(host + " is not an IPv4 address");
  }
}

descriptor tcp_socket() {
  descriptor socket(check(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "open a socket"));
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

descriptor listen_on(const endpoint& address) {
  descriptor listener = tcp_socket();
  set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
  check(::bind(listener.get(), address.data(), address.size()), "bind");
  check(::listen(listener.get(), SOMAXCONN), "listen");
  return listener;
}

std::optional<int> accept_from(int listener) {
  const int socket = ::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK);
  if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return std::nullopt;
  return check(socket, "accept");
}

descriptor udp_socket_to(const endpoint& server) {
  descriptor socket(check(::socket(AF_INET, SOCK_DGRAM, 0), "open a socket"));
  check(::connect(socket.get(), server.data(), server.size()), "connect");
  return socket;
}

std::uint16_t local_port(const descriptor& socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  check(::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "read the local address");
  return ntohs(address.sin_port);
}

}  // namespace bench
