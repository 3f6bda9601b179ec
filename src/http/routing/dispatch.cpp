#include "http/routing/dispatch.hpp"

#include <sluice/base/log.hpp>

namespace sluice::http::detail {

response answer_for_failed_route(const channel& connection, const request_head& asked, const error& cause) {
  if (!status_of(cause)) {
    // Without the query, which often holds secrets.
    log(log_level::error, connection.to_string() + ": " + std::string(asked.method()) + " " +
                              std::string(asked.path()) + ": " + cause.message());
  }
  return answer_for(cause);
}

std::optional<response> apply_changes(const route_table& routes, const channel& connection,
                                      const request_head& asked, response_head& answer) {
  try {
    for (const auto& change : routes.changes) change(asked, answer);
    return std::nullopt;
  } catch (...) {
    return answer_for_failed_route(connection, asked, error::from_current_exception(""));
  }
}

}  // namespace sluice::http::detail
