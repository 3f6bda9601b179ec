#include <string>
#include <utility>

#include <sluice/channel/pipeline.hpp>
#include <sluice/compression/codec.hpp>

namespace sluice::compression {

void decoder::on_read(context& ctx, bytes input) {
  // An earlier handler may pass more on from inside a reply. That must wait behind the input in hand.
  if (is_decoding_) return ctx.unread(std::move(input));
  is_decoding_ = true;
  try {
    decode(ctx, input);
  } catch (...) {
    give_up(ctx, error::from_current_exception("decompress"));
  }
  is_decoding_ = false;
}

void decoder::decode(context& ctx, bytes& input) {
  while (!input.empty() || decompressor_.has_more()) {
    budget_.yield_if_spent(ctx);
    if (!ctx.may_deliver()) return ctx.read_again(std::move(input));

    result<bytes> piece = decompressor_.decompress(input);
    if (!piece) return give_up(ctx, piece.error());
    budget_.spend(piece->size());
    if (!piece->empty()) ctx.pass(std::move(*piece));
    if (removes_at_end_ && decompressor_.is_at_end()) ctx.pipeline().remove(ctx);
  }
}

/// Nobody can tell where the stream goes on, so the channel fails even if a handler takes the error.
void decoder::give_up(context& ctx, const error& failure) {
  decompressor_.release();
  ctx.pass_error(failure);
  ctx.fail(failure);
}

void decoder::on_input_closed(context& ctx) {
  const result<void> outcome = decompressor_.finish();
  decompressor_.release();
  if (!outcome) ctx.pass_input_error(outcome.error());
}

void decoder::on_input_recalled(context& ctx) { expect_no_stream(ctx, "begin a handshake before"); }

void decoder::on_removed(context& ctx) {
  expect_no_stream(ctx, "remove");
  decompressor_.release();
}

/// What the library has taken of an unfinished stream cannot be handed to another reader.
void decoder::expect_no_stream(context& ctx, std::string_view doing) {
  if ((!decompressor_.has_more() && decompressor_.finish()) || !ctx.channel().is_open()) return;
  give_up(ctx, error(errc::truncated, std::string(doing) + " a compression::decoder",
                     "its stream has not ended; to switch at the end, set stop_at_end"));
}

}  // namespace sluice::compression
