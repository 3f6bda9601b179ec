#include <sluice/http/response_compressor.hpp>

#include <sluice/http/versions.hpp>

#include "http/codings/coding_policy.hpp"
#include "http/messages/message_access.hpp"

namespace sluice::http {

response_compressor::response_compressor(response_compressor_options options) : options_(std::move(options)) {
  detail::check_levels(options_);
}
response_compressor::response_compressor(response_compressor&& other) noexcept
    : options_(std::move(other.options_)) {}
response_compressor::~response_compressor() = default;

void response_compressor::on_read(context& ctx, request_head&& head) {
  unanswered_.emplace_back(head, options_);
  ctx.pass(std::move(head));
}

/// Interim heads answer nothing, and it is for the codec to refuse one that is out of place.
bool response_compressor::is_answer(const response_head& head) const noexcept {
  return !head.is_interim() && !unanswered_.empty() && !is_compressing();
}

bool response_compressor::is_compressing() const noexcept { return output_ && output_->is_open(); }

/// Only once the codec has taken the head. If it refuses one, another may come for the same request.
void response_compressor::forget_request() { unanswered_.erase(unanswered_.begin()); }

void response_compressor::start_body(context& ctx, response_head head, detail::compressed_body body) {
  head.has_body = true;
  ctx.write(std::move(head));
  if (!output_) output_ = std::make_shared<detail::compressing_output>(ctx);
  output_->begin(std::move(body));
}

void response_compressor::on_write(context& ctx, response&& whole) {
  if (!is_answer(whole)) return ctx.write(std::move(whole));
  std::optional<detail::compressed_body> body =
      detail::apply_coding(whole, detail::body_size(whole), unanswered_.front(), options_);
  if (!body) {
    ctx.write(std::move(whole));
  } else if (unanswered_.front().is_head) {
    ctx.write(response(response_head(whole)));  // Without the body, whose length is not the one to tell.
  } else if (!whole.streamed && whole.body.size() <= detail::most_compressed_at_once) {
    whole.body = detail::compress_whole(whole.body.view(), unanswered_.front(), options_);
    ctx.write(std::move(whole));
  } else {
    start_body(ctx, response_head(whole), std::move(*body));
    output_->write(std::move(whole.body));
    if (whole.streamed) output_->write(std::move(*whole.streamed));
    on_write(ctx, body_end{std::move(whole.trailers)});
  }
  forget_request();
}

void response_compressor::on_write(context& ctx, response_head&& head) {
  if (!is_answer(head)) return ctx.write(std::move(head));
  std::optional<detail::compressed_body> body =
      detail::apply_coding(head, known_length(head), unanswered_.front(), options_);
  if (body && !unanswered_.front().is_head) {
    start_body(ctx, std::move(head), std::move(*body));
  } else {
    ctx.write(std::move(head));
  }
  forget_request();
}

void response_compressor::on_write(context& ctx, chain&& piece) {
  is_compressing() ? output_->write(std::move(piece)) : ctx.write(std::move(piece));
}

void response_compressor::on_write(context& ctx, source piece) {
  is_compressing() ? output_->write(std::move(piece)) : ctx.write(std::move(piece));
}

void response_compressor::on_write(context& ctx, body_end end) {
  if (is_compressing()) output_->end();
  ctx.write(std::move(end));
}

void response_compressor::on_flush(context& /*ctx*/) {
  if (is_compressing()) output_->flush();
}

void response_compressor::on_removed(context& ctx) {
  // The rest of the body would go uncompressed.
  if (is_compressing() && ctx.channel().is_open())
    ctx.fail(error(errc::truncated, "remove a response_compressor", "it is in the middle of a body"));
  if (output_) output_->detach();
}

}  // namespace sluice::http
