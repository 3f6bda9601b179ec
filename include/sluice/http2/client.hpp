#pragma once

#include <utility>

#include <sluice/http/client.hpp>
#include <sluice/http2/codec.hpp>

namespace sluice::http2 {

/// How a client that speaks both versions makes and keeps its connections.
struct connection_options {
  /// A request waits for a stream as it would for a connection, within the bounds of `pool`.
  http::connection_options connections = {};
  options multiplexing = {};

  /// Speaks HTTP/2 for `http` URLs too, for servers that are known to.
  bool prior_knowledge = false;
};

/// A client with one shared connection to each origin that agrees to HTTP/2, and pooled ones with HTTP/1.1 to
/// the others. Throws if an option is invalid.
http::client make_client(const client_bootstrap& bootstrap, http::client_options options = {},
                         const connection_options& connections = {});

/// The same, with a plain bootstrap on those loops.
inline http::client make_client(loop_group& loops, http::client_options options = {},
                                const connection_options& connections = {}) {
  return make_client(client_bootstrap(loops), std::move(options), connections);
}

}  // namespace sluice::http2
