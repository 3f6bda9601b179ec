#include "tls/ticket_keys.hpp"

#include <openssl/core_names.h>
#include <openssl/rand.h>

#include <algorithm>
#include <span>

namespace sluice::tls::detail {
namespace {

constexpr std::string_view using_a_ticket = "use a session ticket";

}  // namespace

ticket_keys::key::key(time_point now) : made(now) {
  check(RAND_bytes(name.data(), static_cast<int>(name.size())), using_a_ticket);
  check(RAND_priv_bytes(secret.data(), static_cast<int>(secret.size())), using_a_ticket);
}

/// The algorithms are those of OpenSSL's own tickets.
void ticket_keys::key::apply_to(const ticket& any, bool seals) const {
  const std::span for_mac = std::span(secret).last<32>();
  std::string digest = "SHA256";
  const std::array settings{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
                            OSSL_PARAM_construct_end()};
  check(EVP_CipherInit_ex2(any.cipher, EVP_aes_256_cbc(), secret.data(), any.iv, seals ? 1 : 0, nullptr),
        using_a_ticket);
  check(EVP_MAC_init(any.mac, for_mac.data(), for_mac.size(), settings.data()), using_a_ticket);
}

void ticket_keys::forget_old(time_point now) {
  keys_.remove_if([&](const key& each) { return (now - each.made) / 2 >= lifetime_; });
}

ticket_keys::key ticket_keys::newest(time_point now) {
  const std::scoped_lock lock(mutex_);
  forget_old(now);
  if (keys_.empty() || now - keys_.back().made >= lifetime_) keys_.emplace_back(now);
  return keys_.back();
}

std::optional<ticket_keys::key> ticket_keys::named(const unsigned char* name, time_point now) {
  const std::scoped_lock lock(mutex_);
  forget_old(now);
  for (const key& each : keys_) {
    if (std::equal(each.name.begin(), each.name.end(), name)) return each;
  }
  return std::nullopt;
}

void ticket_keys::prepare_to_seal(const ticket& made, time_point now) {
  const key sealing = newest(now);
  std::ranges::copy(sealing.name, made.key_name);
  check(RAND_bytes(made.iv, EVP_MAX_IV_LENGTH), using_a_ticket);
  sealing.apply_to(made, true);
}

bool ticket_keys::prepare_to_open(const ticket& shown, time_point now) {
  const std::optional<key> opening = named(shown.key_name, now);
  if (opening) opening->apply_to(shown, false);
  return opening.has_value();
}

}  // namespace sluice::tls::detail
