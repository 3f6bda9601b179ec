#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include <sluice/http/exchange.hpp>
#include <sluice/http/server_codec.hpp>
#include <sluice/loop/awaitables.hpp>

namespace sluice::http {

namespace detail {
struct route_table;
class route_service;
}  // namespace detail

/// What answers a request. It is any function of one of these forms, and all loops may call it at once.
///
/// | Form                        | The request's body | The answer                                      |
/// |-----------------------------|--------------------|-------------------------------------------------|
/// | `response(request)`         | Is there           | At once                                         |
/// | `task<response>(request)`   | Is there           | From a coroutine on the handler's loop          |
/// | `future<response>(request)` | Is there           | From anywhere                                   |
/// | `task<>(exchange&)`         | Streams            | Streams from a coroutine, whose end finishes it |
/// | `void(exchange)`            | Streams            | Streams from anywhere                           |
///
/// The request can also be taken by reference. An exception gives 500 and is logged, unless it is a
/// `status_error`. If the client goes away, a coroutine is cancelled, and so is a future that stands for an
/// operation.
class route {
 public:
  using immediate = std::function<response(request&)>;
  using deferred = std::function<task<response>(request&)>;
  using streaming = std::function<task<>(exchange&)>;
  using detached = std::function<void(exchange)>;

  template <class Function>
    requires(!std::same_as<Function, route>)
  route(Function function) : form(erased(std::move(function))) {}  // NOLINT(google-explicit-constructor)

  std::variant<immediate, deferred, streaming, detached> form;

 private:
  template <class Function>
  static decltype(auto) call(const Function& function, request& whole) {
    if constexpr (std::invocable<const Function&, request&>) {
      return function(whole);
    } else if constexpr (std::same_as<std::invoke_result_t<const Function&, request>, task<response>>) {
      return function(std::move(whole));  // It may keep a reference.
    } else {
      return function(whole.share());
    }
  }

  static task<response> awaited(future<response> answer) { co_return co_await answer; }

  template <class Function>
  static auto erased(Function function) {
    if constexpr (std::invocable<const Function&, request&> || std::invocable<const Function&, request>) {
      using answer = decltype(call(function, std::declval<request&>()));
      auto calling = [function = std::move(function)](request& whole) { return call(function, whole); };
      if constexpr (std::same_as<answer, future<response>>) {
        return deferred([calling = std::move(calling)](request& whole) { return awaited(calling(whole)); });
      } else if constexpr (std::same_as<answer, task<response>>) {
        return deferred(std::move(calling));
      } else {
        static_assert(std::convertible_to<answer, response>,
                      "a route that takes a request gives a response, or a task or future of one");
        return immediate(std::move(calling));
      }
    } else if constexpr (std::is_invocable_r_v<task<>, const Function&, exchange&>) {
      return streaming(std::move(function));
    } else {
      static_assert(
          requires {
            { function(std::declval<exchange>()) } -> std::same_as<void>;
          } && std::invocable<const Function&, exchange>,
          "a route takes a request, or is task<>(exchange&) or void(exchange); it cannot be mutable");
      return detached(std::move(function));
    }
  }
};

struct router_options {
  /// For routes that take the request whole; a larger body gets 413. No more than this is skipped of a body
  /// that is not read, before the connection is closed.
  std::size_t max_body = default_frame_limit;
};

/// A request whose route `router::answer_or_choose` has chosen. A handler of that router runs it.
struct chosen_route {
  request asked;
  const route* answer;
};

/// Takes the answer to a request that has no channel of its own.
class answer_taker {
 public:
  virtual void take(response&& whole) = 0;

 protected:
  ~answer_taker() = default;
};

/// The last handler of a server's pipeline, which `router::handler` makes.
class route_handler final : public reader<request_head&&, bytes, body_end, chosen_route&&>,
                            public observer<request_failed> {
 public:
  explicit route_handler(std::shared_ptr<const detail::route_table> routes);
  route_handler(route_handler&& other) noexcept;
  ~route_handler() override;

  void on_read(context& ctx, request_head&& head) override;
  void on_read(context& ctx, bytes piece) override;
  void on_read(context& ctx, body_end end) override;
  void on_read(context& ctx, chosen_route&& chosen) override;
  void on_event(context& ctx, const request_failed& failure) override;
  void on_writability_changed(context& ctx) override;
  void on_shutdown(context& ctx) override;
  void on_removed(context& ctx) override;

 private:
  detail::route_service& service(context& ctx);

  std::shared_ptr<const detail::route_table> routes_;
  std::unique_ptr<detail::route_service> service_;  // Only once a request has outlived its call.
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

  /// Throws `std::errc::invalid_argument` for a bad pattern, or one that this method has already.
  router& on(std::string_view method, std::string_view pattern, route answer);

  router& get(std::string_view pattern, route answer) { return on("GET", pattern, std::move(answer)); }
  router& post(std::string_view pattern, route answer) { return on("POST", pattern, std::move(answer)); }
  router& put(std::string_view pattern, route answer) { return on("PUT", pattern, std::move(answer)); }
  router& patch(std::string_view pattern, route answer) { return on("PATCH", pattern, std::move(answer)); }
  router& erase(std::string_view pattern, route answer) { return on("DELETE", pattern, std::move(answer)); }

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

  route_handler handler() const { return route_handler(table_); }

  /// Adds a `handler`. Take one for each connection that has streams, so that they share no count with other
  /// loops.
  pipeline_builder builder() const;

  /// For a codec that would open a channel for each request. If there is an answer at once, `taker` gets it,
  /// and the result is null. Else open the channel, and have its handler read a `chosen_route`.
  const route* answer_or_choose(context& codec, request& asked, answer_taker& taker) const;

 private:
  detail::route_table& own_table();

  std::shared_ptr<detail::route_table> table_;
};

/// The pipeline of an HTTP/1.1 server: the codec and the routes.
pipeline_builder serve(const router& routes, const server_options& options = {});

}  // namespace sluice::http
