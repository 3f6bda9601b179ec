#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "tls/key_and_chain.hpp"
#include "tls/pem.hpp"

namespace sluice::tls {
namespace {

using detail::owned;

std::string date_of(std::chrono::sys_seconds moment) {
  const std::time_t seconds = moment.time_since_epoch().count();
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", gmtime_r(&seconds, &parts))};
}

/// Each comes once and is followed by its issuer, as some clients insist. Any that fit nowhere come last.
owned<STACK_OF(X509)> in_issuing_order(X509* leaf, std::vector<owned<X509>> others) {
  owned<STACK_OF(X509)> ordered = detail::own(sk_X509_new_reserve(nullptr, static_cast<int>(others.size())));
  for (X509* last = leaf;;) {
    std::erase_if(others, [&](const auto& each) { return X509_cmp(each.get(), last) == 0; });
    if (others.empty()) return ordered;
    auto next = std::ranges::find_if(
        others, [&](const auto& each) { return X509_check_issued(each.get(), last) == X509_V_OK; });
    if (next == others.end()) next = others.begin();
    last = next->release();
    sk_X509_push(ordered.get(), last);
    others.erase(next);
  }
}

}  // namespace

identity::identity(const identity_source& source) {
  if (source.certificate.empty()) throw error(errc::bad_file, "read an identity", "no certificate was given");
  const detail::pem_file chain_file(source.certificate);
  const detail::pem_file key_file = source.key.empty() ? chain_file : detail::pem_file(source.key);
  std::vector<owned<X509>> chain = chain_file.certificates();
  owned<EVP_PKEY> key = key_file.key(source.passphrase);

  const auto own = std::ranges::find_if(
      chain, [&](const auto& each) { return X509_check_private_key(each.get(), key.get()) == 1; });
  ERR_clear_error();
  if (own == chain.end()) {
    throw key_file.failure("the key does not match " + detail::described(certificate(*chain.front())) +
                           " in " + chain_file.name());
  }
  const certificate leaf(**own);
  parts_ = std::make_shared<detail::key_and_chain>(leaf, std::move(key),
                                                   in_issuing_order(leaf.native(), std::move(chain)));
}

const certificate& identity::leaf() const noexcept { return parts_->leaf; }

std::string detail::described(const certificate& any) {
  const std::string subject = any.subject();
  const std::vector<std::string> names = any.names();
  return "the certificate of " + (subject.empty() && !names.empty() ? names.front() : subject);
}

std::optional<std::string> detail::date_problem(const certificate& checked) {
  // In seconds, because the clock's own unit does not reach the year 9999 that stands for "never".
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (now >= checked.not_after()) return described(checked) + " expired on " + date_of(checked.not_after());
  if (now < checked.not_before())
    return described(checked) + " is not valid until " + date_of(checked.not_before());
  return std::nullopt;
}

}  // namespace sluice::tls
