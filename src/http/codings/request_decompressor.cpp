#include <sluice/http/request_decompressor.hpp>

#include <sluice/http/status.hpp>

#include "http/codings/codings.hpp"

namespace sluice::http {

void request_decompressor::on_read(context& ctx, request_head&& head) {
  if (has_refused_) return;
  number_ = head.number;
  if (!head.has_body) return ctx.pass(std::move(head));
  decompressor_ = detail::take_coding(head.headers);
  body_size_ = 0;
  if (!detail::codings_of(head.headers).empty())
    return refuse(ctx, status_error(415, "the coding must be one of gzip, deflate, br and zstd"));
  ctx.pass(std::move(head));
}

void request_decompressor::on_read(context& ctx, bytes piece) {
  if (has_refused_) return;
  if (!decompressor_) return ctx.pass(std::move(piece));
  decompress(ctx, std::move(piece));
}

void request_decompressor::decompress(context& ctx, bytes input) {
  while (decompressor_ && (!input.empty() || decompressor_->has_more())) {
    budget_.yield_if_spent(ctx);
    if (!ctx.may_deliver()) return ctx.read_again(std::move(input));

    result<bytes> piece = decompressor_->decompress(input);
    if (!piece) return fail_body(ctx, status_error(400, piece.error().message()));
    budget_.spend(piece->size());
    body_size_ += piece->size();
    if (body_size_ > options_.max_body) {
      return fail_body(ctx, status_error(413, "the body is over " + std::to_string(options_.max_body) +
                                                  " bytes, decompressed"));
    }
    if (!piece->empty()) ctx.pass(std::move(*piece));
  }
}

void request_decompressor::on_read(context& ctx, body_end end) {
  if (has_refused_) return;
  if (const result<void> ended = decompressor_ ? decompressor_->finish() : result<void>(); !ended)
    return fail_body(ctx, status_error(400, ended.error().message()));
  decompressor_.reset();
  ctx.pass(std::move(end));
}

void request_decompressor::on_event(context& /*ctx*/, const request_failed& failure) {
  if (!decompressor_ || failure.request != number_) return;
  has_refused_ = true;
  decompressor_.reset();
}

void request_decompressor::on_removed(context& ctx) {
  // The rest of the body would pass for decompressed.
  if (decompressor_ && ctx.channel().is_open())
    ctx.fail(error(errc::truncated, "remove a request_decompressor", "it is in the middle of a body"));
  decompressor_.reset();
}

void request_decompressor::fail_body(context& ctx, const error& cause) {
  ctx.pass_event(request_failed{.request = number_, .cause = cause});
  refuse(ctx, cause);
}

void request_decompressor::refuse(context& ctx, const error& cause) {
  has_refused_ = true;
  decompressor_.reset();
  if (ctx.channel().is_open()) ctx.write(refusal{.request = number_, .cause = cause});
}

}  // namespace sluice::http
