#pragma once

#include <sluice/codec/decoder.hpp>
#include <sluice/http/multipart.hpp>

namespace sluice::test {

/// The parser as a handler, for the tools that split a stream.
class multipart_decoder final : public decoder<http::multipart_event> {
 public:
  multipart_decoder(std::string_view content_type, const http::multipart_options& options)
      : parser_(content_type, options) {}

  decoded<http::multipart_event> decode(bytes& input) override {
    std::optional<http::multipart_event> event = parser_.next(input);
    if (!event) return need_more;
    return std::move(*event);
  }

  decoded<http::multipart_event> decode_last(bytes& /*leftover*/) override {
    try {
      parser_.finish();
      return need_more;
    } catch (const error& cut) {
      return cut;
    }
  }

 private:
  http::multipart_parser parser_;
};

}  // namespace sluice::test
