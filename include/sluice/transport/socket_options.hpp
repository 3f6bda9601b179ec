#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <sluice/base/error.hpp>
#include <sluice/channel/channel.hpp>

namespace sluice {

/// An integer option that has no field of its own, as `setsockopt` takes it.
struct raw_socket_option {
  int level;
  int name;
  int value;
};

/// The file that a unix socket has if it is bound to a path.
struct socket_file_options {
  /// Such as 0660. To connect or send, a peer needs the right to write. Unset, the umask decides.
  std::optional<unsigned> mode = {};

  /// Leaves the file at the end, as a server must that hands its socket on to a successor.
  bool keep = false;
};

/// Options of a TCP or unix connection. What is unset stays as the system has it. One that the kernel
/// refuses, or would silently change, makes `bind` or `connect` fail with the option's name.
struct socket_options {
  /// On, because the loop batches writes already, and Nagle's algorithm would only add delay. A unix socket
  /// needs neither this nor the next, and ignores them.
  bool no_delay = true;

  /// The silence after which the kernel starts to probe for a vanished peer. Zero turns probing off.
  std::chrono::seconds keep_alive = std::chrono::seconds(60);

  /// In bytes, within the system's limits. Setting one turns off the kernel's tuning of it.
  std::optional<int> send_buffer = {};
  std::optional<int> receive_buffer = {};

  /// How long sent data may stay unacknowledged before the connection is dropped.
  std::optional<std::chrono::milliseconds> user_timeout = {};

  /// The IPv4 type of service or the IPv6 traffic class: a multiple of 4 from 0 to 252.
  std::optional<int> traffic_class = {};

  /// Such as "cubic" or "bbr".
  std::optional<std::string> congestion_control = {};

  /// How many `descriptors` the peer of a unix socket may pass at once, up to 253. More fail the channel.
  unsigned max_descriptors = 0;

  std::vector<raw_socket_option> raw = {};
};

/// Options of a listening TCP or unix socket.
struct listener_options {
  /// How many connections may wait to be accepted. The system has a maximum of its own.
  int backlog = 65535;

  /// Lets a restarted server bind while its old connections linger.
  bool reuse_address = true;

  /// Lets other sockets, also of other processes, bind the same port and share its connections.
  bool reuse_port = false;

  /// Gives each working loop a listener of its own, with SO_REUSEPORT, so that no connection changes threads.
  /// A unix socket has only one listener.
  bool per_loop = false;

  /// Keeps IPv4 clients off a listener on `[::]`.
  bool ipv6_only = false;

  socket_file_options file = {};

  std::vector<raw_socket_option> raw = {};
};

/// Applies all of `options` but `max_descriptors` to an open connection. Only for the channel's loop.
[[nodiscard]] result<void> set_socket_options(const channel& connection, const socket_options& options);

/// Reads an integer option of a connection or a listener. Only for the channel's loop.
[[nodiscard]] result<int> get_socket_option(const channel& socket, int level, int name);

}  // namespace sluice
