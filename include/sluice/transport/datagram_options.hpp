#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sluice/transport/multicast.hpp>
#include <sluice/transport/socket_options.hpp>

namespace sluice {

/// Options of a UDP or unix datagram socket. What is unset stays as the system has it. One that the kernel
/// refuses, or would silently change, makes `bind` or `connect` fail with the option's name.
struct datagram_options {
  /// In bytes, within the system's limits. UDP drops what does not fit in the receive buffer.
  std::optional<int> send_buffer = {};
  std::optional<int> receive_buffer = {};

  /// Lets several sockets bind one port. Each gets every broadcast and multicast datagram.
  bool reuse_address = false;

  /// Lets other sockets, also of other processes, bind the same port and share its peers.
  bool reuse_port = false;

  /// Keeps IPv4 peers off a socket on `[::]`.
  bool ipv6_only = false;

  /// Allows sending to a broadcast address.
  bool broadcast = false;

  /// Lets runs of datagrams to or from one peer cross the kernel as one packet (GSO and GRO). Neither the
  /// handlers nor the peer can tell, but a capture on this host shows the large packets.
  bool segmentation_offload = true;

  /// The IPv4 type of service or the IPv6 traffic class: a multiple of 4 from 0 to 252.
  std::optional<int> traffic_class = {};

  /// The groups to join at the start.
  std::vector<membership> groups = {};

  /// Where multicast datagrams leave, such as "eth0". Without one, the routing table decides.
  std::string multicast_interface = {};

  /// 1 keeps them on the local network, and 0 on this host.
  int multicast_hops = 1;

  /// Whether members on this host get them too.
  bool multicast_loop = true;

  /// How many descriptors a datagram on a unix socket may bring, up to 253. One with more is an error event.
  unsigned max_descriptors = 0;

  socket_file_options file = {};
  std::vector<raw_socket_option> raw = {};
};

}  // namespace sluice
