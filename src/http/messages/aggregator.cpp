#include <sluice/http/aggregator.hpp>

#include <sluice/http/status.hpp>

#include "http/messages/wire.hpp"

namespace sluice::http {

bool body_gatherer::admits(const headers& declaring) const noexcept {
  return !detail::wire::has_any(declaring, detail::notable::content_length) ||
         detail::parse_length(declaring.find("Content-Length").value_or("")) <= limit_;
}

bool body_gatherer::add(bytes piece) {
  if (piece.size() > limit_ - gathered_.size()) return false;
  if (gathered_.empty()) {
    gathered_ = std::move(piece);
    gathered_.shrink_to_fit();
  } else {
    gathered_ = std::move(buffer(std::move(gathered_)).write(piece));
  }
  return true;
}

error body_gatherer::too_large() const {
  return status_error(413, "the body is over " + std::to_string(limit_) + " bytes");
}

void request_aggregator::on_read(context& ctx, request_head&& head) {
  if (has_refused_) return;
  if (!head.has_body) return ctx.pass(request(std::move(head)));
  if (!body_.admits(head.headers)) return refuse(ctx, head.number);
  current_.emplace(std::move(head)).shrink_to_fit();
  if (current_->expects_continue()) ctx.write(go_ahead{current_->number});
}

void request_aggregator::on_read(context& ctx, bytes piece) {
  if (has_refused_) return;
  if (!current_) return ctx.pass(std::move(piece));  // The connection has switched protocols.
  if (!body_.add(std::move(piece))) refuse(ctx, current_->number);
}

void request_aggregator::on_read(context& ctx, body_end end) {
  if (!current_) return;
  request whole = *std::exchange(current_, std::nullopt);
  whole.body = body_.take();
  whole.trailers = std::move(end.trailers);
  ctx.pass(std::move(whole));
}

void request_aggregator::refuse(context& ctx, std::uint32_t number) {
  has_refused_ = true;
  current_.reset();
  body_.take();
  ctx.write(refusal{.request = number, .cause = body_.too_large()});
}

void response_aggregator::on_read(context& ctx, response_head&& head) {
  if (head.status < 200 && head.status != 101) return;
  if (!head.has_body) return ctx.pass(response(std::move(head)));
  if (!body_.admits(head.headers)) return give_up(ctx);
  current_.emplace(std::move(head)).headers.shrink_to_fit();
}

void response_aggregator::on_read(context& ctx, bytes piece) {
  if (!current_) return ctx.pass(std::move(piece));
  if (!body_.add(std::move(piece))) give_up(ctx);
}

void response_aggregator::on_read(context& ctx, body_end end) {
  if (!current_) return;
  response whole = *std::exchange(current_, std::nullopt);
  whole.body = body_.take();
  whole.trailers = std::move(end.trailers);
  ctx.pass(std::move(whole));
}

void response_aggregator::give_up(context& ctx) {
  current_.reset();
  const error cause(errc::too_long, "read a response", body_.too_large().message());
  ctx.pass_error(cause);
  ctx.fail(cause);
}

}  // namespace sluice::http
