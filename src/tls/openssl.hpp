#pragma once

// Ownership of OpenSSL's objects, and its errors as ours.

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <sluice/base/error.hpp>
#include <sluice/tls/errors.hpp>

namespace sluice::tls::detail {

struct openssl_deleter {
  void operator()(BIO* it) const noexcept { BIO_free(it); }
  void operator()(EVP_PKEY* it) const noexcept { EVP_PKEY_free(it); }
  void operator()(GENERAL_NAMES* it) const noexcept { GENERAL_NAMES_free(it); }
  void operator()(SSL* it) const noexcept { SSL_free(it); }
  void operator()(SSL_CTX* it) const noexcept { SSL_CTX_free(it); }
  void operator()(SSL_SESSION* it) const noexcept { SSL_SESSION_free(it); }
  void operator()(STACK_OF(X509) * it) const noexcept { sk_X509_pop_free(it, X509_free); }
  void operator()(STACK_OF(X509_NAME) * it) const noexcept { sk_X509_NAME_pop_free(it, X509_NAME_free); }
  void operator()(X509* it) const noexcept { X509_free(it); }
  void operator()(X509_NAME* it) const noexcept { X509_NAME_free(it); }
  void operator()(X509_STORE* it) const noexcept { X509_STORE_free(it); }
};

template <class T>
using owned = std::unique_ptr<T, openssl_deleter>;

/// For calls that fail only for want of memory.
template <class T>
owned<T> own(T* made) {
  if (made == nullptr) throw std::bad_alloc();
  return owned<T>(made);
}

/// The reason of this thread's oldest error, which is the first cause. It clears them all.
std::string take_reason();

/// For calls that return a positive number on success.
void check(long outcome, std::string_view doing, errc code = errc::protocol);

/// Reads from `text`, which must outlive it.
owned<BIO> reader_of(std::string_view text);

/// What `print` writes to the `BIO*` that it is given.
template <class Print>
std::string printed_by(Print print) {
  const owned<BIO> memory = own(BIO_new(BIO_s_mem()));
  print(memory.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return size > 0 ? std::string(text, static_cast<std::size_t>(size)) : std::string();
}

inline std::string_view text_of(const unsigned char* data, std::size_t size) noexcept {
  return {reinterpret_cast<const char*>(data), size};
}

inline const unsigned char* bytes_of(std::string_view text) noexcept {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string to_hex(std::string_view data);
std::string sha256(std::string_view data);

/// Resuming checks no certificate, so it is for us to notice this.
bool has_expired_peer(SSL_SESSION& session) noexcept;

/// In lower case and without a final dot, as names are compared.
std::string canonical_name(std::string_view name);

}  // namespace sluice::tls::detail
