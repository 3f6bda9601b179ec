#pragma once

// The far end of a TLS connection, and contexts for the near one.

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <sluice/tls.hpp>

#include "test_pki.hpp"

namespace sluice::test {

inline const issued& own_identity() {
  static const issued made = make_self_signed({.names = {"localhost", "127.0.0.1", "10.0.0.1"}});
  return made;
}

inline tls::server_options serving_options() {
  return {.identities = {{.certificate = own_identity().certificate, .key = own_identity().key}}};
}

inline const tls::server_context& serving_context() {
  static const tls::server_context made(serving_options());
  return made;
}

/// It keeps no sessions, so that no test depends on an earlier one.
inline const tls::client_context& trusting_context() {
  static const tls::client_context made({.trust = own_identity().certificate, .max_cached_sessions = 0});
  return made;
}

/// OpenSSL from memory to memory. It shares no code with the library.
class tls_peer {
 public:
  explicit tls_peer(bool is_server = false, int version = TLS1_3_VERSION)
      : native_(SSL_new(shared_context()), SSL_free) {
    SSL_set_bio(native(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_max_proto_version(native(), version);
    is_server ? SSL_set_accept_state(native()) : SSL_set_connect_state(native());
  }

  SSL* native() const noexcept { return native_.get(); }

  /// Takes bytes from the wire, and returns the plaintext that they complete.
  std::string decrypt(std::string_view wire) {
    BIO_write(SSL_get_rbio(native()), wire.data(), static_cast<int>(wire.size()));
    std::string plain;
    std::array<char, 4096> piece;
    ERR_clear_error();
    for (std::size_t count = 0; SSL_read_ex(native(), piece.data(), piece.size(), &count) == 1;)
      plain.append(piece.data(), count);
    const int outcome = SSL_get_error(native(), 0);
    saw_close_notify |= outcome == SSL_ERROR_ZERO_RETURN && !has_failed;
    has_failed |= outcome == SSL_ERROR_SSL;
    return plain;
  }

  // These return all that is ready for the wire.

  std::string answer(std::string_view wire = {}) {
    early_text += decrypt(wire);
    return output();
  }

  std::string encrypt(std::string_view text) {
    SSL_write(native(), text.data(), static_cast<int>(text.size()));
    return output();
  }

  std::string close_notify() {
    SSL_shutdown(native());
    return output();
  }

  std::string key_update() {
    SSL_key_update(native(), SSL_KEY_UPDATE_REQUESTED);
    SSL_do_handshake(native());
    return output();
  }

  std::string output() {
    std::string wire(BIO_ctrl_pending(SSL_get_wbio(native())), '\0');
    BIO_read(SSL_get_wbio(native()), wire.data(), static_cast<int>(wire.size()));
    return wire;
  }

  std::string early_text;  ///< What came with the bytes that were given to `answer`.
  bool saw_close_notify = false;
  bool has_failed = false;

 private:
  static SSL_CTX* shared_context() {
    static SSL_CTX* const shared = [] {
      SSL_CTX* const made = SSL_CTX_new(TLS_method());
      const std::string pem = own_identity().certificate + own_identity().key;
      BIO* const text = BIO_new_mem_buf(pem.c_str(), -1);
      X509* const certificate = PEM_read_bio_X509(text, nullptr, nullptr, nullptr);
      EVP_PKEY* const key = PEM_read_bio_PrivateKey(text, nullptr, nullptr, nullptr);
      SSL_CTX_use_cert_and_key(made, certificate, key, nullptr, 1);
      EVP_PKEY_free(key);
      X509_free(certificate);
      BIO_free(text);
      return made;
    }();
    return shared;
  }

  std::unique_ptr<SSL, void (*)(SSL*)> native_;
};

/// Cuts a stream at its records' headers.
inline std::vector<std::string> records_in(std::string_view wire) {
  constexpr std::size_t header_size = 5;
  std::vector<std::string> records;
  while (wire.size() >= header_size) {
    const std::size_t size = (std::size_t{static_cast<unsigned char>(wire[3])} << 8) +
                             static_cast<unsigned char>(wire[4]) + header_size;
    wire.remove_prefix(records.emplace_back(wire.substr(0, size)).size());
  }
  return records;
}

/// Carries each side's answers to the other, until neither has more to say. `Near` is an embedded channel.
template <class Near>
void shake_hands(Near& near, tls_peer& far) {
  for (std::string wire; !(wire = far.answer(near.sent())).empty();) near.receive(wire);
}

}  // namespace sluice::test
