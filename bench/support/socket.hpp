#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>

#include "support/system.hpp"

namespace bench {

/// An IPv4 address and port, in the form that system calls take.
class endpoint {
 public:
  endpoint(const std::string& host, std::uint16_t port);

  const sockaddr* data() const noexcept { return reinterpret_cast<const sockaddr*>(&address_); }
  socklen_t size() const noexcept { return sizeof address_; }

 private:
  sockaddr_in address_{};
};

template <class Value>
void set_option(const descriptor& socket, int level, int name, const Value& value) {
  check(::setsockopt(socket.get(), level, name, &value, sizeof value), "set a socket option");
}

/// A non-blocking TCP socket with TCP_NODELAY.
descriptor tcp_socket();

/// A listening `tcp_socket`. What it accepts inherits TCP_NODELAY, which saves a call for each connection.
descriptor listen_on(const endpoint& address);

/// The next connection, non-blocking, if one is waiting. The caller closes it.
std::optional<int> accept_from(int listener);

/// A blocking UDP socket that talks only to `server`.
descriptor udp_socket_to(const endpoint& server);

std::uint16_t local_port(const descriptor& socket);

}  // namespace bench
