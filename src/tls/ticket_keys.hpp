#pragma once

#include <array>
#include <list>
#include <mutex>
#include <optional>

#include <sluice/base/time.hpp>

#include "tls/openssl.hpp"

namespace sluice::tls::detail {

/// The keys of a server's session tickets. Each seals tickets for one lifetime, opens them for one more, and
/// is then wiped, since whoever gets it can read the TLS 1.2 traffic of its time. Any thread may use them.
class ticket_keys {
 public:
  explicit ticket_keys(duration lifetime) : lifetime_(lifetime) {}

  /// What OpenSSL has for one ticket.
  struct ticket {
    unsigned char* key_name;
    unsigned char* iv;
    EVP_CIPHER_CTX* cipher;
    EVP_MAC_CTX* mac;
  };

  /// Fills all of it in. Throws.
  void prepare_to_seal(const ticket& made, time_point now);

  /// Sets the cipher and the MAC up, or returns false if the key is unknown. Throws.
  bool prepare_to_open(const ticket& shown, time_point now);

 private:
  struct key {
    explicit key(time_point now);
    key(const key&) = default;
    ~key() { OPENSSL_cleanse(secret.data(), secret.size()); }

    void apply_to(const ticket& any, bool seals) const;

    time_point made;
    std::array<unsigned char, 16> name{};
    std::array<unsigned char, 64> secret{};  // Half for the cipher, and half for the MAC.
  };

  // These give copies, which are used without the lock.
  key newest(time_point now);
  std::optional<key> named(const unsigned char* name, time_point now);

  void forget_old(time_point now);

  duration lifetime_;
  std::mutex mutex_;
  std::list<key> keys_;  // The newest last.
};

}  // namespace sluice::tls::detail
