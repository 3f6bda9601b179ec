#include "transport/datagram/datagram_sockets.hpp"

#include "base/kernel_address.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/datagram/datagram_driver.hpp"
#include "transport/sockets/option_setter.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice::detail {
namespace {

using family = address::family;

/// An option that is off is left alone, so that an adopted socket keeps what its maker has set.
void apply_all(int socket, family kind, const datagram_options& options, const std::string& doing) {
  const option_setter set{.socket = socket, .doing = doing};
  set.buffers(options.send_buffer, options.receive_buffer);
  set.check_max_descriptors(options.max_descriptors);
  if (kind != family::unix_socket) {
    if (options.reuse_address) set.turn("reuse_address", SOL_SOCKET, SO_REUSEADDR, true);
    if (options.reuse_port) set.turn("reuse_port", SOL_SOCKET, SO_REUSEPORT, true);
  }
  if (options.broadcast) set.turn("broadcast", SOL_SOCKET, SO_BROADCAST, true);
  if (options.traffic_class) set.traffic_class(*options.traffic_class);
  apply_multicast(socket, kind, options, doing);
  apply_options(socket, options.raw, doing);
}

/// Has each datagram say where it arrived. An IPv6 socket uses the first option for its IPv4 peers.
void ask_for_arrival_addresses(int socket, family kind, const std::string& doing) {
  const option_setter set{.socket = socket, .doing = doing};
  set.turn("IP_PKTINFO", IPPROTO_IP, IP_PKTINFO, true);
  if (kind == family::ipv6) set.turn("IPV6_RECVPKTINFO", IPPROTO_IPV6, IPV6_RECVPKTINFO, true);
}

descriptor open_socket(const address& where, const datagram_options& options, const std::string& doing) {
  refuse_in_simulation(doing, "datagrams");
  if (where.kind() == family::in_process)
    throw error(std::errc::not_supported, doing, "there are no datagrams within the process");
  check_address(where, doing);
  descriptor made(value_or_throw(
      system_call(socket, domain_of(where.kind()), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), doing));
  if (where.kind() == family::ipv6) {
    option_setter{.socket = made.get(), .doing = doing}.turn("ipv6_only", IPPROTO_IPV6, IPV6_V6ONLY,
                                                             options.ipv6_only);
  }
  apply_all(made.get(), where.kind(), options, doing);
  return made;
}

bound_socket open_bound(const address& where, const datagram_options& options) {
  const std::string doing = "bind " + where.to_string();
  return with_ipv4_if_need_be(where, options.ipv6_only, [&](const address& usable) {
    descriptor made = open_socket(usable, options, doing);
    if (usable.is_any()) ask_for_arrival_addresses(made.get(), usable.kind(), doing);
    return bind_socket(std::move(made), usable, options.file, doing);
  });
}

std::unique_ptr<channel_driver> drive(bound_socket bound, family kind, const datagram_options& options,
                                      const address& dialled = {}) {
  return kind == family::unix_socket ? make_unix_datagram_driver(std::move(bound), dialled, options)
                                     : make_udp_driver(std::move(bound.socket), options);
}

std::unique_ptr<channel_driver> open_connected(const address& remote, const address& local,
                                               const datagram_options& options) {
  const std::string doing = "connect " + remote.to_string();
  // The kernel would accept it, and leave the socket unconnected.
  if (remote.is_ip() && remote.port() == 0) throw error(std::errc::invalid_argument, doing, "name a port");
  // A unix socket gets no reply unless it has a name, and with an empty one the kernel picks.
  const address from = local == address() && !remote.is_ip() ? address::unix_socket("") : local;
  bound_socket bound =
      bind_for_connect(open_socket(remote, options, doing), from, remote, options.file, doing);
  value_or_throw(sockets().connect(bound.socket.get(), remote), doing);
  return drive(std::move(bound), remote.kind(), options, remote);
}

}  // namespace

std::vector<std::unique_ptr<channel_driver>> bind_datagrams(const address& where, std::size_t count,
                                                            const datagram_options& options) {
  const std::string doing = "bind " + where.to_string();
  if (count > 1 && !options.groups.empty())
    throw error(std::errc::invalid_argument, doing,
                "each loop's socket would get a copy of a group's datagrams");
  bound_socket first = open_bound(where, options);
  const int number = first.socket.get();
  std::vector<std::unique_ptr<channel_driver>> drivers;
  drivers.push_back(drive(std::move(first), where.kind(), options));
  if (count == 1 || !where.is_ip()) return drivers;

  // The first shares its port only now that it has it, so that it does not silently join another server.
  option_setter{.socket = number, .doing = doing}.turn("reuse_port", SOL_SOCKET, SO_REUSEPORT, true);
  datagram_options shared = options;
  shared.reuse_port = true;
  const address bound = sockets().local_address(number);
  while (drivers.size() < count) drivers.push_back(drive(open_bound(bound, shared), where.kind(), shared));
  return drivers;
}

std::unique_ptr<channel_driver> connect_datagrams(const std::vector<address>& remotes, const address& local,
                                                  const datagram_options& options) {
  std::optional<error> first_failure;
  for (const address& each : remotes) {
    try {
      return open_connected(each, local, options);
    } catch (const error& failure) {
      if (!first_failure) first_failure = failure;
    }
  }
  throw first_failure.value();
}

std::unique_ptr<channel_driver> adopt_datagrams(descriptor socket, const datagram_options& options) {
  const std::string doing = adopting(socket);
  const family kind = adopt_socket(socket, socket_use::datagrams);
  apply_all(socket.get(), kind, options, doing);
  const address local = sockets().local_address(socket.get());
  if (local.is_any()) ask_for_arrival_addresses(socket.get(), kind, doing);
  // The first send would bind it, and the channel would not know its port.
  if (local.is_ip() && local.port() == 0) value_or_throw(sockets().bind(socket.get(), local), doing);
  return drive({.socket = std::move(socket)}, kind, options);
}

}  // namespace sluice::detail
