// The handler, which answers what it can at once and leaves the rest to a `route_service`.

#include "http/routing/route_service.hpp"

namespace sluice::http {

route_handler::route_handler(std::shared_ptr<const detail::route_table> routes)
    : routes_(std::move(routes)) {}
route_handler::route_handler(route_handler&& other) noexcept
    : routes_(std::move(other.routes_)), service_(std::move(other.service_)) {}
route_handler::~route_handler() = default;

detail::route_service& route_handler::service(context& ctx) {
  if (!service_) service_ = std::make_unique<detail::route_service>(ctx, routes_);
  return *service_;
}

void route_handler::on_read(context& ctx, request_head&& head) {
  if (head.has_body || (service_ && service_->is_busy())) return service(ctx).accept(std::move(head));
  request asked(std::move(head));
  const auto write = [&](response&& answer) {
    detail::write_at_once(*routes_, ctx, asked, std::move(answer),
                          [&](std::uint32_t next) { service(ctx).ignore_from(next); });
  };
  if (const detail::route_form* const later = detail::dispatch(*routes_, ctx, asked, write))
    service(ctx).run(std::move(asked), *later);
}

void route_handler::on_read(context& ctx, detail::chosen_route&& routed) {
  service(ctx).run(std::move(routed.asked), *routed.chosen);
}

void route_handler::on_read(context& ctx, bytes piece) { service(ctx).receive(std::move(piece)); }
void route_handler::on_read(context& ctx, body_end end) { service(ctx).receive_end(std::move(end.trailers)); }
void route_handler::on_event(context& ctx, const request_failed& failure) {
  service(ctx).forget(failure.request, failure.cause);
}

void route_handler::on_input_closed(context& ctx) {
  if (!routes_->options.cancel_on_fin || !service_ || !service_->has_unanswered()) return;
  ctx.fail(detail::client_has_gone());
  service_->cancel_all(detail::client_has_gone());
}

void route_handler::on_writability_changed(context& /*ctx*/) {
  if (service_) service_->wake_writers();
}

void route_handler::on_shutdown(context& ctx) { service(ctx).note_shutdown(); }

void route_handler::on_removed(context& /*ctx*/) {
  if (service_) service_->cancel_all(detail::client_has_gone());
}

}  // namespace sluice::http
