#include "tls/diagnosis.hpp"

#include <openssl/err.h>

#include <ranges>

#include "tls/key_and_chain.hpp"

namespace sluice::tls::detail {
namespace {

std::string listed_names(const certificate& any) {
  constexpr std::size_t most = 8;
  const std::vector<std::string> names = any.names();
  std::string list;
  for (const std::string& name : names | std::views::take(most)) list += (list.empty() ? "" : ", ") + name;
  return names.empty() ? any.subject() : list + (names.size() > most ? " and more" : "");
}

}  // namespace

error explain_bad_certificate(X509_STORE_CTX* chain, std::string_view expected_name) {
  constexpr std::string_view doing = "TLS handshake";
  const int code = X509_STORE_CTX_get_error(chain);
  const std::string reason = X509_verify_cert_error_string(code);
  X509* const current = X509_STORE_CTX_get_current_cert(chain);
  const certificate bad(*(current != nullptr ? current : X509_STORE_CTX_get0_cert(chain)));
  switch (code) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID: return {errc::out_of_date, doing, date_problem(bad).value_or(reason)};
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return {errc::wrong_name, doing,
              "the certificate does not match the name " + std::string(expected_name) + "; it is for " +
                  listed_names(bad)};
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return {errc::untrusted, doing, described(bad) + " is self-signed, and not trusted"};
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return {errc::untrusted, doing,
              described(bad) + " is not trusted: its issuer, " + bad.issuer() +
                  ", is no trusted authority, or the peer left an intermediate certificate out"};
    default: return {errc::untrusted, doing, described(bad) + " is not trusted: " + reason};
  }
}

error explain_failure(std::string_view doing) {
  const unsigned long first = ERR_peek_error();
  const int reason = ERR_GET_LIB(first) == ERR_LIB_SSL ? ERR_GET_REASON(first) : 0;
  const std::string text = take_reason();
  if (reason > SSL_AD_REASON_OFFSET && reason <= SSL_AD_REASON_OFFSET + UINT8_MAX) {
    return {errc::refused, doing, "the peer has refused (" + text + ")"};
  }
  switch (reason) {
    case SSL_R_HTTP_REQUEST:
    case SSL_R_HTTPS_PROXY_REQUEST: return {errc::protocol, doing, "the peer speaks plain HTTP, not TLS"};
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_UNKNOWN_PROTOCOL:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
      return {errc::protocol, doing, "the peer's bytes are not TLS (" + text + ")"};
    case SSL_R_UNSUPPORTED_PROTOCOL: return {errc::protocol, doing, "the peer's version of TLS is too old"};
    case SSL_R_NO_APPLICATION_PROTOCOL:
      return {errc::protocol, doing, "the client offers none of our protocols (ALPN)"};
    case SSL_R_CERTIFICATE_VERIFY_FAILED: return {errc::untrusted, doing, text};
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
      return {errc::untrusted, doing, "the client showed no certificate"};
    default: return {errc::protocol, doing, text};
  }
}

}  // namespace sluice::tls::detail
