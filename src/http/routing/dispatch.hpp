#pragma once

// From a request to its route, through the router's hooks.

#include <optional>

#include "http/messages/own_answers.hpp"
#include "http/messages/wire.hpp"
#include "http/routing/route_table.hpp"

namespace sluice::http::detail {

/// What a route that has thrown answers with. It logs what is not meant for the client.
response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause);

/// Lets the `after` hooks see a final head. If one throws, it gives the answer to send in its place.
std::optional<response> apply_changes(const route_table& routes, const channel& connection,
                                      const request_head& asked, response_head& answer);

/// The same for a whole answer, which it changes or replaces.
[[gnu::always_inline]] inline void finish_answer(const route_table& routes, context& ctx,
                                                 const request_head& asked, response& answer) {
  if (routes.changes.empty()) return;
  if (auto instead = apply_changes(routes, ctx.channel(), asked, answer)) answer = std::move(*instead);
}

/// What the route returns, or the answer for what it throws.
[[gnu::always_inline]] inline response answer_of(const route::immediate& immediate, context& ctx,
                                                 request& asked) {
  try {
    return as_final(immediate(asked));
  } catch (...) {
    return answer_for_failed_route(ctx.channel(), asked, error::from_current_exception(""));
  }
}

/// Gives `give` the answer if there is one at once. Else it returns the route.
template <class Give>
[[gnu::always_inline]] inline const route* dispatch(const route_table& routes, context& ctx, request& asked,
                                                    Give give) {
  const auto now = [&](response&& answer) -> const route* { return give(std::move(answer)), nullptr; };
  try {
    if (!routes.checks.empty()) decode_needless_escapes(asked);
    for (const auto& check : routes.checks) {
      if (std::optional<response> answer = check(asked)) return now(as_final(std::move(*answer)));
    }
    const routed* found = routes.find(asked);
    if (found == nullptr) [[unlikely]] {
      if (std::optional<response> answer = routes.answer_other_method(asked)) return now(std::move(*answer));
      if (!routes.otherwise) return now(answer_for(status_error(404)));
      found = &*routes.otherwise;
    }
    if (!found->pattern.empty()) wire::set_pattern(asked, found->pattern);
    const auto* const immediate = std::get_if<route::immediate>(&found->answer.form);
    if (immediate != nullptr && !asked.has_body) return now(as_final((*immediate)(asked)));
    return &found->answer;
  } catch (...) {
    return now(answer_for_failed_route(ctx.channel(), asked, error::from_current_exception("")));
  }
}

}  // namespace sluice::http::detail
