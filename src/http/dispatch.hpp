#pragma once

// From a request to its route, through the router's hooks.

#include <optional>

#include "http/own_answers.hpp"
#include "http/route_table.hpp"
#include "http/wire.hpp"

namespace sluice::http::detail {

/// What a route that has thrown answers with. It logs what is not meant for the client.
response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause);

/// Lets the `after` hooks see a final head. If one throws, it gives the answer to send in its place.
std::optional<response> apply_changes(const route_table& routes, const channel& connection,
                                      const request_head& asked, response_head& answer);

/// Gives `now` the answer if there is one at once, and else gives `later` the route.
template <class Now, class Later>
[[gnu::always_inline]] inline void dispatch(const route_table& routes, context& ctx, request& asked, Now now,
                                            Later later) {
  const routed* found = nullptr;
  try {
    if (!routes.checks.empty()) decode_needless_escapes(asked);
    for (const auto& check : routes.checks) {
      if (std::optional<response> answer = check(asked)) return now(as_final(std::move(*answer)));
    }
    found = routes.find(asked);
    if (found == nullptr) [[unlikely]] {
      if (std::optional<response> answer = routes.answer_other_method(asked)) return now(std::move(*answer));
      if (!routes.otherwise) return now(answer_for(status_error(404)));
      found = &*routes.otherwise;
    }
    if (!found->pattern.empty()) wire::set_pattern(asked, found->pattern);
    const auto* const immediate = std::get_if<route::immediate>(&found->answer.form);
    if (immediate != nullptr && !asked.has_body) return now(as_final((*immediate)(asked)));
  } catch (...) {
    return now(answer_for_failed_route(ctx.channel(), asked, error::from_current_exception("")));
  }
  later(found->answer);
}

}  // namespace sluice::http::detail
