#pragma once

#include <functional>

#include <sluice/channel/pipeline.hpp>
#include <sluice/transport/endpoint.hpp>

namespace sluice {

/// A proxy on the way to a server, for `client_bootstrap::through`. `socks::proxy` and `http::proxy` make
/// one.
struct proxy_hop {
  endpoint server;

  /// Adds the handlers that ask this proxy for a tunnel, the last of which is usually a `tunnel_handshake`.
  /// `destination` is the next proxy, if there is one. Several loops may call it at once.
  std::function<void(pipeline& handlers, const endpoint& destination)> add_handlers;
};

}  // namespace sluice
