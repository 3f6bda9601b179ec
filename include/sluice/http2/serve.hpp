#pragma once

#include <sluice/http/serve.hpp>
#include <sluice/http2/codec.hpp>

namespace sluice::http2 {

/// The pipeline of a server that speaks HTTP/2 and HTTP/1.1 on one port. Behind TLS it offers both by ALPN,
/// and else it goes by the connection's first bytes. Throws if an option is invalid.
pipeline_builder serve(const http::router& routes, const http::server_options& limits = {},
                       const options& multiplexing = {});

/// The same without a router. `for_requests` adds what reads requests and writes responses: to each stream,
/// or behind HTTP/1.1's codec.
pipeline_builder serve(pipeline_builder for_requests, const http::server_options& limits = {},
                       const options& multiplexing = {});

}  // namespace sluice::http2
