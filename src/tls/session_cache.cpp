#include "tls/session_cache.hpp"

namespace sluice::tls::detail {

// Connections get and give copies, because OpenSSL spoils the session of one that ends without close_notify.

void session_cache::keep(const std::string& server, const SSL_SESSION& session) {
  constexpr std::size_t most_for_a_server = 4;
  owned<SSL_SESSION> copy = own(SSL_SESSION_dup(&session));
  const std::scoped_lock lock(mutex_);
  if (const auto known = by_server_.find(server); known != by_server_.end()) {
    by_age_.splice(by_age_.begin(), by_age_, known->second);
  } else {
    by_age_.push_front({.server = server});
    by_server_.emplace(by_age_.front().server, by_age_.begin());
  }
  std::vector<owned<SSL_SESSION>>& sessions = by_age_.front().sessions;
  if (sessions.size() == most_for_a_server) sessions.erase(sessions.begin());
  sessions.push_back(std::move(copy));
  if (by_age_.size() <= most_servers_) return;
  by_server_.erase(by_age_.back().server);
  by_age_.pop_back();
}

owned<SSL_SESSION> session_cache::take(const std::string& server) {
  const std::scoped_lock lock(mutex_);
  const auto known = by_server_.find(server);
  if (known == by_server_.end() || known->second->sessions.empty()) return nullptr;
  by_age_.splice(by_age_.begin(), by_age_, known->second);
  std::vector<owned<SSL_SESSION>>& sessions = known->second->sessions;
  owned<SSL_SESSION> newest = own(SSL_SESSION_dup(sessions.back().get()));
  // A second use of a TLS 1.3 ticket would let observers link the connections. TLS 1.2 gives no new one.
  if (SSL_SESSION_get_protocol_version(newest.get()) != TLS1_2_VERSION) sessions.pop_back();
  return newest;
}

}  // namespace sluice::tls::detail
