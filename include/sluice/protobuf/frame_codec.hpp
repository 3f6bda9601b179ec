#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include <sluice/codec/decoder.hpp>
#include <sluice/protobuf/options.hpp>

namespace sluice::protobuf {

namespace detail {

inline constexpr std::size_t longest_prefix = 5;

void write_frame(context& ctx, chain&& body);
char* frame_in_place(std::string_view body, char* out) noexcept;

/// What the decoders have in common.
class frame_finder {
 public:
  explicit frame_finder(const options& limits) noexcept
      : max_length_(std::min(limits.max_length, longest_message)) {}

  /// Nothing unless a whole frame within the limit comes next.
  std::optional<frame_place> place(std::string_view input) const noexcept;

  /// For input in which `place` has found nothing. It consumes a frame that is too long.
  std::optional<error> refuse(bytes& input);

  void reset() noexcept { left_to_skip_ = 0; }

 private:
  std::size_t max_length_;
  std::uint64_t left_to_skip_ = 0;
};

}  // namespace detail

/// Reads frames that follow their length as a varint, as `bytes`. A frame that is too long is an error, and
/// is skipped.
class frame_decoder : public decoder<bytes> {
 public:
  explicit frame_decoder(const options& limits = {})
      : decoder(std::numeric_limits<std::size_t>::max()), frames_(limits) {}

  decoded<bytes> decode(bytes& input) final;

 private:
  void decode_all(context& ctx, bytes& input) final;
  void forget_input() noexcept final { frames_.reset(); }

  detail::frame_finder frames_;
};

/// Puts its length before each write, as a varint.
class frame_encoder : public writer<chain&&> {
 public:
  void on_write(context& ctx, chain&& body) final { detail::write_frame(ctx, std::move(body)); }
  char* frame_in_place(std::string_view body, char* out) const noexcept {
    return detail::frame_in_place(body, out);
  }
};

/// Both, as one handler.
class frame_codec final : public frame_decoder, public frame_encoder {
 public:
  explicit frame_codec(const options& limits = {}) : frame_decoder(limits) {}
};

}  // namespace sluice::protobuf
