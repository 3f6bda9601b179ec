#include <sluice/http/client_codec.hpp>

#include "http/http1/client_connection.hpp"

namespace sluice::http {

client_codec::client_codec(const client_codec_options& options)
    : connection_(std::make_unique<detail::client_connection>(options)) {}
client_codec::client_codec(client_codec&& other) noexcept
    : decoder_driver(other), connection_(std::move(other.connection_)) {}
client_codec::~client_codec() = default;

bool client_codec::is_reusable() const noexcept { return connection_->is_reusable(); }
bool client_codec::has_response_begun() const noexcept { return connection_->has_response_begun(); }

void client_codec::on_error(context& ctx, const error& failure) {
  if (failure == std::errc::connection_reset) connection_->note_cut();
  ctx.pass_error(failure);
}

void client_codec::on_write(context& ctx, request&& whole) { connection_->write(ctx, std::move(whole)); }
void client_codec::on_write(context& ctx, request_head&& head) { connection_->write(ctx, std::move(head)); }
void client_codec::on_write(context& ctx, chain&& piece) { connection_->write_body(ctx, std::move(piece)); }
void client_codec::on_write(context& ctx, source piece) { connection_->write_body(ctx, std::move(piece)); }
void client_codec::on_write(context& ctx, body_end end) { connection_->end_body(ctx, end.trailers); }

void client_codec::decode_all(context& ctx, bytes& input) { connection_->read(ctx, input); }
void client_codec::forget_input() noexcept { connection_->forget_input(); }
void client_codec::decode_end(context& ctx, bytes& leftover, bool /*is_new*/) {
  leftover = {};
  connection_->end_input(ctx);
}

}  // namespace sluice::http
