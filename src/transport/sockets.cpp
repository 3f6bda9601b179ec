#include "transport/sockets.hpp"

#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <bit>
#include <cstring>

#include "base/system_call.hpp"
#include "transport/socket_option.hpp"

namespace sluice::detail {
namespace {

using ioctl_request = unsigned long;

/// An address as the kernel takes and gives it.
class kernel_address {
 public:
  explicit kernel_address(address::family family)
      : size(family == address::family::ipv4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)) {}

  explicit kernel_address(const address& ours) : kernel_address(ours.kind()) {
    if (ours.kind() == address::family::ipv4) {
      sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(ours.port()), .sin_addr = {}, .sin_zero = {}};
      std::memcpy(&ipv4.sin_addr, ours.ip().data(), sizeof ipv4.sin_addr);
      std::memcpy(&storage_, &ipv4, sizeof ipv4);
    } else {
      storage_.sin6_family = AF_INET6;
      storage_.sin6_port = htons(ours.port());
      storage_.sin6_scope_id = ours.scope();
      std::memcpy(&storage_.sin6_addr, ours.ip().data(), sizeof storage_.sin6_addr);
    }
  }

  sockaddr* get() noexcept { return reinterpret_cast<sockaddr*>(&storage_); }

  address to_address() const noexcept {
    if (storage_.sin6_family == AF_INET6) {
      return {std::bit_cast<std::array<std::uint8_t, 16>>(storage_.sin6_addr), ntohs(storage_.sin6_port),
              storage_.sin6_scope_id};
    }
    if (storage_.sin6_family != AF_INET) return {};
    sockaddr_in ipv4{};
    std::memcpy(&ipv4, &storage_, sizeof ipv4);
    return {std::bit_cast<std::array<std::uint8_t, 4>>(ipv4.sin_addr), ntohs(ipv4.sin_port)};
  }

  socklen_t size;

 private:
  sockaddr_in6 storage_{};
};

address any_ipv4(std::uint16_t port) noexcept { return {std::array<std::uint8_t, 4>{}, port}; }

descriptor open_socket(const address& where, const std::string& doing) {
  if (where.kind() == address::family::none) throw error(std::errc::invalid_argument, doing);
  const int domain = where.kind() == address::family::ipv4 ? AF_INET : AF_INET6;
  return descriptor(
      value_or_throw(system_call(socket, domain, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), doing));
}

void bind_to(int socket, const address& where, const std::string& doing) {
  kernel_address bound(where);
  value_or_throw(system_call(bind, socket, bound.get(), bound.size), doing);
}

bool has_ended(int socket) noexcept {
  tcp_info info{};
  socklen_t size = sizeof info;
  return !system_call(getsockopt, socket, IPPROTO_TCP, TCP_INFO, &info, &size) ||
         info.tcpi_state == TCP_CLOSE;
}

/// Asking clears the error.
std::errc take_error(int socket) noexcept {
  const int problem = get_int_option(socket, SOL_SOCKET, SO_ERROR).value_or(0);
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
  bind_to(listener.get(), where, doing);
  value_or_throw(system_call(listen, listener.get(), options.backlog), doing);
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
  const address bound = local_address_of(listeners.front().get());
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
    bind_to(connecting.get(), needs_ipv4 ? any_ipv4(local.port()) : local,
            doing + ": bind " + local.to_string());
  }
  kernel_address target(remote);
  const auto begun = system_call(connect, connecting.get(), target.get(), target.size);
  if (!begun && begun.error() != std::errc::operation_in_progress) throw error(begun.error(), doing);
  return connecting;
}

void finish_connect(int socket, const address& remote) {
  const std::string doing = "connect " + remote.to_string();
  // A peer may have accepted, replied and reset by now. Then the reply is read first, and the error after it.
  int unread = 0;
  if (has_ended(socket) && (!system_call(ioctl, socket, ioctl_request{SIOCINQ}, &unread) || unread == 0)) {
    throw error(take_error(socket), doing);
  }
  // With nobody listening on a local port, the kernel can pick that very port and connect the socket to
  // itself.
  if (local_address_of(socket) == remote) throw error(std::errc::connection_refused, doing);
}

address local_address_of(int socket) noexcept {
  kernel_address found(address::family::ipv6);
  (void)system_call(getsockname, socket, found.get(), &found.size);
  return found.to_address();
}

address remote_address_of(int socket, address::family family) noexcept {
  kernel_address found(family);  // SO_PEERNAME refuses room for more than the address.
  (void)system_call(getsockopt, socket, SOL_SOCKET, SO_PEERNAME, found.get(), &found.size);
  return found.to_address();
}

system_result<std::size_t> unacknowledged_bytes(int socket) noexcept {
  int count = 0;
  (void)system_call(ioctl, socket, ioctl_request{SIOCOUTQ}, &count);
  // It asks again, because a connection also ends when the last of its bytes is acknowledged.
  if (count != 0 && has_ended(socket) && system_call(ioctl, socket, ioctl_request{SIOCOUTQ}, &count) &&
      count != 0) {
    return std::unexpected(take_error(socket));
  }
  return static_cast<std::size_t>(count);
}

// These two fail only on a connection that has ended, which a read reports.

void send_fin(int socket) noexcept { (void)system_call(shutdown, socket, SHUT_WR); }

void reset_on_close(int socket) noexcept {
  const linger none{.l_onoff = 1, .l_linger = 0};
  (void)system_call(setsockopt, socket, SOL_SOCKET, SO_LINGER, &none, socklen_t{sizeof none});
}

}  // namespace sluice::detail
