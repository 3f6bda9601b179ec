#pragma once

#include <cstddef>
#include <limits>
#include <string_view>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/protobuf/detail/framing.hpp>
#include <sluice/protobuf/options.hpp>

namespace sluice::protobuf {

/// Reads frames that follow their length as a varint, as `bytes`. A frame that is too long is an error, and
/// is skipped.
class frame_decoder : public decoder<bytes> {
 public:
  explicit frame_decoder(const options& settings = {})
      : decoder(std::numeric_limits<std::size_t>::max()), frames_(settings) {}

  decoded<bytes> decode(bytes& input) final;

 private:
  std::size_t awaited_size(std::string_view input) const final {
    return detail::frame_finder::size_of(input);
  }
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
  explicit frame_codec(const options& settings = {}) : frame_decoder(settings) {}
};

}  // namespace sluice::protobuf
