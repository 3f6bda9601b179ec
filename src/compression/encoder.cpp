#include <utility>

#include <sluice/compression/codec.hpp>

namespace sluice::compression {

/// Writes wait for the end of the turn uncompressed, and count towards the water marks meanwhile. Were only
/// the output counted, whoever writes while the channel is writable could hold the loop for gigabytes.
void encoder::on_write(context& ctx, chain&& data) {
  if (state_ == state::ended) throw error(errc::closed, "write");
  if (data.empty()) return;
  if (held_.empty()) compress_later(ctx);
  held_.append_compactly(std::move(data));
  state_ = state::unflushed;
  ctx.set_held_bytes(held_.size());
}

void encoder::compress_later(context& ctx) {
  if (!flushes_only_on_request_) return ctx.flush_soon();
  ctx.schedule({}, [this, &ctx] {
    try {
      if (!held_.empty()) advance(ctx, state::unflushed);
    } catch (...) {
      ctx.fail(error::from_current_exception("compress"));  // The stream has a hole.
      throw;
    }
  });
}

void encoder::on_flush(context& ctx) {
  if (state_ == state::unflushed) advance(ctx, state::flushed);
}

void encoder::on_output_closing(context& ctx) {
  advance(ctx, state::ended);
  compressor_.release();
}

void encoder::on_inactive(context& /*ctx*/) {
  state_ = state::ended;
  held_ = {};
}

void encoder::on_removed(context& ctx) {
  if (state_ != state::unused && state_ != state::ended) advance(ctx, state::ended);
  compressor_.release();
  state_ = state::unused;
}

void encoder::advance(context& ctx, state next) {
  state_ = next;
  chain out;
  compressor_.compress(std::exchange(held_, {}), out);
  if (next == state::flushed) compressor_.flush(out);
  if (next == state::ended) compressor_.finish(out);
  if (!out.empty()) ctx.write(std::move(out));
  ctx.set_held_bytes(held_.size());  // The write may have led to another.
}

}  // namespace sluice::compression
