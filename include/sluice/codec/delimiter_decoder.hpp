#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <sluice/codec/decoder.hpp>

namespace sluice {

/// The limit of a `delimiter_decoder`, and what it delivers.
struct delimiter_options {
  /// In bytes, without the delimiter.
  std::size_t max_length = default_frame_limit;

  bool keep_delimiter = false;

  /// Whether a last frame that has no delimiter is delivered. Otherwise it is an `errc::truncated` error.
  bool deliver_unterminated = false;
};

/// Reads frames that end with any of several delimiters, as `bytes`. A frame that is too long is an error,
/// and is skipped.
///
/// The delimiter that gives the shortest frame wins. Of two that start at the same byte, the one listed first
/// wins, so list "\r\n" before "\r".
class delimiter_decoder final : public decoder<bytes> {
 public:
  explicit delimiter_decoder(std::vector<std::string> delimiters, const delimiter_options& options = {});

  decoded<bytes> decode(bytes& input) override { return decode_frame(input, false); }
  decoded<bytes> decode_last(bytes& leftover) override { return decode_frame(leftover, true); }

 private:
  struct match {
    std::size_t offset;  ///< No delimiter starts before this.
    std::size_t size;    ///< 0 if none is known to start here.
  };

  void decode_all(context& ctx, bytes& input) override;
  void forget_input() noexcept override {
    searched_ = 0;
    skipping_ = false;
  }
  decoded<bytes> decode_frame(bytes& input, bool is_last);
  frame_place place_before(match found) const noexcept;
  match find_delimiter(std::string_view input, bool is_last) const;
  std::size_t find_first_byte(std::string_view input, std::size_t from) const;

  std::vector<std::string> delimiters_;
  std::string first_bytes_;
  delimiter_options options_;
  std::size_t searched_ = 0;
  bool skipping_ = false;
};

}  // namespace sluice
