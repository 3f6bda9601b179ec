#pragma once

// A destination that lies behind a proxy.

#include <string>

#include <sluice/transport/endpoint.hpp>

#include "transport/names/host_name.hpp"

namespace sluice::detail {

/// Unix sockets, names within the process and zones mean something only on this machine.
inline void check_proxied(const endpoint& destination) {
  if (destination.has_name() || (destination.literal().is_ip() && destination.literal().scope() == 0)) return;
  throw error(std::errc::invalid_argument, "tunnel to " + destination.to_string(),
              "a proxy needs a name, or an IP address without a zone");
}

/// Its `remote_name`. An address counts too, since the channel's own is the proxy's.
inline std::string proxied_name(const endpoint& destination) {
  return destination.has_name() ? std::string(without_final_dot(destination.name()))
                                : destination.literal().host();
}

}  // namespace sluice::detail
