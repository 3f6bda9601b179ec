#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

/// The blocks of a PEM file, however it was saved or pasted. Every failure names the file, and quotes nothing
/// of it but labels.
class pem_file {
 public:
  /// `source` is a path, or the text itself.
  explicit pem_file(const std::string& source);
  pem_file(std::string name, std::string text);

  /// What a message may call it.
  static std::string name_of(const std::string& source);

  /// There is at least one.
  std::vector<owned<X509>> certificates() const;
  owned<EVP_PKEY> key(const std::string& passphrase) const;

  const std::string& name() const noexcept { return name_; }
  error failure(std::string_view cause) const { return {errc::bad_file, "read " + name_, cause}; }

 private:
  struct block {
    std::string label;
    std::string text;  ///< As OpenSSL expects it.
  };

  error lacks(std::string_view wanted) const;

  std::string name_;
  std::vector<block> blocks_;
};

}  // namespace sluice::tls::detail
