#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <sluice/buffer/bytes.hpp>
#include <sluice/channel/handler.hpp>
#include <sluice/codec/decoded.hpp>

namespace sluice {

/// The limit of a frame or a message, unless a decoder is given another.
inline constexpr std::size_t default_frame_limit = std::size_t{16} << 20;

/// Where a frame lies in the input, for `decoder_driver::drive_frames`.
struct frame_place {
  /// Consumes up to `end`, and returns the frame.
  bytes take_from(bytes& input) const {
    bytes frame = input.slice(offset, size);
    input.skip(end);
    return frame;
  }

  std::size_t offset;
  std::size_t size;
  std::size_t end;  ///< Where the next one starts.
};

/// What drives every decoder: it gathers input, keeps to the limit, obeys pauses, and deals with what is
/// left at the end.
///
/// Most decoders derive from `decoder`. One that passes on several types, or that needs the context, derives
/// from this.
class decoder_driver : public reader<bytes>, public virtual per_channel {
 public:
  decoder_driver& operator=(const decoder_driver&) = delete;

  void on_read(context& ctx, bytes input) final;
  void on_input_closed(context& ctx) final;
  void on_input_recalled(context& ctx) final;
  void on_removed(context& ctx) final;
  std::size_t partial_input() const noexcept override { return pending_.size(); }

 protected:
  explicit decoder_driver(std::size_t limit = default_frame_limit);

  /// A copy has the same limit and none of the input.
  decoder_driver(const decoder_driver& other) noexcept : reader(other), limit_(other.limit_) {}

  std::size_t limit() const noexcept { return limit_; }

  /// Called when the unused input goes, as on removal, which hands it on. A decoder that may be added again
  /// drops here what it knew of that input.
  virtual void forget_input() noexcept {}

  /// How long `input`, which holds no whole message, will be when it does, or 0 if that is not known. With an
  /// answer, a large message is gathered with fewer copies.
  virtual std::size_t awaited_size(std::string_view /*input*/) const { return 0; }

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

  void keep(bytes unused);
  void finish(context& ctx, bytes leftover, bool is_new);
  void stop(context& ctx, bytes& input, const std::optional<error>& failure, bool repeats_itself) const;

  bytes pending_;
  std::size_t limit_;
  activity activity_ = activity::idle;
};

}  // namespace sluice
