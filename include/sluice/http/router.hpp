#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/http/route.hpp>
#include <sluice/http/route_handler.hpp>

namespace sluice::http {

/// What a `router` does with all its routes. The limits of the connection are in `server_options`.
struct router_options {
  /// For routes that take the request whole; a larger body gets 413. No more than this is skipped of a body
  /// that is not read, before the connection is closed.
  std::size_t max_body = default_frame_limit;

  /// Takes a FIN to mean that the client has gone, and cancels its routes at once. That frees what they hold
  /// when a browser leaves, but a client that only half-closes loses the answers that are still worked on.
  bool cancel_on_fin = false;
};

/// Chooses a route by method and path, and sends the answers in the order of the requests.
///
/// A pattern is a path whose segments may be `:name`, for any one that is not empty, or at the end `*name`,
/// for all the rest. A fixed segment goes before a `:name`, and that before a `*name`. The pattern "*" is for
/// CONNECT and "OPTIONS *". A GET route serves HEAD too. With no route, the answer is 404, or 405 with
/// `Allow`.
///
/// Pipelined GET, HEAD and OPTIONS requests without a body run side by side. Any other runs alone.
///
/// Fill it before it serves. Handlers keep the routes as they were when they were made.
class router {
 public:
  explicit router(const router_options& options = {});

  /// Adds a route. Throws `std::errc::invalid_argument` for a bad pattern, or one that this method has
  /// already.
  router& on(std::string_view method, std::string_view pattern, route answer);

  /// This and the next four are `on` for one method each.
  router& get(std::string_view pattern, route answer) { return on("GET", pattern, std::move(answer)); }
  router& post(std::string_view pattern, route answer) { return on("POST", pattern, std::move(answer)); }
  router& put(std::string_view pattern, route answer) { return on("PUT", pattern, std::move(answer)); }
  router& patch(std::string_view pattern, route answer) { return on("PATCH", pattern, std::move(answer)); }
  router& del(std::string_view pattern, route answer) { return on("DELETE", pattern, std::move(answer)); }

  /// For the methods that have no route of their own there.
  router& any(std::string_view pattern, route answer);

  /// In place of the 404.
  router& otherwise(route answer);

  /// Each check sees every head, before its route is chosen and its body read. It may change it, or answer
  /// it. In its path, letters, digits and `-._~` are never escaped, so "/%61dmin" cannot pass for other than
  /// "/admin".
  router& before(std::function<std::optional<response>(request_head&)> check);

  /// Each sees the head of every final answer, and may change it.
  router& after(std::function<void(const request_head&, response_head&)> change);

  /// For the end of a pipeline of your own, behind a `server_codec`. It can be offloaded.
  route_handler handler() const { return route_handler(table_); }

 private:
  friend class stream_router;

  detail::route_table& own_table();

  std::shared_ptr<detail::route_table> table_;
};

}  // namespace sluice::http
