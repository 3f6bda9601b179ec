#include "tls/openssl.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>

#include <sluice/base/text.hpp>

namespace sluice::tls {
namespace {

class category final : public std::error_category {
 public:
  const char* name() const noexcept override { return "sluice::tls"; }

  std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::bad_file: return "the certificate or key cannot be used";
      case errc::untrusted: return "the peer is not trusted";
      case errc::out_of_date: return "the certificate is out of date";
      case errc::wrong_name: return "the certificate is for another name";
      case errc::refused: return "the peer has refused";
      case errc::protocol: return "the peer has broken the rules of TLS";
      case errc::cut: return "the stream ended without close_notify, so its end may be missing";
    }
    return "unknown error";
  }

  std::error_condition default_error_condition(int code) const noexcept override {
    if (static_cast<errc>(code) == errc::cut) return std::errc::connection_reset;
    return {code, *this};
  }
};

}  // namespace

const std::error_category& error_category() noexcept {
  static const category only;
  return only;
}

namespace detail {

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

}  // namespace detail
}  // namespace sluice::tls
