#include <sluice/http/aggregator.hpp>

#include <sluice/http/versions.hpp>

namespace sluice::http {

void request_aggregator::on_read(context& ctx, request_head&& head) {
  if (has_refused_) return;
  if (!head.has_body) return ctx.pass(request(std::move(head)));
  if (!current_.emplace(std::move(head), max_body_).begin(ctx)) refuse(ctx);
}

void request_aggregator::on_read(context& ctx, bytes piece) {
  if (has_refused_) return;
  if (!current_) return ctx.pass(std::move(piece));  // The connection has switched protocols.
  if (!current_->add(std::move(piece))) refuse(ctx);
}

void request_aggregator::on_read(context& ctx, body_end end) {
  if (current_) ctx.pass(std::exchange(current_, std::nullopt)->finish(std::move(end.trailers)));
}

void request_aggregator::refuse(context& ctx) {
  refusal too_large{.request = current_->message().number, .cause = current_->too_large()};
  has_refused_ = true;
  current_.reset();
  ctx.write(std::move(too_large));
}

void response_aggregator::on_read(context& ctx, response_head&& head) {
  if (head.is_interim()) return;
  if (!head.has_body) return ctx.pass(response(std::move(head)));
  if (!current_.emplace(std::move(head), max_body_).begin(ctx)) give_up(ctx);
}

void response_aggregator::on_read(context& ctx, bytes piece) {
  if (!current_) return ctx.pass(std::move(piece));
  if (!current_->add(std::move(piece))) give_up(ctx);
}

void response_aggregator::on_read(context& ctx, body_end end) {
  if (current_) ctx.pass(std::exchange(current_, std::nullopt)->finish(std::move(end.trailers)));
}

void response_aggregator::give_up(context& ctx) {
  const error cause = response_error(std::exchange(current_, std::nullopt)->too_large());
  ctx.pass_error(cause);
  ctx.fail(cause);
}

}  // namespace sluice::http
