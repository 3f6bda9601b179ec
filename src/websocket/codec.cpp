#include <sluice/websocket/codec.hpp>

#include "websocket/connection.hpp"

namespace sluice::websocket {

server_codec::server_codec(const options& settings, const std::optional<deflate_parameters>& deflate)
    : codec(std::make_unique<detail::connection>(detail::side::server, settings, deflate)) {}

client_codec::client_codec(const options& settings, const std::optional<deflate_parameters>& deflate)
    : codec(std::make_unique<detail::connection>(detail::side::client, settings, deflate)) {}

codec::codec(std::unique_ptr<detail::connection> made) noexcept : connection_(std::move(made)) {}
codec::codec(codec&& other) noexcept : connection_(std::move(other.connection_)) {}
codec::~codec() = default;

std::size_t codec::partial_input() const noexcept { return connection_->partial_input(); }

void codec::on_active(context& ctx) { connection_->watch_peer(ctx); }
void codec::on_read(context& ctx, bytes input) { connection_->read(ctx, std::move(input)); }
void codec::on_input_closed(context& ctx) { connection_->read_end(ctx); }
void codec::on_writability_changed(context& ctx) { connection_->write_owed_pong(ctx); }
void codec::on_shutdown(context& /*ctx*/) { connection_->note_shutdown(); }

void codec::on_write(context& ctx, message&& whole) { connection_->writer().write(ctx, std::move(whole)); }
void codec::on_write(context& ctx, chain&& plain) { connection_->writer().write(ctx, std::move(plain)); }
void codec::on_write(context& ctx, fragment&& piece) { connection_->writer().write(ctx, std::move(piece)); }
void codec::on_write(context& ctx, prepared&& shared) { connection_->writer().write(ctx, std::move(shared)); }
void codec::on_write(context& ctx, source&& content) { connection_->writer().write(ctx, std::move(content)); }
void codec::on_write(context& ctx, ping&& question) { connection_->write_ping(ctx, question); }
void codec::on_write(context& ctx, close&& farewell) { connection_->close_with(ctx, farewell); }

char* codec::frame_in_place(std::string_view plain, char* out) const noexcept {
  return connection_->writer().frame_in_place(plain, out);
}

void codec::on_flush(context& ctx) { connection_->flush(ctx); }
void codec::on_output_closing(context& ctx) { connection_->write_close(ctx); }

}  // namespace sluice::websocket
