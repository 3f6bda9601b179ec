#pragma once

#include <openssl/ssl.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace bench {

/// What the TLS connections of one side have in common.
class tls_context {
 public:
  /// A client that offers one choice only, so that every server does the same work: TLS 1.3 with
  /// TLS_AES_128_GCM_SHA256 and X25519. It never resumes a session, and trusts any certificate.
  tls_context();

  /// A server that keeps no sessions, and no record buffers for a connection that is idle.
  tls_context(const std::string& certificate_file, const std::string& key_file);

  tls_context(const tls_context&) = delete;
  tls_context& operator=(const tls_context&) = delete;

  /// Offers or accepts only HTTP/2 in ALPN.
  void negotiate_http2();

  /// How many session tickets a client's connections have been sent.
  std::size_t tickets_received() const noexcept { return tickets_received_; }

 private:
  friend class tls_session;

  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context_;
  std::size_t tickets_received_ = 0;
  bool negotiates_http2_ = false;
};

/// One side of a TLS connection. It knows no sockets: each call appends what must be sent to `output`, so
/// that many records can go in one send. Whatever fails is thrown.
class tls_session {
 public:
  explicit tls_session(const tls_context& context);

  tls_session(const tls_session&) = delete;
  tls_session& operator=(const tls_session&) = delete;

  /// Starts a client's handshake. `read` does the rest, and all of a server's.
  void connect(std::string& output);

  /// Takes bytes off the front of `input`, up to the end of the next record with data, and returns that data.
  /// It stays valid until any session reads again. Call this until `input` is empty.
  std::string_view read(std::string_view& input, std::string& output);

  /// Fills as few records as can hold `data`.
  void write(std::string_view data, std::string& output);

  /// Writes close_notify.
  void close(std::string& output);

  /// Throws if the handshake has ended without the protocol that the context negotiates.
  void check_protocol() const;

  bool is_established() const noexcept;
  bool is_closed_by_peer() const noexcept;

 private:
  static const BIO_METHOD* wire_method();
  void check_progress(int result) const;

  const tls_context& context_;
  std::unique_ptr<SSL, decltype(&SSL_free)> ssl_;
  std::string_view input_;
  std::string* output_ = nullptr;
};

}  // namespace bench
