// Multicast groups, and the options for sending to them.

#include <sluice/transport/multicast.hpp>

#include <net/if.h>

#include "base/kernel_address.hpp"
#include "loop/loop_core.hpp"
#include "transport/adoption/adopted.hpp"
#include "transport/datagram/datagram_sockets.hpp"
#include "transport/sockets/control_messages.hpp"
#include "transport/sockets/option_setter.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice {
namespace detail {
namespace {

enum class change : std::uint8_t { join, leave };

/// 0, which leaves the choice to the routing table, for an empty name.
unsigned index_of(const std::string& interface, const std::string& doing) {
  if (interface.empty()) return 0;
  const unsigned index = if_nametoindex(interface.c_str());
  if (index == 0) throw error(std::errc::no_such_device, doing, "there is no interface '" + interface + "'");
  return index;
}

address parse_ip(const std::string& text, const std::string& doing) {
  const result<address> parsed = address::parse_ip(text);
  if (!parsed) throw error(parsed.error().code(), doing, parsed.error().message());
  return *parsed;
}

sockaddr_storage stored(const address& ip) {
  kernel_address converted(ip);
  sockaddr_storage storage{};
  std::memcpy(&storage, converted.get(), converted.size);
  return storage;
}

/// The kernel's words for these are about other things.
std::string_view explanation_of(std::errc refusal, change wanted) noexcept {
  switch (refusal) {
    case std::errc::address_in_use: return "the socket is a member already";
    case std::errc::address_not_available:
      return wanted == change::join ? "the socket has that source already" : "the socket is no member";
    case std::errc::no_protocol_option: return "the socket is not of the group's family";
    case std::errc::no_such_device: return "no route leads to the group; name an interface";
    case std::errc::no_buffer_space:
      return "the socket has as many groups or sources as the system allows (igmp_max_memberships, "
             "igmp_max_msf)";
    default: return {};
  }
}

void apply(int socket, change wanted, const membership& which, const std::string& context) {
  const bool joins = wanted == change::join;
  const std::string doing = context + (joins ? ": join " : ": leave ") + which.group;
  const address group = parse_ip(which.group, doing);
  if (!group.is_multicast()) throw error(std::errc::invalid_argument, doing, "it is no multicast address");
  const unsigned interface = which.interface.empty() ? group.scope() : index_of(which.interface, doing);
  const int level = group.kind() == address::family::ipv4 ? IPPROTO_IP : IPPROTO_IPV6;
  const auto set = [&](int name, const auto& value) {
    const auto done = sockets().set_option(socket, level, name, bytes_of(value));
    if (!done) throw error(done.error(), doing, explanation_of(done.error(), wanted));
  };

  // Linux would else give it every group that any socket on the host has joined.
  set(level == IPPROTO_IP ? IP_MULTICAST_ALL : IPV6_MULTICAST_ALL, 0);
  if (which.source.empty()) {
    set(joins ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP, group_req{interface, stored(group)});
  } else {
    const address source = parse_ip(which.source, doing);
    if (source.kind() != group.kind())
      throw error(std::errc::invalid_argument, doing, "the source is not of the group's family");
    set(joins ? MCAST_JOIN_SOURCE_GROUP : MCAST_LEAVE_SOURCE_GROUP,
        group_source_req{interface, stored(group), stored(source)});
  }
}

future<void> apply_on_loop(const channel& socket, change wanted, membership which) {
  auto step = [socket, wanted, which = std::move(which)] {
    const result<int> number = socket_of(socket);
    if (!number) throw number.error();
    refuse_in_simulation(socket.to_string(), "multicast");
    apply(*number, wanted, which, socket.to_string());
  };
  if (!socket.loop().in_loop()) return socket.loop().submit(std::move(step));
  promise<void> done;
  done.set_from(step);
  return done.get_future();
}

}  // namespace

void apply_multicast(int socket, address::family family, const datagram_options& options,
                     const std::string& doing) {
  const option_setter set{.socket = socket, .doing = doing};
  // An IPv6 socket uses the IPv4 options for IPv4 groups.
  const bool is_ipv6 = family == address::family::ipv6;
  if (options.multicast_hops != datagram_options().multicast_hops) {
    if (options.multicast_hops < 0 || options.multicast_hops > 255)
      set.refuse("multicast_hops", std::errc::invalid_argument, "it must be from 0 to 255");
    set("multicast_hops", IPPROTO_IP, IP_MULTICAST_TTL, options.multicast_hops);
    if (is_ipv6) set("multicast_hops", IPPROTO_IPV6, IPV6_MULTICAST_HOPS, options.multicast_hops);
  }
  if (!options.multicast_loop) {
    set.turn("multicast_loop", IPPROTO_IP, IP_MULTICAST_LOOP, false);
    if (is_ipv6) set.turn("multicast_loop", IPPROTO_IPV6, IPV6_MULTICAST_LOOP, false);
  }
  const std::string choosing = doing + ": set multicast_interface";
  if (const unsigned index = index_of(options.multicast_interface, choosing); index != 0) {
    const ip_mreqn by_index{.imr_multiaddr = {}, .imr_address = {}, .imr_ifindex = static_cast<int>(index)};
    value_or_throw(sockets().set_option(socket, IPPROTO_IP, IP_MULTICAST_IF, bytes_of(by_index)), choosing);
    if (is_ipv6) set("multicast_interface", IPPROTO_IPV6, IPV6_MULTICAST_IF, index);
  }
  for (const membership& each : options.groups) apply(socket, change::join, each, doing);
}

}  // namespace detail

future<void> join_multicast(const channel& socket, membership which) {
  return detail::apply_on_loop(socket, detail::change::join, std::move(which));
}

future<void> leave_multicast(const channel& socket, membership which) {
  return detail::apply_on_loop(socket, detail::change::leave, std::move(which));
}

}  // namespace sluice
