#pragma once

#include <optional>

#include <sluice/tls/identity.hpp>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

struct key_and_chain {
  static const key_and_chain& of(const identity& whole) noexcept { return *whole.parts_; }

  /// Returns false if OpenSSL refuses them, as it does a key that is too short.
  bool use_for(SSL* connection) const noexcept {
    return SSL_use_cert_and_key(connection, leaf.native(), key.get(), issuers.get(), 1) == 1;
  }

  certificate leaf;
  owned<EVP_PKEY> key;
  owned<STACK_OF(X509)> issuers;
};

/// Such as "the certificate of CN=a expired on 2020-01-31 12:00:00 UTC", or nothing if it is valid now.
std::optional<std::string> date_problem(const certificate& checked);

/// "the certificate of CN=a"
std::string described(const certificate& any);

}  // namespace sluice::tls::detail
