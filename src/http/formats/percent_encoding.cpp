#include <sluice/http/percent_encoding.hpp>

#include "http/formats/percent_escape.hpp"

namespace sluice::http {

std::string percent_encode(std::string_view text, const character_set& kept) {
  std::string encoded;
  encoded.reserve(text.size());
  for (const char byte : text) kept.contains(byte) ? encoded.push_back(byte) : append_escape(encoded, byte);
  return encoded;
}

result<std::string> percent_decode(std::string_view text) {
  std::size_t at = text.find('%');
  if (at == std::string_view::npos) return std::string(text);
  for (; at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (leading_escape(text.substr(at))) continue;
    return std::unexpected(error(errc::malformed, "decode an escape",
                                 "the % at offset " + std::to_string(at) + " needs two hexadecimal digits"));
  }
  return decode_escapes(text);
}

}  // namespace sluice::http
