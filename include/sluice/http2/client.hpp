#pragma once

#include <memory>

#include <sluice/http/client.hpp>
#include <sluice/http2/codec.hpp>

namespace sluice::http2 {

struct connection_options {
  /// A request waits for a stream as it would for a connection, within the bounds of `pool`.
  http::connection_options connections = {};
  options multiplexing = {};

  /// Speaks HTTP/2 for `http` URLs too, for servers that are known to.
  bool prior_knowledge = false;
};

/// For an `http::client`: one shared connection to each origin that agrees to HTTP/2, and pooled ones with
/// HTTP/1.1 to the others. Throws if an option is invalid.
std::shared_ptr<http::channel_supplier> pooled_connections(const client_bootstrap& bootstrap,
                                                           const connection_options& options = {});

/// A client that has those.
inline http::client make_client(loop_group& loops, http::client_options options = {},
                                const connection_options& connections = {}) {
  return http::client(http2::pooled_connections(client_bootstrap(loops), connections), std::move(options));
}

}  // namespace sluice::http2
