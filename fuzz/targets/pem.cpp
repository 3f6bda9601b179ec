// The reader of PEM files: it fails only with its own error, and no text around good blocks spoils them.

#include "tls/pem.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "harness.hpp"

namespace sluice::fuzz::pem_fuzz {
namespace {

using tls::detail::pem_file;

struct good_blocks {
  good_blocks() {
    const auto pair = tls::detail::own(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
    const auto made = tls::detail::own(X509_new());
    X509_gmtime_adj(X509_getm_notBefore(made.get()), 0);
    X509_gmtime_adj(X509_getm_notAfter(made.get()), 0);
    X509_set_pubkey(made.get(), pair.get());
    X509_sign(made.get(), pair.get(), nullptr);
    certificate = tls::detail::printed_by([&](BIO* out) { PEM_write_bio_X509(out, made.get()); });
    key = tls::detail::printed_by(
        [&](BIO* out) { PEM_write_bio_PrivateKey(out, pair.get(), nullptr, nullptr, 0, nullptr, nullptr); });
  }

  std::string certificate;
  std::string key;
};

/// No passphrase is given, since an input could ask for any number of rounds.
void read_or_fail_properly(const std::string& text, bool wants_key) {
  try {
    const pem_file file("the file", text);
    check(wants_key ? file.key("") != nullptr : !file.certificates().empty());
  } catch (const error& failure) {
    check(failure == tls::errc::bad_file && failure.message().starts_with("read the file: "));
    check(ERR_peek_error() == 0);
  }
}

const target pem_target([](input& in) {
  static const good_blocks good;
  const bool wants_key = in.ConsumeBool();
  std::string block = wants_key ? good.key : good.certificate;
  // OpenSSL is slow to read a block, so an input tries only one thing.
  const int way = in.ConsumeIntegralInRange(0, 2);
  const auto at = in.ConsumeIntegralInRange<std::size_t>(0, block.size());
  const std::size_t dropped = draw_limit(in);
  std::string text = in.ConsumeRemainingBytesAsString();
  if (way == 0) return read_or_fail_properly(text, wants_key);
  if (way == 1) return read_or_fail_properly(block.replace(at, dropped, text), wants_key);

  std::erase(text, 'B');  // So that it begins no block.
  const pem_file file("the file", text + '\n' + block + text);
  check(wants_key ? file.key("") != nullptr : file.certificates().size() == 1);
});

}  // namespace
}  // namespace sluice::fuzz::pem_fuzz
