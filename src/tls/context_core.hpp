#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <sluice/base/descriptor.hpp>
#include <sluice/base/require.hpp>
#include <sluice/tls/context.hpp>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

/// As ALPN has them on the wire.
std::string protocol_list(const std::vector<std::string>& names);

/// A value that one thread replaces while others go on using the old one.
template <class T>
class published {
 public:
  std::shared_ptr<T> get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  void set(std::shared_ptr<T> next) {
    const std::scoped_lock lock(mutex_);
    value_.swap(next);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<T> value_;
};

/// The authorities of some PEM, or else the system's.
struct trusted_authorities {
  explicit trusted_authorities(const std::optional<std::string>& source);

  owned<X509_STORE> store;
  owned<STACK_OF(X509_NAME)> names;

  /// Of them all, so that a session is not resumed once other authorities are trusted.
  std::string digest;
};

/// What the contexts of both sides have in common. Keys and trust are given to each connection and not to the
/// `SSL_CTX`, so a reload leaves that alone, and sessions can still be resumed.
class context_core {
 public:
  context_core(const context_core&) = delete;
  context_core& operator=(const context_core&) = delete;

  SSL_CTX* native() const noexcept { return native_.get(); }
  duration handshake_timeout() const noexcept { return handshake_timeout_; }

  const std::string& protocols() const noexcept { return protocols_; }

 protected:
  template <class Options>
  context_core(const SSL_METHOD* side, const Options& options)
      : native_(own(SSL_CTX_new(side))),
        handshake_timeout_(checked_timeout(options.handshake_timeout, "handshake_timeout", "set up TLS")),
        protocols_(protocol_list(options.protocols)) {
    set_defaults(options.oldest_version);
    if (!options.key_log.empty()) log_keys(options.key_log);
  }
  ~context_core() = default;

  /// Reads it and tries it, so that what OpenSSL refuses is an error now and not in each handshake. One that
  /// is out of date is only a warning, unless it would replace one of `current`.
  identity load(const identity_source& source, const std::vector<identity>& current) const;

 private:
  void set_defaults(version oldest);
  void log_keys(const std::string& path);

  owned<SSL_CTX> native_;
  duration handshake_timeout_;
  std::string protocols_;
  descriptor key_log_;
};

}  // namespace sluice::tls::detail
