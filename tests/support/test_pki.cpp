#include "test_pki.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <atomic>
#include <memory>
#include <stdexcept>

namespace sluice::test {
namespace {

template <class T>
T checked(T outcome) {
  if (!outcome) throw std::runtime_error(ERR_error_string(ERR_get_error(), nullptr));
  return outcome;
}

template <class T, class Free>
std::shared_ptr<T> owning(T* made, Free free) {
  return {checked(made), free};
}

template <class Write>
std::string written_by(Write write) {
  const auto memory = owning(BIO_new(BIO_s_mem()), BIO_free);
  checked(write(memory.get()));
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::shared_ptr<BIO> reading(const std::string& text) {
  return owning(BIO_new_mem_buf(text.c_str(), -1), BIO_free);
}

std::shared_ptr<EVP_PKEY> read_key(const std::string& pem) {
  return owning(PEM_read_bio_PrivateKey(reading(pem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
}

std::string write_key(EVP_PKEY* key, const std::string& passphrase,
                      decltype(&PEM_write_bio_PrivateKey) write = PEM_write_bio_PrivateKey) {
  return written_by([&](BIO* out) {
    return write(out, key, passphrase.empty() ? nullptr : EVP_aes_128_cbc(),
                 reinterpret_cast<const unsigned char*>(passphrase.data()),
                 static_cast<int>(passphrase.size()), nullptr, nullptr);
  });
}

EVP_PKEY* generate(key_kind kind) {
  if (kind == key_kind::rsa) return EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048});
  if (kind == key_kind::ec) return EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256");
  return EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
}

std::string alternative_names(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    const bool is_address = name.contains(':') || name.find_first_not_of("0123456789.") == std::string::npos;
    list += std::string(list.empty() ? "" : ",") + (is_address ? "IP:" : "DNS:") + name;
  }
  return list;
}

void add_extensions(X509* made, X509* issuer, const certificate_request& request, bool is_authority) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  const auto add = [&](int kind, const std::string& value) {
    if (value.empty()) return;
    const auto extension =
        owning(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    checked(X509_add_ext(made, extension.get(), -1));
  };
  add(NID_basic_constraints, is_authority ? "critical,CA:TRUE" : "CA:FALSE");
  add(NID_key_usage, is_authority ? "critical,keyCertSign,cRLSign" : "");
  add(NID_subject_key_identifier, "hash");
  add(NID_authority_key_identifier, issuer == made ? "" : "keyid");
  add(NID_subject_alt_name, alternative_names(request.names));
  add(NID_ext_key_usage, request.usage);
}

/// Without an issuer it signs itself.
issued issue(const issued* issuer, const certificate_request& request, bool is_authority) {
  static std::atomic<long> next_serial = 1'000'000;
  const auto key = owning(generate(request.key), EVP_PKEY_free);
  const auto made = owning(X509_new(), X509_free);
  const auto signing_key = issuer == nullptr ? key : read_key(issuer->key);
  const auto signer =
      issuer == nullptr
          ? made
          : owning(PEM_read_bio_X509(reading(issuer->certificate).get(), nullptr, nullptr, nullptr),
                   X509_free);

  checked(X509_set_version(made.get(), X509_VERSION_3));
  checked(ASN1_INTEGER_set(X509_get_serialNumber(made.get()), next_serial++));
  checked(X509_gmtime_adj(X509_getm_notBefore(made.get()), request.valid_from.count()));
  checked(X509_gmtime_adj(X509_getm_notAfter(made.get()), request.valid_until.count()));
  checked(X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_UTF8,
                                     reinterpret_cast<const unsigned char*>(request.common_name.c_str()), -1,
                                     -1, 0));
  checked(X509_set_issuer_name(made.get(), X509_get_subject_name(signer.get())));
  checked(X509_set_pubkey(made.get(), key.get()));
  add_extensions(made.get(), signer.get(), request, is_authority);
  checked(X509_sign(made.get(), signing_key.get(), nullptr));

  const std::string pem = written_by([&](BIO* out) { return PEM_write_bio_X509(out, made.get()); });
  const bool is_root = is_authority && issuer == nullptr;
  const std::string above = issuer == nullptr ? "" : issuer->chain;
  return {.certificate = pem, .key = write_key(key.get(), {}), .chain = is_root ? "" : pem + above};
}

}  // namespace

issued make_authority(const certificate_request& request) { return issue(nullptr, request, true); }

issued make_intermediate(const issued& issuer, const certificate_request& request) {
  return issue(&issuer, request, true);
}

issued make_leaf(const issued& issuer, const certificate_request& request) {
  return issue(&issuer, request, false);
}

issued make_self_signed(const certificate_request& request) { return issue(nullptr, request, false); }

std::string with_passphrase(const std::string& key, const std::string& passphrase) {
  return write_key(read_key(key).get(), passphrase);
}

std::string in_traditional_form(const std::string& key, const std::string& passphrase) {
  return write_key(read_key(key).get(), passphrase, PEM_write_bio_PrivateKey_traditional);
}

}  // namespace sluice::test
