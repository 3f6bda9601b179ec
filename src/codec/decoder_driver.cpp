#include <sluice/codec/decoder_driver.hpp>

#include <algorithm>

#include <sluice/buffer/buffer.hpp>

namespace sluice {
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

void decoder_driver::on_read(context& ctx, bytes input) {
  // An earlier handler may pass more on from inside a reply. That must wait behind the input in hand.
  if (activity_ == activity::decoding) return ctx.unread(std::move(input));
  if (!pending_.empty()) {
    pending_.append(std::move(input));
    input = std::move(pending_);
  }
  if (activity_ == activity::idle) {
    try {
      activity_ = activity::decoding;
      decode_all(ctx, input);
      activity_ = activity::idle;
    } catch (...) {
      activity_ = activity::idle;
      give_up(ctx, input, error::from_current_exception("decode"));
    }
  }
  if (!input.empty()) keep(std::move(input));
}

[[gnu::noinline]] void decoder_driver::keep(bytes unused) {
  constexpr std::size_t worth_asking = 4096;
  constexpr std::size_t largest_read = std::size_t{256} << 10;
  pending_ = std::move(unused);
  const bool asks = pending_.size() >= worth_asking && activity_ == activity::idle;
  const std::size_t whole = asks ? awaited_size(pending_.view()) : 0;
  const std::size_t room = room_for_announced(whole, pending_.size());
  if (room == 0) return pending_.shrink_to_fit();
  // The read that ends the message may bring a part of the next.
  pending_ = buffer(std::move(pending_), room + std::min(whole / 2, largest_read));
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

/// Nothing is given to `unread` from here on, because the FIN is already past the place where it would wait.
void decoder_driver::on_input_closed(context& ctx) {
  activity_ = activity::ending;
  try {
    finish(ctx, std::move(pending_), false);
    while (!pending_.empty()) finish(ctx, std::move(pending_), true);  // It came from inside a reply.
  } catch (...) {
    activity_ = activity::idle;
    throw;
  }
  activity_ = activity::idle;
}

void decoder_driver::finish(context& ctx, bytes leftover, bool is_new) {
  decode_end(ctx, leftover, is_new);
  forget_input();
  if (leftover.empty()) return;
  if (ctx.is_removed()) return ctx.pass(std::move(leftover));
  ctx.pass_input_error(error(errc::truncated, "decode",
                             "the input ended " + std::to_string(leftover.size()) + " bytes into a message")
                           .with_leftover(leftover.view()));
}

void decoder_driver::on_removed(context& ctx) { on_input_recalled(ctx); }

void decoder_driver::on_input_recalled(context& ctx) {
  forget_input();
  if (activity_ != activity::ending) ctx.unread(std::move(pending_));
}

}  // namespace sluice
