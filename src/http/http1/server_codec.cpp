#include <sluice/http/server_codec.hpp>

#include <algorithm>

#include <sluice/base/require.hpp>

#include "http/http1/server_connection.hpp"

namespace sluice::http {

void check(const server_options& options) {
  constexpr std::string_view making = "make an HTTP codec";
  if (options.max_pipelined == 0 || options.max_head == 0 || options.max_request_line == 0 ||
      options.max_request_line > UINT32_MAX) {
    throw error(std::errc::invalid_argument, making,
                "its limits must be above 0, and its request line below 4 GiB");
  }
  checked_timeout(options.head_timeout, "head_timeout", making);
  checked_timeout(options.idle_timeout, "idle_timeout", making);
  checked_timeout(options.stall_timeout, "stall_timeout", making);
}

server_codec::server_codec(const server_options& options)
    : connection_(std::make_unique<detail::server_connection>(options)) {}
server_codec::server_codec(server_codec&& other) noexcept
    : decoder_driver(other), connection_(std::move(other.connection_)) {}
server_codec::~server_codec() = default;

void server_codec::on_active(context& ctx) { connection_->start(ctx); }
void server_codec::on_shutdown(context& ctx) { connection_->drain(ctx); }
void server_codec::on_output_closing(context& /*ctx*/) { connection_->check_close(); }

void server_codec::on_write(context& ctx, response&& whole) { connection_->write(ctx, std::move(whole)); }
void server_codec::on_write(context& ctx, response_head&& head) { connection_->write(ctx, std::move(head)); }
void server_codec::on_write(context& ctx, chain&& piece) { connection_->write_body(ctx, std::move(piece)); }
void server_codec::on_write(context& ctx, source piece) { connection_->write_body(ctx, std::move(piece)); }
void server_codec::on_write(context& ctx, body_end end) { connection_->end_body(ctx, end.trailers); }
void server_codec::on_write(context& ctx, go_ahead which) { connection_->give_go_ahead(ctx, which.request); }
void server_codec::on_write(context& ctx, refusal which) {
  connection_->refuse(ctx, which.request, which.cause);
}

void server_codec::decode_all(context& ctx, bytes& input) { connection_->read(ctx, input); }
void server_codec::forget_input() noexcept { connection_->forget_input(); }

void server_codec::decode_end(context& ctx, bytes& leftover, bool /*is_new*/) {
  connection_->end_input(ctx, leftover);
}

}  // namespace sluice::http
