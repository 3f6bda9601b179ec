#include <sluice/tls/codec.hpp>

#include <sluice/base/require.hpp>
#include <sluice/transport/endpoint.hpp>

#include "tls/client_core.hpp"
#include "tls/connection.hpp"
#include "tls/server_core.hpp"

namespace sluice::tls {
namespace {

error only_bytes(std::string_view doing, const any_message& other) {
  return {sluice::errc::unhandled_message, doing, "TLS carries only bytes, not " + other.type_name()};
}

}  // namespace

codec::codec(const server_context& server)
    : connection_(std::make_unique<detail::connection>(
          [core = server.core_](const channel& /*accepted*/) { return core->make_engine(); },
          server.core_->handshake_timeout())) {}

codec::codec(const client_context& client, std::string name)
    : connection_(std::make_unique<detail::connection>(
          [core = client.core_, name = std::move(name)](const channel& connected) {
            const address remote = connected.remote_address();
            return core->make_engine(name.empty() ? connected.get(remote_name).value_or(remote.host()) : name,
                                     remote.port());
          },
          client.core_->handshake_timeout())) {}

codec codec::or_plain(const server_context& server, duration silence) {
  codec made(server);
  made.connection_->allow_plain(checked_timeout(silence, "silence", "set up TLS"));
  return made;
}

codec codec::to_proxy(const client_context& client, std::string name) {
  codec made(client, std::move(name));
  made.connection_->hide_session();
  return made;
}

codec::codec(codec&& other) noexcept : connection_(std::move(other.connection_)) {}
codec::~codec() = default;

void codec::offer(const std::vector<std::string>& protocols) {
  connection_->offer(detail::protocol_list(protocols));
}

ssl_st* codec::native() const noexcept { return connection_->native(); }

void codec::on_added(context& ctx) { ctx.begin_handshake(); }
void codec::on_active(context& ctx) { connection_->start(ctx); }
void codec::on_read(context& ctx, bytes input) { connection_->read(ctx, std::move(input)); }
void codec::on_read(context& ctx, any_message other) { connection_->give_up(ctx, only_bytes("read", other)); }
void codec::on_input_closed(context& ctx) { connection_->end_input(ctx); }
void codec::on_write(context& ctx, chain&& data) { connection_->write(ctx, std::move(data)); }
void codec::on_write(context& ctx, output_mark mark) { connection_->write(ctx, std::move(mark)); }
void codec::on_write(context& /*ctx*/, any_message other) { throw only_bytes("write", other); }
buffer* codec::gathering() noexcept { return connection_->gathering(); }
void codec::on_flush(context& ctx) { connection_->flush(ctx); }
void codec::on_output_closing(context& /*ctx*/) { connection_->note_clean_end(); }
std::size_t codec::partial_input() const noexcept { return connection_->partial_input(); }
void codec::on_removed(context& ctx) { connection_->leave(ctx); }

}  // namespace sluice::tls
