#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/buffer/bytes.hpp>
#include <sluice/channel/handler.hpp>

namespace sluice {

/// The limit of a frame or a message, unless a decoder is given another.
inline constexpr std::size_t default_frame_limit = std::size_t{16} << 20;

struct need_more_t {};

/// A decoder's answer when the input holds no whole message yet.
inline constexpr need_more_t need_more{};

/// A message after which the decoder stops, because what follows may be another protocol.
///
/// The handler that decides can then replace or remove the decoder, or call the pipeline's `resume_input`, at
/// once or later.
template <class Message>
struct barrier {
  Message message;
};
template <class Message>
barrier(Message) -> barrier<Message>;

/// What one call of a decoder gives: a message, a `barrier`, `need_more` or an `error`.
template <class Message>
struct decoded {
  // NOLINTBEGIN(google-explicit-constructor): a decoder returns any of these as it is.
  decoded(Message&& whole) : message(std::move(whole)) {}
  decoded(const Message& whole)
    requires std::copy_constructible<Message>
      : message(whole) {}
  decoded(barrier<Message>&& last) : message(std::move(last.message)), is_barrier(true) {}
  decoded(need_more_t /*none*/) noexcept {}
  decoded(const error& cause) : failure(cause) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Message> message;
  std::optional<error> failure;
  bool is_barrier = false;
};

/// Where a frame lies in the input, for `decoder_driver::drive_frames`.
struct frame_place {
  bytes take_from(bytes& input) const {
    bytes frame = input.slice(offset, size);
    input.skip(end);
    return frame;
  }

  std::size_t offset;
  std::size_t size;
  std::size_t end;  ///< Where the next one starts.
};

/// The one driver: it gathers input, keeps to the limit, obeys pauses, and deals with what is left at the
/// end.
///
/// Most decoders derive from `decoder`. One that passes on several types, or that needs the context, derives
/// from this.
class decoder_driver : public reader<bytes> {
 public:
  decoder_driver& operator=(const decoder_driver&) = delete;

  void on_added(context& ctx) override;
  void on_read(context& ctx, bytes input) final;
  void on_input_closed(context& ctx) final;
  void on_input_recalled(context& ctx) final;
  void on_removed(context& ctx) final;

 protected:
  explicit decoder_driver(std::size_t limit = default_frame_limit);

  /// A copy has the same limit and none of the input.
  decoder_driver(const decoder_driver& other) noexcept : reader(other), limit_(other.limit_) {}

  std::size_t limit() const noexcept { return limit_; }

  /// Called when the unused input goes, as on removal, which hands it on. A decoder that may be added again
  /// drops here what it knew of that input.
  virtual void forget_input() noexcept {}

  /// Passes on what `decode` makes of `input`, and leaves in it what needs more.
  template <class Decode>
  void drive(context& ctx, bytes& input, Decode decode) {
    for (bool used_nothing = false; !input.empty();) {
      const std::size_t size_before = input.size();
      auto step = decode(input);
      const bool used_some = input.size() != size_before;
      if (step.message && (used_some || !used_nothing)) [[likely]] {
        if (step.is_barrier) ctx.suspend_input();
        ctx.pass(std::move(*step.message));
      } else if (!used_some) {
        return stop(ctx, input, step.failure, step.message.has_value());
      } else if (step.failure) {
        ctx.pass_error(*step.failure);
      }
      used_nothing = !used_some;
      if (!ctx.may_deliver()) return ctx.unread(std::exchange(input, {}));
    }
  }

  /// As `drive`, for a framer. `find(std::string_view)` gives the next frame's `frame_place` if it is whole
  /// and in order, and a run of those goes by with far less work for each. `decode` gets the rest.
  template <class Find, class Decode>
  void drive_frames(context& ctx, bytes& input, Find find, Decode decode) {
    drive(ctx, input, [&](bytes& rest) -> decoded<bytes> {
      std::string_view unused = rest.view();
      bytes frame;
      for (std::optional<frame_place> place; (place = find(unused));) {
        rest.slice_into(frame, {unused.data() + place->offset, place->size});
        unused.remove_prefix(place->end);
        ctx.pass(std::move(frame));  // NOLINT(bugprone-use-after-move): `slice_into` assigns it.
        if (!ctx.may_deliver()) break;
      }
      if (unused.size() == rest.size()) return decode(rest);
      rest.skip(rest.size() - unused.size());
      return need_more;
    });
  }

 private:
  enum class activity : std::uint8_t { idle, decoding, ending };

  /// Passes on what it can, and leaves in `input` what needs more, within a limit of its own. Once
  /// `ctx.may_deliver()` is false, it gives the rest to `ctx.unread`.
  virtual void decode_all(context& ctx, bytes& input) = 0;

  /// At the peer's FIN. What it leaves is an `errc::truncated` error. `is_new` says that `decode` has not
  /// seen the leftover yet.
  virtual void decode_end(context& ctx, bytes& leftover, bool is_new) = 0;

  void finish(context& ctx, bytes leftover, bool is_new);
  void stop(context& ctx, bytes& input, const std::optional<error>& failure, bool repeats_itself) const;

  bytes pending_;
  std::size_t limit_;
  std::uint16_t pipelines_ : 14 = 0;  ///< More than one is a mistake, which fails the later channels.
  activity activity_ : 2 = activity::idle;
};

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
