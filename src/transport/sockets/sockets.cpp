#include "transport/sockets/sockets.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/kernel_address.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/sockets/option_setter.hpp"

namespace sluice::detail {
namespace {

descriptor open_socket(const address& where, const std::string& doing) {
  check_address(where, doing);
  if (!where.is_ip()) refuse_in_simulation(doing, "unix sockets");
  return value_or_throw(sockets().open(where.kind()), doing);
}

/// Asking clears the error.
std::errc take_error(int socket) noexcept {
  const int problem = sockets().get_option(socket, SOL_SOCKET, SO_ERROR).value_or(0);
  return problem != 0 ? static_cast<std::errc>(problem) : std::errc::connection_reset;
}

bound_socket open_listener(const address& wanted, const listener_options& options,
                           const socket_options& children) {
  return with_ipv4_if_need_be(wanted, options.ipv6_only, [&](const address& where) {
    const std::string doing = "bind " + where.to_string();
    if (options.backlog < 1)
      throw error(std::errc::invalid_argument, doing + ": set backlog", "it must be positive");
    descriptor listener = open_socket(where, doing);
    const option_setter set{.socket = listener.get(), .doing = doing};
    if (where.is_ip()) {
      set.turn("reuse_address", SOL_SOCKET, SO_REUSEADDR, options.reuse_address);
      set.turn("reuse_port", SOL_SOCKET, SO_REUSEPORT, options.reuse_port || options.per_loop);
    }
    if (where.kind() == address::family::ipv6)
      set.turn("ipv6_only", IPPROTO_IPV6, IPV6_V6ONLY, options.ipv6_only);
    apply_options(listener.get(), where.kind(), children, doing);
    apply_options(listener.get(), options.raw, doing);
    bound_socket bound = bind_socket(std::move(listener), where, options.file, doing);
    value_or_throw(sockets().listen(bound.socket.get(), options.backlog), doing);
    return bound;
  });
}

}  // namespace

void check_address(const address& where, const std::string& doing) {
  if (where.is_ip()) return;
  if (where.kind() != address::family::unix_socket) throw error(std::errc::invalid_argument, doing);
  if (const std::string flaw = objection_to(where); !flaw.empty()) {
    throw error(where.name().contains('\0') ? std::errc::invalid_argument : std::errc::filename_too_long,
                doing, flaw);
  }
}

bound_socket bind_socket(descriptor socket, const address& where, const socket_file_options& file,
                         const std::string& doing) {
  check_address(where, doing);
  bound_socket bound{.socket = std::move(socket)};
  if (where.is_ip()) {
    value_or_throw(sockets().bind(bound.socket.get(), where), doing);
  } else {
    bound.file = socket_file::bind(bound.socket.get(), where, file, doing);
  }
  return bound;
}

bound_socket bind_for_connect(descriptor socket, const address& local, const address& remote,
                              const socket_file_options& file, const std::string& doing) {
  if (local == address()) return {.socket = std::move(socket)};
  const std::string binding = doing + ": bind " + local.to_string();
  if (local.is_ip() != remote.is_ip()) throw error(std::errc::address_family_not_supported, binding);
  // "Every interface" is spelt in IPv6, which an IPv4 socket does not take.
  const bool needs_ipv4 = local == address::any(local.port()) && remote.kind() == address::family::ipv4;
  return bind_socket(std::move(socket), needs_ipv4 ? any_ipv4(local.port()) : local, file, binding);
}

std::vector<bound_socket> open_listeners(const address& where, std::size_t count,
                                         const listener_options& options, const socket_options& children) {
  if (options.per_loop && !options.reuse_port && where.port() != 0) {
    // With SO_REUSEPORT, a second server would silently take half of the first one's connections. This fails
    // instead.
    listener_options alone = options;
    alone.per_loop = false;
    open_listener(where, alone, children);
  }
  std::vector<bound_socket> listeners;
  listeners.push_back(open_listener(where, options, children));
  const address bound = sockets().local_address(listeners.front().socket.get());
  while (where.is_ip() && listeners.size() < count)
    listeners.push_back(open_listener(bound, options, children));
  return listeners;
}

bound_socket open_for_connect(const address& remote, const address& local, const socket_options& options) {
  const std::string doing = "connect " + remote.to_string();
  descriptor connecting = open_socket(remote, doing);
  apply_options(connecting.get(), remote.kind(), options, doing);
  return bind_for_connect(std::move(connecting), local, remote, {}, doing);
}

bool start_connect(int socket, const address& remote) {
  const system_result<void> begun = sockets().connect(socket, remote);
  if (!begun && (remote.is_ip() || begun.error() != std::errc::resource_unavailable_try_again))
    throw error(begun.error(), "connect " + remote.to_string());
  return begun.has_value();
}

void finish_connect(int socket, const address& remote) {
  if (!remote.is_ip()) return;  // A unix socket connects at once or not at all.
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
