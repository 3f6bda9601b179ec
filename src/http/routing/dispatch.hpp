#pragma once

// From a request to its route, through the router's hooks.

#include <expected>
#include <optional>

#include <sluice/http/status.hpp>

#include "http/messages/message_access.hpp"
#include "http/routing/path_segments.hpp"
#include "http/routing/route_table.hpp"

namespace sluice::http::detail {

/// What a route that has failed answers with. It logs what is not meant for the client.
response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause);

/// The same, inside a `catch`.
response answer_for_exception(context& ctx, const request_head& asked);

[[noreturn]] void refuse_interim_answer(int status);

/// For what a route or a check returns. After an interim one, the next request's answer would pass for this
/// one's.
inline void require_final(const response& answer) {
  if (answer.is_interim()) [[unlikely]] {
    refuse_interim_answer(answer.status);
  }
}

/// Lets the `after` hooks see a final head. If one throws, it gives the answer to send in its place.
std::optional<response> apply_changes(const route_table& routes, context& ctx, const request_head& asked,
                                      response_head& answer);

/// The same for a whole answer, which it changes or replaces.
[[gnu::always_inline]] inline void finish_answer(const route_table& routes, context& ctx,
                                                 const request_head& asked, response& answer) {
  if (routes.changes.empty()) return;
  if (auto instead = apply_changes(routes, ctx, asked, answer)) answer = std::move(*instead);
}

/// Finishes and writes an answer that waits for nothing, and so needs no exchange. If it ends the connection,
/// `ignore_from` first gets the number of the next request.
template <class IgnoreFrom>
[[gnu::always_inline]] inline void write_at_once(const route_table& routes, context& ctx,
                                                 const request_head& asked, response&& answer,
                                                 IgnoreFrom ignore_from) {
  finish_answer(routes, ctx, asked, answer);
  if (says_close(answer.headers)) ignore_from(asked.number + 1);
  ctx.write(std::move(answer));
}

/// It has one `return`, so that the answer is made in its place and never moved.
[[gnu::always_inline]] inline response call_immediate(const immediate_route& immediate, request& asked) {
  response answer = immediate(asked);
  require_final(answer);
  return answer;
}

/// What the route returns, or the answer for what it throws.
[[gnu::always_inline]] inline response answer_of(const immediate_route& immediate, context& ctx,
                                                 request& asked) {
  try {
    return call_immediate(immediate, asked);
  } catch (...) {
    return answer_for_exception(ctx, asked);
  }
}

/// The request's route, or else the answer of a check or of the router itself.
[[gnu::always_inline]] inline std::expected<const route_form*, response> choose_route(
    const route_table& routes, context& ctx, request& asked) {
  try {
    if (!routes.checks.empty()) decode_needless_escapes(asked);
    for (const auto& check : routes.checks) {
      if (std::optional<response> answer = check(asked)) {
        require_final(*answer);
        return std::unexpected(std::move(*answer));
      }
    }
    const routed* found = routes.find(asked);
    if (found == nullptr) [[unlikely]] {
      if (auto answer = routes.answer_other_method(asked)) return std::unexpected(std::move(*answer));
      if (!routes.otherwise) return std::unexpected(response::for_error(status_error(404)));
      found = &*routes.otherwise;
    }
    if (!found->pattern.empty()) message_access::set_pattern(asked, found->pattern);
    return &found->form;
  } catch (...) {
    return std::unexpected(answer_for_exception(ctx, asked));
  }
}

/// Gives `give` the answer if there is one at once. Else it returns the route. What `give` throws is not the
/// route's failure, and passes.
template <class Give>
[[gnu::always_inline]] inline const route_form* dispatch(const route_table& routes, context& ctx,
                                                         request& asked, Give give) {
  std::expected<const route_form*, response> chosen = choose_route(routes, ctx, asked);
  if (!chosen) [[unlikely]] {
    give(std::move(chosen.error()));
    return nullptr;
  }
  const auto* const immediate = std::get_if<immediate_route>(*chosen);
  if (immediate == nullptr || asked.has_body) return *chosen;
  give(answer_of(*immediate, ctx, asked));
  return nullptr;
}

}  // namespace sluice::http::detail
