#include <sluice/codec/decoder.hpp>

#include <sluice/buffer/buffer.hpp>

namespace sluice::detail {
namespace {

/// For an error after which nobody knows where the next message starts.
void give_up(context& ctx, bytes& input, const error& failure) {
  ctx.pass_error(failure);
  ctx.is_removed() ? ctx.unread(std::move(input)) : ctx.fail(failure);
  input = {};
}

}  // namespace

decoder_driver::decoder_driver(std::size_t limit) : limit_(limit) {
  if (limit == 0) throw error(std::errc::invalid_argument, "make a decoder", "its limit must not be 0");
}

void decoder_driver::on_added(context& ctx) {
  if (pipelines_++ == 0) return;
  const error shared(std::errc::invalid_argument, "add a decoder",
                     "it keeps input, so each channel needs its own");
  ctx.pass_error(shared);
  ctx.fail(shared);
}

void decoder_driver::on_read(context& ctx, bytes input) {
  // An earlier handler may pass more on from inside a reply. That must wait behind the input in hand.
  if (decoding_) return ctx.unread(std::move(input));
  if (!pending_.empty()) {
    buffer joined(std::move(pending_));
    input = std::move(joined.write(input));
  }
  try {
    decoding_ = true;
    decode_all(ctx, input);
    decoding_ = false;
  } catch (...) {
    decoding_ = false;
    give_up(ctx, input, error::from_current_exception("decode"));
  }
  if (input.empty()) return;
  pending_ = std::move(input);
  pending_.shrink_to_fit();
}

void decoder_driver::stop(context& ctx, bytes& input, const std::optional<error>& failure,
                          bool repeats_itself) const {
  if (failure) return give_up(ctx, input, *failure);
  if (repeats_itself) {
    return give_up(ctx, input,
                   error(errc::malformed, "decode", "the decoder gives messages but consumes no input"));
  }
  if (input.size() >= limit_) {
    give_up(ctx, input,
            error(errc::too_long, "decode", "a message is over " + std::to_string(limit_) + " bytes"));
  }
}

void decoder_driver::on_input_closed(context& ctx) {
  bytes leftover = std::move(pending_);
  decode_end(ctx, leftover);
  if (leftover.empty()) return;
  ctx.pass_input_error(error(errc::truncated, "decode",
                             "the input ended " + std::to_string(leftover.size()) + " bytes into a message")
                           .with_leftover(leftover.view()));
}

void decoder_driver::on_removed(context& ctx) {
  if (pipelines_ != 0) --pipelines_;  // It was never counted if `on_added` is overridden.
  if (pipelines_ != 0) return;        // The input is another channel's.
  forget_input();
  ctx.unread(std::move(pending_));
}

}  // namespace sluice::detail
