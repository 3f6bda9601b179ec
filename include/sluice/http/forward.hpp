#pragma once

// A reverse proxy's route.

#include <string_view>

#include <sluice/http/client.hpp>
#include <sluice/http/exchange.hpp>
#include <sluice/loop/task.hpp>

namespace sluice::http {

/// The request for the server at `origin`, such as "http://10.0.0.1:8080". It is `verbatim`, and has the
/// method, the path, the query and the fields as they came, but for the fields that concern one hop. Throws
/// `std::errc::invalid_argument` if the origin has no scheme, or has a path.
client_request forwarded(const request_head& asked, std::string_view origin);

/// Sends `passed` with the exchange's body, and answers the exchange with the response. Both bodies stream at
/// once, in constant memory and with their trailers. Return it from a route, or await it in one.
///
///     routes.otherwise([upstream](http::exchange& client) {
///       return http::forward(client, upstream, http::forwarded(client.request(), "http://10.0.0.1"));
///     });
///
/// A client with `Expect: 100-continue` is told to go ahead only when the server wants its body. A server
/// that accepts the request early gets all of the body before the answer ends.
///
/// If no response comes, it logs the cause as a warning, and throws a `status_error`. That is 503 if the
/// request has never left, and the exchange can then be forwarded elsewhere. Else it is 504 after a timeout,
/// or 502. A response that is cut short throws too, which resets the client.
task<> forward(exchange& client, http::client upstream, client_request passed);

}  // namespace sluice::http
