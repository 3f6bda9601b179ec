#include "load/http2_headers.hpp"

#include <array>
#include <cstdint>
#include <utility>

#include "support/nghttp2.hpp"

namespace bench::http2 {
namespace {

nghttp2_hd_deflater* new_deflater() {
  nghttp2_hd_deflater* made = nullptr;
  check_nghttp2(nghttp2_hd_deflate_new(&made, NGHTTP2_DEFAULT_HEADER_TABLE_SIZE));
  return made;
}

nghttp2_hd_inflater* new_inflater() {
  nghttp2_hd_inflater* made = nullptr;
  check_nghttp2(nghttp2_hd_inflate_new(&made));
  return made;
}

// A new entry starts with the bits 01, and a new size with 001. See section 6 of RFC 7541.
bool changes_table(std::uint8_t first_byte) { return first_byte >= 0x20 && first_byte < 0x80; }

}  // namespace

request_encoder::request_encoder(std::string scheme, std::string path)
    : scheme_(std::move(scheme)), path_(std::move(path)), deflater_(new_deflater(), nghttp2_hd_deflate_del) {}

std::string_view request_encoder::next_block() {
  if (settled_) return block_;

  const std::array fields{header_field(":method", "GET"), header_field(":scheme", scheme_),
                          header_field(":authority", "localhost"), header_field(":path", path_)};
  std::string block(nghttp2_hd_deflate_bound(deflater_.get(), fields.data(), fields.size()), '\0');
  block.resize(
      check_nghttp2(nghttp2_hd_deflate_hd(deflater_.get(), reinterpret_cast<std::uint8_t*>(block.data()),
                                          block.size(), fields.data(), fields.size())));
  settled_ = block == block_;
  block_ = std::move(block);
  return block_;
}

void request_encoder::limit_table(std::size_t size) {
  check_nghttp2(nghttp2_hd_deflate_change_table_size(deflater_.get(), size));
  block_.clear();
  settled_ = false;
}

response_decoder::response_decoder() : inflater_(new_inflater(), nghttp2_hd_inflate_del) {}

// A server's blocks change only with the Date, so nearly all are checked by one comparison.
const response_fields& response_decoder::decode(std::string_view block) {
  if (block == repeatable_block_) return fields_;
  fields_ = {};
  if (inflate(block)) {
    repeatable_block_.reset();
  } else {
    repeatable_block_ = block;
  }
  return fields_;
}

// Returns whether the block changed the table.
bool response_decoder::inflate(std::string_view block) {
  bool changed = false;
  for (int outcome = 0; (outcome & NGHTTP2_HD_INFLATE_FINAL) == 0;) {
    changed = changed || (!block.empty() && changes_table(*as_octets(block)));
    nghttp2_nv field{};
    block.remove_prefix(check_nghttp2(
        nghttp2_hd_inflate_hd2(inflater_.get(), &field, &outcome, as_octets(block), block.size(), 1)));
    if ((outcome & NGHTTP2_HD_INFLATE_EMIT) != 0) {
      note(as_text(field.name, field.namelen), as_text(field.value, field.valuelen));
    }
  }
  nghttp2_hd_inflate_end_headers(inflater_.get());
  return changed;
}

void response_decoder::note(std::string_view name, std::string_view value) {
  if (name == ":status") fields_.status = value;
  if (name == "content-length") fields_.content_length = std::stoull(std::string(value));
  if (name == "content-type") fields_.is_plain_text = value.starts_with("text/plain");
  if (name == "date") fields_.has_date = !value.empty();
}

}  // namespace bench::http2
