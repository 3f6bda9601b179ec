#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/http/messages.hpp>
#include <sluice/tls/context.hpp>
#include <sluice/websocket/options.hpp>
#include <sluice/websocket/terms.hpp>

namespace sluice::websocket {

/// For `connect`: what a client asks for.
struct connect_options {
  std::vector<std::string> subprotocols = {};

  /// Further fields for the request, such as `Authorization` or `Origin`, but none of `Sec-WebSocket-*`.
  http::headers headers = {};

  /// Without a value, compression is not offered.
  std::optional<deflate_parameters> deflate = no_context_takeover;

  /// For a `wss` URL. Without one, the first such connect of the process reads the system's authorities,
  /// which takes the calling thread some tens of milliseconds.
  std::optional<tls::client_context> tls = {};

  options connection = {};

  /// Is given the server's final answer, a refusal too, on the channel's loop and before it is checked. If it
  /// throws, the connect fails with that.
  std::function<void(const http::response_head&)> on_response = {};
};

/// Connects to a `ws` or `wss` URL. The bootstrap's handlers come first, then any TLS, a `codec`, and those
/// that `build` adds.
///
/// The future completes after the opening handshake and their `on_active`, within the bootstrap's timeout.
/// Any status but 101 is `std::errc::connection_refused`, with the status in the message. Every other
/// failure is in the future too, also what `build` throws, and cancelling it ends the attempt.
[[nodiscard]] future<channel> connect(client_bootstrap bootstrap, std::string_view url,
                                      pipeline_builder build, connect_options settings);

/// With the default options, which GCC 12 would corrupt as a default argument inside a `co_await` expression.
[[nodiscard]] inline future<channel> connect(client_bootstrap bootstrap, std::string_view url,
                                             pipeline_builder build) {
  return connect(std::move(bootstrap), url, std::move(build), {});
}

}  // namespace sluice::websocket
