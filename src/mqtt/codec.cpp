#include <sluice/mqtt/codec.hpp>

#include "mqtt/connection.hpp"

namespace sluice::mqtt {

server_codec::server_codec(const options& settings)
    : codec(std::make_unique<detail::connection>(detail::side::server, settings)) {}

client_codec::client_codec(const options& settings)
    : codec(std::make_unique<detail::connection>(detail::side::client, settings)) {}

codec::codec(std::unique_ptr<detail::connection> made) : connection_(std::move(made)) {}
codec::codec(codec&& other) noexcept : decoder_driver(other), connection_(std::move(other.connection_)) {}
codec::~codec() = default;

void codec::on_active(context& ctx) { connection_->start(ctx); }
void codec::on_shutdown(context& /*ctx*/) { connection_->note_shutdown(); }
void codec::on_flush(context& ctx) { connection_->flush(ctx); }
void codec::on_output_closing(context& ctx) { connection_->write_last(ctx); }

void codec::on_write(context& ctx, publish&& message) { connection_->write(ctx, message); }
void codec::on_write(context& ctx, prepared&& message) { connection_->write(ctx, message); }
void codec::on_write(context& ctx, puback&& step) { connection_->write_step(ctx, std::move(step)); }
void codec::on_write(context& ctx, pubrec&& step) { connection_->write_step(ctx, std::move(step)); }
void codec::on_write(context& ctx, pubrel&& step) { connection_->write_step(ctx, std::move(step)); }
void codec::on_write(context& ctx, pubcomp&& step) { connection_->write_step(ctx, std::move(step)); }
void codec::write(context& ctx, packet&& any) { connection_->write(ctx, std::move(any)); }

void codec::decode_all(context& ctx, bytes& input) { connection_->read(ctx, input); }

std::size_t codec::awaited_size(std::string_view input) const {
  return detail::fixed_header(input).packet_size();
}

void codec::decode_end(context& ctx, bytes& leftover, bool is_new) {
  connection_->read_end(ctx, leftover, is_new);
}

}  // namespace sluice::mqtt
