#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>
#include <utility>

#include <sluice/base/address.hpp>
#include <sluice/base/descriptor.hpp>

namespace sluice::test {

/// A port on loopback that nobody else is given, and on which another program can still listen.
struct reserved_port {
  reserved_port() {
    const int on = 1;
    sockaddr_in bound{
        .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    auto* const any = reinterpret_cast<sockaddr*>(&bound);
    if (socklen_t size = sizeof bound;
        setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(holder.get(), any, size) != 0 || getsockname(holder.get(), any, &size) != 0) {
      throw std::runtime_error("no port could be reserved");
    }
    where = address::parse("127.0.0.1", ntohs(bound.sin_port)).value();
  }

  /// For a program that takes a socket which listens already, so that nobody has to wait for it to start. The
  /// reservation goes with the socket.
  descriptor take_listener() {
    if (listen(holder.get(), SOMAXCONN) != 0) throw std::runtime_error("the port could not be opened");
    return std::move(holder);
  }

  descriptor holder{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  address where;
};

}  // namespace sluice::test
