#pragma once

#include <memory>
#include <string>

#include <sluice/tls/certificate.hpp>

namespace sluice::tls {

namespace detail {
struct key_and_chain;
}

/// Where a certificate and its key are. Wherever this module takes PEM, it takes a file's path or the text
/// itself.
struct identity_source {
  /// With any intermediates, in any order.
  std::string certificate;

  /// Empty if it is with the certificate.
  std::string key = {};
  std::string passphrase = {};
};

/// A certificate with its chain and its key, read and checked. Copies share them, and any thread may use
/// them.
class identity {
 public:
  /// It may read files, so keep it off the loops. Throws an error that names the file and the cause.
  explicit identity(const identity_source& source);

  const certificate& leaf() const noexcept;

 private:
  friend struct detail::key_and_chain;

  std::shared_ptr<const detail::key_and_chain> parts_;
};

}  // namespace sluice::tls
