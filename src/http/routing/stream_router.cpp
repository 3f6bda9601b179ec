#include <sluice/http/versions.hpp>

#include "http/routing/dispatch.hpp"

namespace sluice::http {

stream_router::stream_router(const router& routes) : routes_(detail::with_own_count(routes.table_)) {}

pipeline_builder stream_router::builder() const {
  return [routes = routes_](pipeline& handlers) { handlers.add(route_handler(routes)); };
}

std::optional<stream_router::routed_request> stream_router::answer_or_route(context& codec, request&& asked,
                                                                            listener& told) const {
  const detail::route_form* const later = detail::dispatch(*routes_, codec, asked, [&](response&& answer) {
    detail::finish_answer(*routes_, codec, asked, answer);
    told.on_answer(std::move(answer));
  });
  if (later == nullptr) return std::nullopt;
  return routed_request{.asked = std::move(asked), .chosen = later};
}

}  // namespace sluice::http
