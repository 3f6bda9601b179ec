#include "transport/sockets.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "transport/socket_option.hpp"

namespace sluice::detail {
namespace {

address any_ipv4(std::uint16_t port) noexcept { return {std::array<std::uint8_t, 4>{}, port}; }

descriptor open_socket(const address& where, const std::string& doing) {
  if (!where.is_ip()) throw error(std::errc::invalid_argument, doing);
  return value_or_throw(sockets().open(where.kind()), doing);
}

/// Asking clears the error.
std::errc take_error(int socket) noexcept {
  const int problem = sockets().get_option(socket, SOL_SOCKET, SO_ERROR).value_or(0);
  return problem != 0 ? static_cast<std::errc>(problem) : std::errc::connection_reset;
}

descriptor open_listener(const address& where, const listener_options& options,
                         const socket_options& children) {
  const std::string doing = "bind " + where.to_string();
  if (options.backlog < 1)
    throw error(std::errc::invalid_argument, doing + ": set backlog", "it must be positive");
  descriptor listener;
  try {
    listener = open_socket(where, doing);
  } catch (const error& refused) {
    // On a kernel without IPv6, "every interface" is every IPv4 one.
    const bool can_use_ipv4 = where == address::any(where.port()) && !options.ipv6_only;
    if (refused != std::errc::address_family_not_supported || !can_use_ipv4) throw;
    return open_listener(any_ipv4(where.port()), options, children);
  }

  const option_setter set{.socket = listener.get(), .doing = doing};
  set.turn("reuse_address", SOL_SOCKET, SO_REUSEADDR, options.reuse_address);
  set.turn("reuse_port", SOL_SOCKET, SO_REUSEPORT, options.reuse_port || options.listener_per_loop);
  if (where.kind() == address::family::ipv6)
    set.turn("ipv6_only", IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6_only);
  apply_options(listener.get(), children, doing);
  apply_options(listener.get(), options.raw, doing);
  value_or_throw(sockets().bind(listener.get(), where), doing);
  value_or_throw(sockets().listen(listener.get(), options.backlog), doing);
  return listener;
}

}  // namespace

std::vector<descriptor> open_listeners(const address& where, std::size_t count,
                                       const listener_options& options, const socket_options& children) {
  if (options.listener_per_loop && !options.reuse_port && where.port() != 0) {
    // With SO_REUSEPORT, a second server would silently take half of the first one's connections. This fails
    // instead.
    listener_options alone = options;
    alone.listener_per_loop = false;
    open_listener(where, alone, children);
  }
  std::vector<descriptor> listeners;
  listeners.push_back(open_listener(where, options, children));
  const address bound = sockets().local_address(listeners.front().get());
  while (listeners.size() < count) listeners.push_back(open_listener(bound, options, children));
  return listeners;
}

descriptor start_connect(const address& remote, const address& local, const socket_options& options) {
  const std::string doing = "connect " + remote.to_string();
  descriptor connecting = open_socket(remote, doing);
  apply_options(connecting.get(), options, doing);
  if (local != address()) {
    // "Every interface" is spelt in IPv6, which an IPv4 socket does not take.
    const bool needs_ipv4 = local == address::any(local.port()) && remote.kind() == address::family::ipv4;
    value_or_throw(sockets().bind(connecting.get(), needs_ipv4 ? any_ipv4(local.port()) : local),
                   doing + ": bind " + local.to_string());
  }
  value_or_throw(sockets().connect(connecting.get(), remote), doing);
  return connecting;
}

void finish_connect(int socket, const address& remote) {
  const std::string doing = "connect " + remote.to_string();
  // A peer may have accepted, replied and reset by now. Then the reply is read first, and the error after it.
  if (sockets().has_ended(socket) && sockets().unread(socket) == 0) throw error(take_error(socket), doing);
  // With nobody listening on a local port, the kernel can pick that very port and connect the socket to
  // itself.
  if (sockets().local_address(socket) == remote) throw error(std::errc::connection_refused, doing);
}

system_result<std::size_t> unacknowledged_bytes(int socket) noexcept {
  const std::size_t count = sockets().unacknowledged(socket);
  if (count == 0 || !sockets().has_ended(socket)) return count;
  // It asks again, because a connection also ends when the last of its bytes is acknowledged.
  if (sockets().unacknowledged(socket) == 0) return 0;
  return std::unexpected(take_error(socket));
}

}  // namespace sluice::detail
