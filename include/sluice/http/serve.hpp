#pragma once

#include <sluice/http/router.hpp>
#include <sluice/http/server_codec.hpp>

namespace sluice::http {

/// The pipeline of an HTTP/1.1 server: the codec and the routes. Throws if an option is invalid.
///
///     sluice::server_bootstrap(loops).pipeline(http::serve(routes)).bind("127.0.0.1:8080");
pipeline_builder serve(const router& routes, const server_options& options = {});

}  // namespace sluice::http
