#include <sluice/http2/codec.hpp>

#include "http2/client/client_connection.hpp"
#include "http2/server/server_connection.hpp"

namespace sluice::http2 {
namespace {

/// Calls `use(Codec&, promise<T>)` on the connection's loop.
template <class Codec, class T, class Use>
future<T> with_codec(const channel& given, std::string_view doing, Use use) {
  const channel connection = given.parent() ? given.parent() : given;
  promise<T> done(&connection.loop());
  future<T> outcome = done.get_future();
  task_function call = [connection, doing, use = std::move(use), done = std::move(done)]() mutable {
    if (!connection.is_open()) return (void)done.set_error(error(errc::closed, doing));
    auto* const found = connection.pipeline().find<Codec>();
    if (found != nullptr) return use(*found, std::move(done));
    done.set_error(error(errc::no_such_handler, doing, "the connection has no HTTP/2 codec that can"));
  };
  if (connection.loop().in_loop()) {
    call();
  } else if (!connection.loop().post(std::move(call))) {
    outcome.on_complete([](const result<T>& /*broken*/) {});
    return failed_future<T>(error(errc::stopped, doing));
  }
  return outcome;
}

}  // namespace

codec::codec(std::unique_ptr<detail::connection> made) noexcept : connection_(std::move(made)) {}
codec::codec(codec&& other) noexcept : connection_(std::move(other.connection_)) {}
codec::~codec() = default;

void codec::on_added(context& ctx) { connection_->attach(ctx); }
void codec::on_active(context& /*ctx*/) { connection_->start(); }
void codec::on_read(context& /*ctx*/, bytes input) { connection_->read(std::move(input)); }
void codec::on_input_closed(context& ctx) {
  connection_->has_ended() ? ctx.close() : connection_->end_input();
}
void codec::on_shutdown(context& /*ctx*/) { connection_->drain(); }
void codec::on_flush(context& /*ctx*/) { connection_->send(); }
void codec::on_output_closing(context& /*ctx*/) { connection_->stop_taking_streams(NGHTTP2_NO_ERROR); }
void codec::on_removed(context& /*ctx*/) { connection_->detach(); }

void codec::on_writability_changed(context& ctx) {
  if (ctx.is_writable()) connection_->send_soon();
}

void codec::on_error(context& ctx, const error& failure) {
  connection_->note_error(failure);
  ctx.pass_error(failure);
  // A timeout fails the channel with no mark, and the close may take long.
  if (!ctx.channel().is_open()) connection_->detach();
}

void codec::on_write(context& ctx, output_mark mark) {
  mark.ends_output() ? connection_->close(std::move(mark)) : ctx.pass_mark(std::move(mark));
}

void codec::on_write(context& /*ctx*/, chain&& /*data*/) {
  throw error(errc::unhandled_message, "write",
              "this connection speaks HTTP/2, so write to one of its streams");
}

server_codec::server_codec(pipeline_builder for_streams, const http::server_options& limits,
                           const options& multiplexing)
    : codec(std::make_unique<detail::server_connection>(std::move(for_streams), limits, multiplexing)) {}

server_codec::server_codec(const http::router& routes, const http::server_options& limits,
                           const options& multiplexing)
    : codec(std::make_unique<detail::server_connection>(http::stream_router(routes), limits, multiplexing)) {}

client_codec::client_codec(const http::client_codec_options& limits, const options& multiplexing)
    : codec(std::make_unique<detail::client_connection>(limits, multiplexing)) {}

future<channel> open_stream(const channel& connection, pipeline_builder build) {
  const auto open = [build = std::move(build)](client_codec& found, promise<channel> opened) {
    if (opened.is_done()) return;
    opened.set_from([&] { return detail::client_connection::of(found).open_stream(build); });
  };
  return with_codec<client_codec, channel>(connection, "open a stream", open);
}

future<duration> ping(const channel& connection) {
  return with_codec<codec, duration>(connection, "ping", [](codec& found, promise<duration> answered) {
    detail::connection::of(found).ping(std::move(answered));
  });
}

void go_away(const channel& connection) {
  const auto leave = [](codec& found, promise<void> done) {
    done.set_from([&] { detail::connection::of(found).go_away(); });
  };
  // A connection that has closed has gone away already.
  with_codec<codec, void>(connection, "go away", leave).on_complete([](const result<void>& /*ignored*/) {});
}

}  // namespace sluice::http2
