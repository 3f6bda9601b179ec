#pragma once

// Certificates and keys that a test makes for itself, as PEM text.

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace sluice::test {

/// With Ed25519 every signature has the same size, and so has every handshake. RSA keys are slow to make.
enum class key_kind : std::uint8_t { ed25519, ec, rsa };

struct certificate_request {
  std::string common_name = "test";

  /// Host names and IP addresses.
  std::vector<std::string> names = {};
  key_kind key = key_kind::ed25519;

  /// From now.
  std::chrono::seconds valid_from = std::chrono::hours(-1);
  std::chrono::seconds valid_until = std::chrono::days(30);

  /// The extended key usage, such as "clientAuth". Empty allows any.
  std::string usage = {};
};

struct issued {
  std::string certificate;
  std::string key;

  /// The certificate and the intermediates above it. A root authority has none.
  std::string chain;
};

issued make_authority(const certificate_request& request = {.common_name = "test authority"});
issued make_intermediate(const issued& issuer,
                         const certificate_request& request = {.common_name = "test intermediate"});
issued make_leaf(const issued& issuer, const certificate_request& request);
issued make_self_signed(const certificate_request& request);

/// The same key, encrypted.
std::string with_passphrase(const std::string& key, const std::string& passphrase);

/// An RSA or EC key as "BEGIN RSA PRIVATE KEY" or "BEGIN EC PRIVATE KEY", encrypted if there is a passphrase.
std::string in_traditional_form(const std::string& key, const std::string& passphrase = {});

}  // namespace sluice::test
