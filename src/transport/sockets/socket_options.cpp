#include <sluice/transport/socket_options.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

#include <sluice/base/require.hpp>
#include <sluice/transport/unix_socket.hpp>

#include "channel/channel_core.hpp"
#include "transport/sockets/option_setter.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice {
namespace {

using detail::option_setter;

void set_keep_alive(const option_setter& set, std::chrono::seconds silence) {
  set.turn("keep_alive", SOL_SOCKET, SO_KEEPALIVE, silence.count() != 0);
  if (silence.count() == 0) return;
  // The probes take about as long again, where the system's defaults would take eleven minutes.
  constexpr int probes = 6;
  set("keep_alive", IPPROTO_TCP, TCP_KEEPIDLE, silence.count());
  set("keep_alive", IPPROTO_TCP, TCP_KEEPINTVL, std::max<std::int64_t>(silence.count() / probes, 1));
  set("keep_alive", IPPROTO_TCP, TCP_KEEPCNT, probes);
}

void set_buffer(const option_setter& set, std::string_view label, int name, int size) {
  if (size <= 0) set.refuse(label, std::errc::invalid_argument, "it must be positive");
  set(label, SOL_SOCKET, name, size);
  // The kernel silently keeps the size within its limits, and reports it doubled.
  const int granted = detail::sockets().get_option(set.socket, SOL_SOCKET, name).value_or(0) / 2;
  if (granted < size) {
    const std::string setting = name == SO_RCVBUF ? "net.core.rmem_max" : "net.core.wmem_max";
    set.refuse(
        label, std::errc::invalid_argument,
        "the system allows at most " + std::to_string(granted) + "; the sysctl " + setting + " raises that");
  }
  if (granted > size) {
    set.refuse(label, std::errc::invalid_argument, "the system needs at least " + std::to_string(granted));
  }
}

void set_congestion_control(const option_setter& set, const std::string& name) {
  const auto done =
      detail::sockets().set_option(set.socket, IPPROTO_TCP, TCP_CONGESTION, std::as_bytes(std::span(name)));
  if (done) return;
  const bool unknown = done.error() == std::errc::no_such_file_or_directory;
  set.refuse("congestion_control", done.error(), unknown ? "the kernel has no '" + name + "'" : "");
}

}  // namespace

void option_setter::buffers(std::optional<int> send, std::optional<int> receive) const {
  if (send) set_buffer(*this, "send_buffer", SO_SNDBUF, *send);
  if (receive) set_buffer(*this, "receive_buffer", SO_RCVBUF, *receive);
}

void option_setter::traffic_class(int value) const {
  // The two lowest bits are for congestion notification, and TCP would silently drop ours.
  if (value < 0 || value > 255 || value % 4 != 0) {
    refuse("traffic_class", std::errc::invalid_argument, "it must be a multiple of 4 from 0 to 252");
  }
  (*this)("traffic_class", IPPROTO_IP, IP_TOS, value);  // An IPv6 socket uses this one for IPv4 peers.
  if (detail::sockets().get_option(socket, SOL_SOCKET, SO_DOMAIN) == AF_INET6) {
    (*this)("traffic_class", IPPROTO_IPV6, IPV6_TCLASS, value);
  }
}

void option_setter::check_max_descriptors(unsigned most) const {
  if (most <= descriptors::most) return;
  refuse("max_descriptors", std::errc::invalid_argument,
         "the system allows at most " + std::to_string(descriptors::most));
}

result<int> detail::socket_of(const channel& any) {
  require(any.loop().in_loop(), "socket options are only for the channel's loop: use loop().execute()");
  const int socket = detail::channel_core::of(any).descriptor_number();
  if (socket >= 0) return socket;
  if (!any.is_open()) return std::unexpected(error(errc::closed, "use a socket option"));
  return std::unexpected(error(std::errc::not_a_socket, "use a socket option", "this channel has no socket"));
}

void detail::apply_options(int socket, address::family family, const socket_options& options,
                           const std::string& doing) {
  const option_setter set{.socket = socket, .doing = doing};
  if (family != address::family::unix_socket) {
    set.turn("no_delay", IPPROTO_TCP, TCP_NODELAY, options.no_delay);
    set_keep_alive(set, options.keep_alive);
  }
  set.buffers(options.send_buffer, options.receive_buffer);
  set.check_max_descriptors(options.max_descriptors);
  if (options.user_timeout) set("user_timeout", IPPROTO_TCP, TCP_USER_TIMEOUT, options.user_timeout->count());
  if (options.traffic_class) set.traffic_class(*options.traffic_class);
  if (options.congestion_control) set_congestion_control(set, *options.congestion_control);
  apply_options(socket, options.raw, doing);
}

void detail::apply_options(int socket, const std::vector<raw_socket_option>& options,
                           const std::string& doing) {
  const option_setter set{.socket = socket, .doing = doing};
  for (const auto& [level, name, value] : options) {
    set("option " + std::to_string(name) + " of level " + std::to_string(level), level, name, value);
  }
}

result<void> set_socket_options(const channel& connection, const socket_options& options) {
  const result<int> socket = detail::socket_of(connection);
  if (!socket) return std::unexpected(socket.error());
  try {
    detail::apply_options(*socket, connection.local_address().kind(), options, connection.to_string());
    return {};
  } catch (const error& refused) {
    return std::unexpected(refused);
  }
}

result<int> get_socket_option(const channel& socket, int level, int name) {
  result<int> number = detail::socket_of(socket);
  if (!number) return number;
  const auto value = detail::sockets().get_option(*number, level, name);
  if (!value) return std::unexpected(error(value.error(), "get option " + std::to_string(name)));
  return *value;
}

}  // namespace sluice
