#include "websocket/handshake.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include <sluice/base/text.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/field_value.hpp>

#include "websocket/random.hpp"

namespace sluice::websocket::detail {

std::string make_key() {
  const auto nonce = random_value<std::array<char, 16>>();
  return to_base64({nonce.data(), nonce.size()});
}

bool is_valid_key(std::string_view key) noexcept {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  return key.size() == 24 && key.find_first_not_of(digits) == 22 && key.ends_with("==");
}

std::string accept_value(std::string_view key) {
  const std::string salted = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  if (EVP_Digest(salted.data(), salted.size(), digest.data(), nullptr, EVP_sha1(), nullptr) != 1) {
    throw error(std::errc::not_supported, "hash a WebSocket key", "OpenSSL has no SHA-1");
  }
  return to_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

std::string offer_subprotocols(std::span<const std::string> wanted) {
  std::string offer;
  for (const std::string& name : wanted) {
    if (!http::is_token(name)) {
      throw error(std::errc::invalid_argument, "offer the subprotocol '" + name + "'", "it is not a token");
    }
    offer += (offer.empty() ? "" : ", ") + name;
  }
  return offer;
}

std::optional<std::string> choose_subprotocol(std::string_view offer,
                                              std::span<const std::string> supported) {
  for (const std::string& name : supported) {
    if (std::ranges::count(http::list_items(offer), name) != 0) return name;
  }
  return std::nullopt;
}

result<std::optional<std::string>> accept_subprotocol(std::string_view answer,
                                                      std::span<const std::string> wanted) {
  std::string chosen(http::trim_blanks(answer));
  if (chosen.empty()) return std::nullopt;
  if (std::ranges::find(wanted, chosen) != wanted.end()) return chosen;
  return std::unexpected(
      error(errc::malformed, "read Sec-WebSocket-Protocol", "'" + chosen + "' was not offered"));
}

}  // namespace sluice::websocket::detail
