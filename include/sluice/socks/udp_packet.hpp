#pragma once

#include <cstdint>

#include <sluice/buffer/buffer.hpp>
#include <sluice/transport/endpoint.hpp>

namespace sluice::socks {

/// A datagram between a client and the relay that `command::udp_associate` has set up (RFC 1928, section 7).
struct udp_packet {
  /// `data` shares the datagram's memory.
  [[nodiscard]] static result<udp_packet> parse(bytes datagram);

  /// Throws unless `remote` is a name or an IP address.
  bytes serialize() const;

  /// Where the data goes, or where it came from.
  endpoint remote;
  bytes data = {};

  /// 0 for a whole datagram. One who does not put fragments together must drop the others.
  std::uint8_t fragment = 0;
};

}  // namespace sluice::socks
