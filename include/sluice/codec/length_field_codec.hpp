#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <sluice/codec/decoder.hpp>

namespace sluice {

/// A frame is `offset` bytes, then the length field, then a body of `field + adjustment` bytes.
struct length_field_options {
  std::uint32_t offset = 0;

  /// 1, 2, 3, 4 or 8 bytes, unsigned.
  std::uint32_t width = 4;
  std::endian order = std::endian::big;

  /// For example -4, where a 4-byte field counts itself.
  std::int32_t adjustment = 0;

  /// How many bytes to drop from the front of a frame that is read. Unset, all up to the body.
  std::optional<std::uint32_t> strip = {};

  /// Of the body.
  std::size_t max_length = default_frame_limit;
};

/// Reads frames that state their length, as `bytes`. A frame that is too long is an error, and is skipped.
class length_field_decoder : public decoder<bytes> {
 public:
  explicit length_field_decoder(const length_field_options& options = {});

  decoded<bytes> decode(bytes& input) final;

 private:
  std::size_t awaited_size(std::string_view input) const final;
  void decode_all(context& ctx, bytes& input) final;
  void forget_input() noexcept final { left_to_skip_ = 0; }
  std::size_t header_size() const noexcept { return offset_ + width_; }
  std::uint64_t field_in(std::string_view input) const noexcept;
  bool accepts(std::uint64_t field) const noexcept;
  std::optional<frame_place> place_frame(std::string_view input) const noexcept;
  decoded<bytes> refuse(bytes& input, std::uint64_t field);
  void skip_refused(bytes& input);

  std::uint8_t width_;
  bool big_endian_;
  std::uint32_t offset_;
  std::int32_t adjustment_;
  std::uint32_t strip_;
  std::size_t max_length_;
  std::uint64_t left_to_skip_ = 0;
};

/// Puts a length field before each write, as a decoder with the same options expects it. The offset must be
/// 0.
class length_field_encoder : public writer<chain&&> {
 public:
  explicit length_field_encoder(const length_field_options& options = {});

  void on_write(context& ctx, chain&& body) final;

  /// The pipeline's short way for a small write.
  char* frame_in_place(std::string_view body, char* out) const noexcept;

 private:
  char* write_field(std::size_t body_size, char* out) const noexcept;

  std::uint8_t width_;
  bool big_endian_;
  std::int32_t adjustment_;
};

/// A `length_field_decoder` and a `length_field_encoder` as one handler.
class length_field_codec final : public length_field_decoder, public length_field_encoder {
 public:
  explicit length_field_codec(const length_field_options& options = {})
      : length_field_decoder(options), length_field_encoder(options) {}
};

}  // namespace sluice
