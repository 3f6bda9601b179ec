#include "http/routing/dispatch.hpp"

#include <sluice/base/log.hpp>

namespace sluice::http::detail {

response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause) {
  if (!status_of(cause)) {
    // Without the query, which often holds secrets.
    log(log_level::error, connection.to_string() + ": " + std::string(asked.method()) + " " +
                              std::string(asked.path()) + ": " + cause.message());
  }
  return response::for_error(cause);
}

response answer_for_exception(context& ctx, const request_head& asked) {
  return answer_for_failed_route(ctx.channel(), asked, error::from_current_exception(""));
}

void refuse_interim_answer(int status) {
  throw error(std::errc::invalid_argument, "answer with " + std::to_string(status),
              "that is not a final status");
}

std::optional<response> apply_changes(const route_table& routes, context& ctx, const request_head& asked,
                                      response_head& answer) {
  try {
    for (const auto& change : routes.changes) change(asked, answer);
    return std::nullopt;
  } catch (...) {
    return answer_for_exception(ctx, asked);
  }
}

}  // namespace sluice::http::detail
