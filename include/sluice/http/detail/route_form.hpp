#pragma once

// Internal: a route's function, reduced to one of the four forms that the router runs.

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>
#include <variant>

#include <sluice/http/exchange.hpp>
#include <sluice/loop/awaitables.hpp>

namespace sluice::http::detail {

using immediate_route = std::function<response(request&)>;
using deferred_route = std::function<task<response>(request&)>;
using streaming_route = std::function<task<>(exchange&)>;
using detached_route = std::function<void(exchange)>;
using route_form = std::variant<immediate_route, deferred_route, streaming_route, detached_route>;

/// A request whose route a `stream_router` has chosen. A handler of that router runs it.
struct [[gnu::visibility("default")]] chosen_route {
  request asked;
  const route_form* chosen;
};

template <class Function>
decltype(auto) call_route(const Function& function, request& whole) {
  if constexpr (std::invocable<const Function&, request&>) {
    return function(whole);
  } else if constexpr (std::same_as<std::invoke_result_t<const Function&, request>, task<response>>) {
    return function(std::move(whole));  // It may keep a reference.
  } else {
    return function(whole.share());
  }
}

task<response> await_answer(future<response> answer);

template <class Function>
auto route_form_of(Function function) {
  if constexpr (std::invocable<const Function&, request&> || std::invocable<const Function&, request>) {
    using answer = decltype(call_route(function, std::declval<request&>()));
    auto calling = [function = std::move(function)](request& whole) { return call_route(function, whole); };
    if constexpr (std::same_as<answer, future<response>>) {
      return deferred_route(
          [calling = std::move(calling)](request& whole) { return await_answer(calling(whole)); });
    } else if constexpr (std::same_as<answer, task<response>>) {
      return deferred_route(std::move(calling));
    } else {
      static_assert(std::convertible_to<answer, response>,
                    "a route that takes a request gives a response, or a task or future of one");
      return immediate_route(std::move(calling));
    }
  } else if constexpr (std::is_invocable_r_v<task<>, const Function&, exchange&>) {
    return streaming_route(std::move(function));
  } else {
    static_assert(
        requires {
          { function(std::declval<exchange>()) } -> std::same_as<void>;
        } && std::invocable<const Function&, exchange>,
        "a route takes a request, or is task<>(exchange&) or void(exchange); it cannot be mutable");
    return detached_route(std::move(function));
  }
}

}  // namespace sluice::http::detail
