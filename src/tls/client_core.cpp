#include "tls/client_core.hpp"

#include <sluice/base/log.hpp>
#include <sluice/transport/endpoint.hpp>

#include "tls/key_and_chain.hpp"

namespace sluice::tls {
namespace detail {

class client_core::client_engine final : public engine {
 public:
  client_engine(const std::shared_ptr<const client_core>& client, std::string_view name, std::uint16_t port)
      : engine(client), credentials_(client->credentials_.get()) {
    SSL_set_connect_state(native());
    if (!name.empty()) expect(name);
    if (credentials_->trusted) {
      if (name.empty())
        throw error(std::errc::invalid_argument, starting, "give tls::codec the server's name");
      verify_with(*credentials_->trusted, SSL_VERIFY_PEER);
    }
    for (const identity& own : credentials_->own)
      check(key_and_chain::of(own).use_for(native()) ? 1 : 0, starting);
    server_ = name_ + ' ' + std::to_string(port);
    const owned<SSL_SESSION> earlier = credentials_->sessions.take(server_);
    if (earlier && !has_expired_peer(*earlier)) SSL_set_session(native(), earlier.get());
  }

  /// OpenSSL's callback. It keeps its reference.
  static int keep_session(SSL* connection, SSL_SESSION* session) noexcept {
    auto& self = static_cast<client_engine&>(of(connection));
    try {
      self.credentials_->sessions.keep(self.server_, *session);
    } catch (...) {
      log(log_level::warning, error::from_current_exception("keep a TLS session").message());
    }
    return 0;
  }

 private:
  static constexpr std::string_view starting = "start TLS";

  void expect(std::string_view name) {
    const result<endpoint> server = endpoint::parse(name, 0);
    if (!server) throw server.error();
    X509_VERIFY_PARAM* const checks = SSL_get0_param(native());
    if (server->has_name()) {
      name_ = canonical_name(server->name());
      check(X509_VERIFY_PARAM_set1_host(checks, name_.data(), name_.size()), starting);
      check(SSL_set_tlsext_host_name(native(), name_.c_str()), starting);
    } else {
      // RFC 6066 allows no address in SNI.
      const address ip = server->literal();
      name_ = ip.host();
      check(X509_VERIFY_PARAM_set1_ip(checks, ip.ip().data(), ip.ip().size()), starting);
    }
  }

  std::string_view expected_name() const noexcept override { return name_; }

  std::shared_ptr<client_credentials> credentials_;
  std::string name_;
  std::string server_;
};

client_core::client_core(client_options options)
    : context_core(TLS_client_method(), options), options_(std::move(options)) {
  SSL_CTX_set_session_cache_mode(native(), SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
  SSL_CTX_sess_set_new_cb(native(), client_engine::keep_session);
  if (options_.setup) options_.setup(native());
  reload();
}

void client_core::reload() {
  const std::scoped_lock lock(reloading_);
  const std::shared_ptr<client_credentials> current = credentials_.get();
  auto next = std::make_shared<client_credentials>(options_.max_cached_sessions);
  if (options_.identity)
    next->own.push_back(current ? load(*options_.identity, current->own) : load(*options_.identity, {}));
  if (!options_.insecure_accept_any_server) next->trusted.emplace(options_.trust);
  credentials_.set(std::move(next));
}

std::unique_ptr<engine> client_core::make_engine(std::string_view name, std::uint16_t port) const {
  return std::make_unique<client_engine>(shared_from_this(), name, port);
}

}  // namespace detail

client_context::client_context(client_options options)
    : core_(std::make_shared<detail::client_core>(std::move(options))) {}

void client_context::reload() const { core_->reload(); }

}  // namespace sluice::tls
