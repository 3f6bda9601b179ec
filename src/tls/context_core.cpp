#include "tls/context_core.hpp"

#include <fcntl.h>
#include <openssl/x509v3.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstring>

#include <sluice/base/log.hpp>

#include "tls/engine.hpp"
#include "tls/key_and_chain.hpp"
#include "tls/pem.hpp"

namespace sluice::tls::detail {
namespace {

constexpr std::string_view setting_up = "set up TLS";

}  // namespace

trusted_authorities::trusted_authorities(const std::optional<std::string>& source)
    : store(own(X509_STORE_new())), names(own(sk_X509_NAME_new_null())) {
  if (!source) {
    check(X509_STORE_set_default_paths(store.get()), "read the system's authorities");
    return;
  }
  std::string fingerprints;
  for (const owned<X509>& each : pem_file(*source).certificates()) {
    check(X509_STORE_add_cert(store.get(), each.get()), setting_up);
    check(sk_X509_NAME_push(names.get(), own(X509_NAME_dup(X509_get_subject_name(each.get()))).release()),
          setting_up);
    fingerprints += certificate(*each).fingerprint();
  }
  digest = sha256(fingerprints);
}

void context_core::set_defaults(version oldest) {
  SSL_CTX* const all = native();
  check(SSL_CTX_set_min_proto_version(all, oldest == version::tls_1_3 ? TLS1_3_VERSION : TLS1_2_VERSION),
        setting_up);
  // Only suites with forward secrecy and authenticated encryption, the fastest first.
  check(SSL_CTX_set_ciphersuites(
            all, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"),
        setting_up);
  check(SSL_CTX_set_cipher_list(all, "ECDHE+AES128+AESGCM:ECDHE+AESGCM:ECDHE+CHACHA20"), setting_up);
  SSL_CTX_set_options(all,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
  SSL_CTX_set_mode(all, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  // What the user trusts need not be a root.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(all), X509_V_FLAG_PARTIAL_CHAIN);
  X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(all), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
}

std::string protocol_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > UINT8_MAX)
      throw error(std::errc::invalid_argument, setting_up, "a protocol's name must have 1 to 255 bytes");
    list += static_cast<char>(name.size()) + name;
  }
  return list;
}

void context_core::log_keys(const std::string& path) {
  key_log_ = descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!key_log_)
    throw error(std::error_code(errno, std::generic_category()), "open the key log '" + path + "'");
  SSL_CTX_set_keylog_callback(native(), [](const SSL* connection, const char* line) {
    // One call, so that the loops' lines do not mix.
    char line_feed = '\n';
    const std::array<iovec, 2> parts{{{const_cast<char*>(line), std::strlen(line)}, {&line_feed, 1}}};
    if (writev(engine::of(connection).core().key_log_.get(), parts.data(), parts.size()) < 0) {
      log(log_level::warning,
          error(std::error_code(errno, std::generic_category()), "write the key log").message());
    }
  });
}

identity context_core::load(const identity_source& source, const std::vector<identity>& current) const {
  identity loaded(source);
  const std::string using_it = "use " + pem_file::name_of(source.certificate);
  if (!key_and_chain::of(loaded).use_for(own(SSL_new(native())).get())) {
    throw error(errc::bad_file, using_it,
                "OpenSSL refuses " + described(loaded.leaf()) + " (" + take_reason() + ")");
  }
  if (const std::optional<std::string> problem = date_problem(loaded.leaf())) {
    const error outdated(errc::out_of_date, using_it, *problem);
    const auto is_same = [&](const identity& each) {
      return X509_cmp(each.leaf().native(), loaded.leaf().native()) == 0;
    };
    if (!current.empty() && std::ranges::none_of(current, is_same)) throw error(outdated);
    log(log_level::warning, outdated.message());
  }
  return loaded;
}

}  // namespace sluice::tls::detail
