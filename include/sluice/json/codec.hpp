#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <sluice/codec/decoder.hpp>
#include <sluice/json/detail/value_scanner.hpp>
#include <sluice/json/options.hpp>

namespace sluice::json {

/// Reads values that follow one another, each as `bytes`: objects, arrays, strings, numbers and literals.
/// Whitespace, byte order marks and record separators between them are dropped.
///
/// It checks strings' ends and brackets, and leaves the rest of an object or array to your parser. A value
/// that is too long or too deep is an error, and is skipped. After a malformed one it can go on only in a
/// stream that has record separators.
class decoder : public sluice::decoder<bytes> {
 public:
  explicit decoder(const options& settings = {});

  decoded<bytes> decode(bytes& input) final;
  decoded<bytes> decode_last(bytes& leftover) final;

 private:
  enum class place : std::uint8_t {
    top_level,
    in_records,  ///< The top level, once a record separator has come.
    before_array,
    after_bracket,
    after_element,
    after_comma,
    after_array,
  };
  enum class skipping : std::uint8_t { nothing, value, record };

  void decode_all(context& ctx, bytes& input) final;
  void forget_input() noexcept final;
  std::size_t pass_refused(std::string_view input);
  std::size_t pass_gap(std::string_view input) noexcept;
  bool pass_punctuation(char next) noexcept;
  decoded<bytes> take_value(bytes& input);
  decoded<bytes> refuse(bytes& input, detail::verdict why, std::size_t size);
  void end_value() noexcept;

  detail::value_scanner scanner_;
  std::size_t max_length_;
  std::size_t max_depth_;
  std::size_t scanned_ = 0;
  place first_place_;
  place place_;
  skipping skipping_ = skipping::nothing;
};

/// Sets writes apart as `options::write_as` says. Each must be the text of one value, or else it fails, so
/// that no text can add a value or swallow the next.
class encoder : public writer<chain&&>, public virtual per_channel {
 public:
  explicit encoder(const options& settings = {}) noexcept : layout_(settings.write_as) {}

  void on_write(context& ctx, chain&& text) final;
  void on_output_closing(context& ctx) final;
  char* frame_in_place(std::string_view text, char* out) noexcept;

 private:
  std::string_view take_prefix() noexcept;

  layout layout_;
  bool has_written_ = false;
};

/// Both, as one handler.
class codec final : public decoder, public encoder {
 public:
  explicit codec(const options& settings = {}) : json::decoder(settings), json::encoder(settings) {}
};

}  // namespace sluice::json
