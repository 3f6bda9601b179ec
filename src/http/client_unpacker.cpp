#include "http/client_unpacker.hpp"

#include "http/codings.hpp"

namespace sluice::http::detail {
namespace {

/// Some servers leave zlib's wrapper off their "deflate". The wrapper starts with the method 8, which in a
/// bare stream would be a stored block whose padding is not 0.
bool starts_zlib_wrapper(char first) noexcept { return (first & 0xf) == 8; }

}  // namespace

std::optional<client_unpacker> client_unpacker::take_coding(response_head& head) {
  if (!head.has_body || head.status == 206) return std::nullopt;
  const std::vector<std::string_view> codings = codings_of(head.headers);
  const auto declared = codings.size() == 1 ? format_named(codings.front()) : std::nullopt;
  if (!declared) return std::nullopt;
  head.headers.remove("Content-Encoding").remove("Content-Length");
  return client_unpacker(*declared);
}

result<bytes> client_unpacker::next(chain& input) {
  while (true) {
    if (in_hand_.empty() && !input.empty()) in_hand_ = input.take_part();
    if (!decompressor_) {
      if (in_hand_.empty()) return bytes();
      const bool is_bare = declared_ == compression::format::zlib && !starts_zlib_wrapper(in_hand_[0]);
      decompressor_.emplace(is_bare ? compression::format::deflate : declared_);
    }
    result<bytes> piece = decompressor_->decompress(in_hand_);
    if (in_hand_.empty()) in_hand_ = {};  // It would keep its block.
    if (!piece || !piece->empty() || input.empty()) return piece;
  }
}

}  // namespace sluice::http::detail
