#include "tls/openssl.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include <sluice/base/text.hpp>

namespace sluice::tls::detail {

std::string take_reason() {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

void check(long outcome, std::string_view doing, errc code) {
  if (outcome <= 0) throw error(code, doing, take_reason());
}

owned<BIO> reader_of(std::string_view text) {
  return own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

std::string to_hex(std::string_view data) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char each : data) {
    const auto byte = static_cast<unsigned char>(each);
    hex += {digits[byte >> 4], digits[byte & 15]};
  }
  return hex;
}

std::string sha256(std::string_view data) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  check(EVP_Digest(data.data(), data.size(), hash.data(), nullptr, EVP_sha256(), nullptr), "hash");
  return std::string(text_of(hash.data(), hash.size()));
}

bool has_expired_peer(SSL_SESSION& session) noexcept {
  const X509* const peer = SSL_SESSION_get0_peer(&session);
  return peer != nullptr && X509_cmp_current_time(X509_get0_notAfter(peer)) <= 0;
}

std::string canonical_name(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return to_lower(name);
}

}  // namespace sluice::tls::detail
