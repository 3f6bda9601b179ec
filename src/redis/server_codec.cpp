#include <sluice/base/require.hpp>
#include <sluice/redis/codec.hpp>

namespace sluice::redis {

server_codec::server_codec(const server_options& options)
    : command_decoder(options.commands),
      value_encoder(options.max_gathered),
      pace_above_(options.pace_above),
      pace_timeout_(checked_timeout(options.pace_timeout, "pace_timeout", "make a Redis codec")) {}

void server_codec::on_added(context& ctx) { ctx.channel().set_pause_when_unwritable(false); }

void server_codec::on_write(context& ctx, value&& reply) {
  value_encoder::on_write(ctx, std::move(reply));
  if (is_unwritable_) [[unlikely]] {
    pace(ctx);
  }
}

void server_codec::on_writability_changed(context& ctx) {
  is_unwritable_ = !ctx.is_writable();
  if (is_unwritable_) return;
  next_look_.cancel();
  pause_.release();
}

/// Without this, a few short commands with long replies would reach the write limit before the loop had sent
/// any, however fast the client reads.
[[gnu::noinline]] void server_codec::pace(context& ctx) {
  if (pause_) return;
  const channel connection = ctx.channel();
  if (connection.queued_bytes() <= pace_above_ || stalled_at_ == connection.sent_bytes()) return;
  pause_ = ctx.pause_reading();
  watch_progress(ctx);
}

void server_codec::watch_progress(context& ctx) {
  next_look_ = ctx.schedule(pace_timeout_, [this, &ctx, before = ctx.channel().acknowledged_bytes()] {
    if (ctx.channel().acknowledged_bytes() != before) return watch_progress(ctx);
    stalled_at_ = ctx.channel().sent_bytes();
    pause_.release();
  });
}

}  // namespace sluice::redis
