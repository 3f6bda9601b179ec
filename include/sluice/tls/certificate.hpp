#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

struct x509_st;

namespace sluice::tls {

/// An X.509 certificate. Copies share it, and any thread may use them.
class certificate {
 public:
  /// Takes a reference of its own.
  explicit certificate(x509_st& native);

  /// As in RFC 2253, such as "CN=api.example.com,O=Example".
  std::string subject() const;
  std::string issuer() const;

  /// Empty if the subject has none.
  std::string common_name() const;

  /// The host names, IP addresses, URIs and mail addresses among its alternative names.
  std::vector<std::string> names() const;

  std::chrono::sys_seconds not_before() const;
  std::chrono::sys_seconds not_after() const;

  /// Its SHA-256, in lower-case hexadecimal.
  std::string fingerprint() const;
  std::string to_pem() const;

  /// OpenSSL's `X509`.
  x509_st* native() const noexcept { return native_.get(); }

 private:
  std::shared_ptr<x509_st> native_;
};

}  // namespace sluice::tls
