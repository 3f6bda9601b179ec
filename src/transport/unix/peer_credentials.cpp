#include <sys/socket.h>

#include <sluice/transport/unix_socket.hpp>

#include "transport/sockets/sockets.hpp"

namespace sluice {
namespace {

result<credentials> credentials_on(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const auto got = detail::system_call(getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (!got) return std::unexpected(error(got.error(), "get the peer's credentials"));
  if (peer.uid == static_cast<uid_t>(-1)) {
    return std::unexpected(
        error(std::errc::not_supported, "get the peer's credentials", "only a unix connection has them"));
  }
  return credentials{.process = peer.pid, .user = peer.uid, .group = peer.gid};
}

}  // namespace

result<credentials> peer_credentials(const channel& connection) {
  const result<int> socket = detail::socket_of(connection);
  return socket ? credentials_on(*socket) : std::unexpected(socket.error());
}

result<credentials> peer_credentials(const descriptor& socket) { return credentials_on(socket.get()); }

}  // namespace sluice
