#include <sluice/tls/certificate.hpp>

#include <openssl/x509v3.h>

#include <array>
#include <ctime>

#include <sluice/base/address.hpp>

#include "tls/openssl.hpp"

namespace sluice::tls {
namespace {

std::string printed(const X509_NAME* name) {
  // Characters beyond ASCII stay UTF-8.
  return detail::printed_by(
      [&](BIO* out) { X509_NAME_print_ex(out, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB); });
}

std::string_view text_in(const ASN1_STRING* field) {
  return detail::text_of(ASN1_STRING_get0_data(field), static_cast<std::size_t>(ASN1_STRING_length(field)));
}

template <std::size_t Size>
std::string host_in(std::string_view raw) {
  std::array<std::uint8_t, Size> ip{};
  raw.copy(reinterpret_cast<char*>(ip.data()), Size);
  return address(ip, 0).host();
}

std::chrono::sys_seconds moment_of(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&parts)));
}

}  // namespace

certificate::certificate(x509_st& native) {
  X509_up_ref(&native);
  native_.reset(&native, X509_free);
}

std::string certificate::subject() const { return printed(X509_get_subject_name(native())); }
std::string certificate::issuer() const { return printed(X509_get_issuer_name(native())); }

std::string certificate::common_name() const {
  const X509_NAME* const name = X509_get_subject_name(native());
  const int index = X509_NAME_get_index_by_NID(name, NID_commonName, -1);
  if (index < 0) return {};
  return detail::printed_by([&](BIO* out) {
    ASN1_STRING_print_ex(out, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index)),
                         ASN1_STRFLGS_UTF8_CONVERT);
  });
}

std::vector<std::string> certificate::names() const {
  const detail::owned<GENERAL_NAMES> listed(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(native(), NID_subject_alt_name, nullptr, nullptr)));
  std::vector<std::string> all;
  for (int index = 0; index < sk_GENERAL_NAME_num(listed.get()); ++index) {
    int type = 0;
    const auto* const value = static_cast<const ASN1_STRING*>(
        GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(listed.get(), index), &type));
    if (type == GEN_DNS || type == GEN_URI || type == GEN_EMAIL) all.emplace_back(text_in(value));
    if (type == GEN_IPADD && text_in(value).size() == 4) all.push_back(host_in<4>(text_in(value)));
    if (type == GEN_IPADD && text_in(value).size() == 16) all.push_back(host_in<16>(text_in(value)));
  }
  return all;
}

std::chrono::sys_seconds certificate::not_before() const { return moment_of(X509_get0_notBefore(native())); }
std::chrono::sys_seconds certificate::not_after() const { return moment_of(X509_get0_notAfter(native())); }

std::string certificate::fingerprint() const {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  detail::check(X509_digest(native(), EVP_sha256(), digest.data(), nullptr), "hash a certificate");
  return detail::to_hex(detail::text_of(digest.data(), digest.size()));
}

std::string certificate::to_pem() const {
  return detail::printed_by([this](BIO* out) { PEM_write_bio_X509(out, native()); });
}

}  // namespace sluice::tls
