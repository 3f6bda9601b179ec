#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <sluice/codec/decoder_driver.hpp>

namespace sluice {

/// The base for a decoder from a stream of bytes to messages. A decoder knows no I/O, and belongs to one
/// channel.
template <class Message>
class decoder : public decoder_driver {
 public:
  /// Takes one message from the front of `input`, which is never empty.
  ///
  /// What it consumes is gone, and the rest comes again with more behind it, so `peek` until the message is
  /// whole. After an error that consumed input, decoding goes on if a handler takes the error. An error that
  /// consumed none, or an exception, fails the channel, unless a handler closes it or removes the decoder.
  virtual decoded<Message> decode(bytes& input) = 0;

  /// Called at the peer's FIN with what is left, if anything, and again while it consumes some and leaves
  /// some. What it leaves is an `errc::truncated` error.
  virtual decoded<Message> decode_last(bytes& /*leftover*/) { return need_more; }

  bool emits_frames() const noexcept override { return std::same_as<Message, bytes>; }

 protected:
  /// `decode` sees at most `limit` bytes. Needing more than that is an `errc::too_long` error.
  explicit decoder(std::size_t limit = default_frame_limit) : decoder_driver(limit) {}

 private:
  decoded<Message> decode_within_limit(bytes& all) {
    if (all.size() <= limit()) return decode(all);
    // Otherwise a message over the limit would pass whenever it came in one read.
    bytes window = all.slice(0, limit());
    decoded<Message> step = decode(window);
    all.skip(limit() - window.size());
    return step;
  }

  void decode_all(context& ctx, bytes& input) override {
    drive(ctx, input, [this](bytes& all) { return decode_within_limit(all); });
  }

  void decode_end(context& ctx, bytes& leftover, bool is_new) final {
    if (is_new) drain(ctx, leftover, &decoder::decode_within_limit);
    drain(ctx, leftover, &decoder::decode_last);
  }

  /// Unlike `drive`, this cannot stop for a pause, because the FIN would overtake what it put back.
  void drain(context& ctx, bytes& leftover, decoded<Message> (decoder::*next)(bytes&)) {
    for (bool goes_on = true; goes_on && !ctx.is_removed();) {
      const std::size_t size_before = leftover.size();
      decoded<Message> step = (this->*next)(leftover);
      goes_on = !leftover.empty() && leftover.size() != size_before;
      if (step.message) ctx.pass(std::move(*step.message));
      if (!step.failure) continue;
      if (!goes_on) leftover = {};
      ctx.pass_input_error(*step.failure);
    }
  }
};

}  // namespace sluice
