#pragma once

#include <string>

#include <sluice/channel/channel.hpp>

namespace sluice {

/// The membership of a multicast group.
struct membership {
  /// Such as "239.1.2.3" or "ff15::1".
  std::string group;

  /// Such as "eth0". Without one, the routing table decides.
  std::string interface = {};

  /// The only sender to listen to. Without one, all are heard.
  std::string source = {};
};

/// Has a datagram socket hear a group. From its first join on, it gets only the groups that it is a member of
/// itself. Any thread may call this.
[[nodiscard]] future<void> join_multicast(const channel& socket, membership which);

/// Ends a membership. Any thread may call this.
[[nodiscard]] future<void> leave_multicast(const channel& socket, membership which);

}  // namespace sluice
