#include <sluice/socks/udp_packet.hpp>

#include "socks/wire.hpp"

namespace sluice::socks {

result<udp_packet> udp_packet::parse(bytes datagram) {
  constexpr std::string_view doing = "read a SOCKS5 datagram";
  constexpr std::size_t before_address = 3;
  if (datagram.size() < before_address) return std::unexpected(error(errc::truncated, doing));
  const auto fragment = datagram.take(before_address).peek<std::uint8_t>(2);
  try {
    std::optional<endpoint> remote = wire::take_endpoint(datagram);
    if (!remote) return std::unexpected(error(errc::truncated, doing));
    return udp_packet{.remote = std::move(*remote), .data = std::move(datagram), .fragment = fragment};
  } catch (const error& cause) {
    return std::unexpected(error(errc::malformed, doing, cause.message()));
  }
}

bytes udp_packet::serialize() const {
  buffer out;
  wire::write_endpoint(out.write<std::uint16_t>(0).write<std::uint8_t>(fragment), remote);
  out.write(data);
  return out;
}

}  // namespace sluice::socks
