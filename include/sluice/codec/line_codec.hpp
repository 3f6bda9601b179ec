#pragma once

#include <cstddef>
#include <cstdint>

#include <sluice/codec/decoder.hpp>

namespace sluice {

/// For `line_decoder`, `line_encoder` and `line_codec`. Each takes the fields for its direction.
struct line_options {
  /// In bytes, without the ending. More than 4 GiB counts as that.
  std::size_t max_length = std::size_t{8} << 10;

  /// Whether a line that is read keeps its LF or CRLF.
  bool keep_ending = false;

  /// Whether a last line that has no ending is delivered. Otherwise it is an `errc::truncated` error.
  bool deliver_unterminated = false;

  /// Whether lines are written with CRLF and not LF.
  bool write_crlf = false;

  /// Whether a line that ends with a bare LF fails the channel with `errc::malformed`, as a protocol needs
  /// whose peers may disagree on where a line ends. It implies `write_crlf`.
  bool require_crlf = false;

  /// Whether one write may hold several lines. Otherwise it fails, so that text cannot smuggle in a command.
  bool allow_line_breaks = false;
};

/// Reads lines that end with LF or CRLF, as `bytes`. A line that is too long is an error, and is skipped.
class line_decoder : public decoder<bytes> {
 public:
  explicit line_decoder(const line_options& options = {});

  decoded<bytes> decode(bytes& input) final;
  decoded<bytes> decode_last(bytes& leftover) final;

 private:
  void decode_all(context& ctx, bytes& input) final;
  void forget_input() noexcept final {
    searched_ = 0;
    skipping_ = skipped_cr_ = false;
  }
  std::size_t max_length() const noexcept;
  std::optional<frame_place> place_line(std::string_view input, std::size_t line_feed) const;
  decoded<bytes> decode_unusual(bytes& input, std::size_t line_feed);

  bool keep_ending_ : 1;
  bool deliver_unterminated_ : 1;
  bool require_crlf_ : 1;
  bool skipping_ : 1 = false;
  bool skipped_cr_ : 1 = false;  ///< It was the last byte that was skipped.
  std::uint32_t searched_ = 0;
};

/// Ends each write with a line ending.
class line_encoder : public writer<chain&&> {
 public:
  explicit line_encoder(const line_options& options = {}) noexcept
      : write_crlf_(options.write_crlf || options.require_crlf),
        allow_line_breaks_(options.allow_line_breaks) {}

  void on_write(context& ctx, chain&& line) final;

  /// The pipeline's short way for a small write.
  char* frame_in_place(std::string_view line, char* out) const noexcept;

 private:
  bool write_crlf_;
  bool allow_line_breaks_;
};

/// A `line_decoder` and a `line_encoder` as one handler.
class line_codec final : public line_decoder, public line_encoder {
 public:
  explicit line_codec(const line_options& options = {}) : line_decoder(options), line_encoder(options) {}
};

}  // namespace sluice
