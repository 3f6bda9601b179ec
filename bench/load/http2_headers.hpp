#pragma once

#include <nghttp2/nghttp2.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace bench::http2 {

/// The header blocks of one connection's requests, which all get the same path. libnghttp2 compresses them,
/// as it does for curl and h2load: the authority is indexed, and the path is a Huffman-coded literal.
class request_encoder {
 public:
  request_encoder(std::string scheme, std::string path);

  /// It stays valid until the next call.
  std::string_view next_block();

  void limit_table(std::size_t size);

 private:
  std::string scheme_;
  std::string path_;
  std::unique_ptr<nghttp2_hd_deflater, decltype(&nghttp2_hd_deflate_del)> deflater_;
  std::string block_;
  bool settled_ = false;  // The table has all that it will get, so the block no longer changes.
};

/// What the load checks in a block of response headers.
struct response_fields {
  std::string status = {};
  std::optional<std::size_t> content_length = {};
  bool is_plain_text = false;
  bool has_date = false;
};

/// Decodes the header blocks of one connection's responses, in order.
class response_decoder {
 public:
  response_decoder();

  /// The result stays valid until the next call.
  const response_fields& decode(std::string_view block);

 private:
  bool inflate(std::string_view block);
  void note(std::string_view name, std::string_view value);

  std::unique_ptr<nghttp2_hd_inflater, decltype(&nghttp2_hd_inflate_del)> inflater_;
  response_fields fields_;
  std::optional<std::string> repeatable_block_;  // The last block, if it left the table as it was.
};

}  // namespace bench::http2
