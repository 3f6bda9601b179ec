#include <sluice/websocket/codec.hpp>

#include "websocket/session.hpp"

namespace sluice::websocket {

codec::codec(side ours, const options& settings, const std::optional<deflate_parameters>& deflate)
    : session_(std::make_unique<detail::session>(ours, settings, deflate)) {}

codec::codec(codec&& other) noexcept : session_(std::move(other.session_)) {}
codec::~codec() = default;

void codec::on_added(context& ctx) { session_->join(ctx); }
void codec::on_active(context& ctx) { session_->watch_peer(ctx); }
void codec::on_read(context& ctx, bytes input) { session_->read(ctx, std::move(input)); }
void codec::on_input_closed(context& ctx) { session_->read_end(ctx); }
void codec::on_writability_changed(context& ctx) { session_->write_owed_pong(ctx); }
void codec::on_shutdown(context& /*ctx*/) { session_->note_shutdown(); }

void codec::on_write(context& ctx, message&& whole) { session_->writer().write(ctx, std::move(whole)); }
void codec::on_write(context& ctx, chain&& plain) { session_->writer().write(ctx, std::move(plain)); }
void codec::on_write(context& ctx, fragment&& piece) { session_->writer().write(ctx, std::move(piece)); }
void codec::on_write(context& ctx, prepared&& shared) { session_->writer().write(ctx, std::move(shared)); }
void codec::on_write(context& ctx, source&& content) { session_->writer().write(ctx, std::move(content)); }
void codec::on_write(context& ctx, ping&& question) { session_->write_ping(ctx, question); }
void codec::on_write(context& ctx, close&& farewell) { session_->close_with(ctx, farewell); }

char* codec::frame_in_place(std::string_view plain, char* out) const noexcept {
  return session_->writer().frame_in_place(plain, out);
}

void codec::on_flush(context& ctx) { session_->flush(ctx); }
void codec::on_close(context& ctx) { session_->write_close(ctx); }

}  // namespace sluice::websocket
