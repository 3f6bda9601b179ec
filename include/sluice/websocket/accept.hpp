#pragma once

#include <optional>
#include <string>
#include <vector>

#include <sluice/http/messages.hpp>
#include <sluice/websocket/options.hpp>
#include <sluice/websocket/terms.hpp>

namespace sluice::websocket {

/// For `accept`: whom a server admits, and on what terms.
struct accept_options {
  /// The best first. A client that offers none of them gets no subprotocol, and may then leave.
  std::vector<std::string> subprotocols = {};

  /// The sites, such as "https://example.com", whose pages may connect besides this host's own, or "*" for
  /// all. A browser lets any page try, and sends the user's cookies along. Clients that send no `Origin` may
  /// connect.
  std::vector<std::string> origins = {};

  /// Without a value, compression is refused.
  std::optional<deflate_parameters> deflate = no_context_takeover;

  options connection = {};
};

/// The answer to a request for a WebSocket: 101, or else 400, 403 or 426 with the cause. To refuse for
/// reasons of your own, give another answer.
///
/// Once the 101 is written, the HTTP handlers leave the pipeline, a `codec` joins it, and `build` adds yours.
/// That is on the channel's loop after the route has returned, so it must not refer to the request. It is
/// not called if the connection ends first. If it throws, that is logged and the channel fails.
http::response accept(const http::request_head& asked, pipeline_builder build,
                      const accept_options& settings = {});

}  // namespace sluice::websocket
