// A server's side of one handshake: what it does when OpenSSL calls back.

#include <ranges>

#include <sluice/loop/executor.hpp>

#include "tls/key_and_chain.hpp"
#include "tls/server_core.hpp"

namespace sluice::tls::detail {
namespace {

/// A user may well make a path or a query of it.
bool is_host_name(std::string_view name) {
  return !name.empty() && !name.starts_with('.') && !name.ends_with('.') && !name.contains("..") &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == std::string_view::npos;
}

int choose_protocol(SSL* connection, const unsigned char** chosen, unsigned char* size,
                    const unsigned char* offered, unsigned offered_size, void* /*data*/) {
  const std::string& ours = engine::of(connection).protocols();
  if (ours.empty()) return SSL_TLSEXT_ERR_NOACK;
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), size, bytes_of(ours),
                                            static_cast<unsigned>(ours.size()), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/// A resumed session gets a new ticket, so it could otherwise outlive the client's certificate for ever.
SSL_TICKET_RETURN judge_ticket(SSL* connection, SSL_SESSION* session, const unsigned char* /*key_name*/,
                               std::size_t /*size*/, SSL_TICKET_STATUS status, void* /*data*/) noexcept {
  const bool is_open = status == SSL_TICKET_SUCCESS || status == SSL_TICKET_SUCCESS_RENEW;
  if (!is_open || has_expired_peer(*session)) return SSL_TICKET_RETURN_IGNORE_RENEW;
  // A client uses a ticket of TLS 1.3 only once.
  const bool needs_another = status == SSL_TICKET_SUCCESS_RENEW || SSL_version(connection) != TLS1_2_VERSION;
  return needs_another ? SSL_TICKET_RETURN_USE_RENEW : SSL_TICKET_RETURN_USE;
}

/// Acknowledging the name is what makes OpenSSL keep it with the session.
int accept_name(SSL* /*connection*/, int* /*alert*/, void* /*data*/) { return SSL_TLSEXT_ERR_OK; }

}  // namespace

class server_core::server_engine final : public engine {
 public:
  explicit server_engine(const std::shared_ptr<const server_core>& server)
      : engine(server), server_(*server), credentials_(server->credentials_.get()) {
    SSL_set_accept_state(native());
    const std::optional<trusted_authorities>& trusted = credentials_->trusted;
    if (!trusted) return;
    verify_with(*trusted,
                SSL_VERIFY_PEER | (server_.options_.allow_anonymous ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT));
    SSL_set_client_CA_list(native(), own(SSL_dup_CA_list(trusted->names.get())).release());
    // For a user whose own callback for the hello has replaced ours.
    SSL_set_session_id_context(native(), bytes_of(trusted->digest),
                               static_cast<unsigned>(trusted->digest.size()));
  }

  ~server_engine() override {
    if (finding_) finding_->abandon();
  }

  // OpenSSL's callbacks.

  static int on_hello(SSL* connection, int* /*alert*/, void* /*data*/) noexcept {
    return guarded(connection, "read the client's hello", SSL_CLIENT_HELLO_ERROR, [](server_engine& self) {
      self.confine_sessions();
      return SSL_CLIENT_HELLO_SUCCESS;
    });
  }

  /// 1 to go on, 0 to fail, and -1 to be called again.
  static int on_identity_needed(SSL* connection, void* /*data*/) noexcept {
    return guarded(connection, "find a certificate", 0,
                   [](server_engine& self) { return self.choose_identity() ? 1 : -1; });
  }

  /// 1 to go on, 0 for an unknown key, and -1 to fail.
  // NOLINTNEXTLINE(readability-non-const-parameter): sealing writes to both.
  static int on_ticket(SSL* connection, unsigned char* key_name, unsigned char* iv, EVP_CIPHER_CTX* cipher,
                       EVP_MAC_CTX* mac, int seals) noexcept {
    const ticket_keys::ticket ticket{.key_name = key_name, .iv = iv, .cipher = cipher, .mac = mac};
    return guarded(connection, "use a session ticket", -1, [&](server_engine& self) {
      ticket_keys& keys = self.server_.ticket_keys_;
      const time_point now = executor::current()->now();
      if (seals == 0) return keys.prepare_to_open(ticket, now) ? 1 : 0;
      keys.prepare_to_seal(ticket, now);
      return 1;
    });
  }

  subscription await_identity(std::move_only_function<void()> then) override {
    if (!finding_)
      throw error(std::errc::not_supported, "TLS handshake", "only find_identity may suspend it");
    return finding_->subscribe([then = std::move(then)](const auto& /*found*/) mutable { then(); });
  }

 private:
  /// No exception may pass through OpenSSL.
  template <class Step>
  static int guarded(SSL* connection, std::string_view doing, int on_failure, Step step) noexcept {
    auto& self = static_cast<server_engine&>(of(connection));
    try {
      return step(self);
    } catch (...) {
      self.note_cause(error::from_current_exception(doing));
      return on_failure;
    }
  }

  /// OpenSSL would resume a session under any name, but does so only in the "context" that it began in. This
  /// comes before it looks at the ticket, and so before it has parsed the name.
  void confine_sessions() {
    const unsigned char* name = nullptr;
    std::size_t size = 0;
    SSL_client_hello_get0_ext(native(), TLSEXT_TYPE_server_name, &name, &size);
    const std::optional<trusted_authorities>& trusted = credentials_->trusted;
    const std::string scope = sha256(sha256(text_of(name, size)) + (trusted ? trusted->digest : ""));
    SSL_set_session_id_context(native(), bytes_of(scope), static_cast<unsigned>(scope.size()));
  }

  bool choose_identity() {
    const char* const asked = SSL_get_servername(native(), TLSEXT_NAMETYPE_host_name);
    const std::string name = canonical_name(asked != nullptr ? asked : "");
    if (const std::vector<identity>* known = name.empty() ? nullptr : credentials_->find(name))
      return use(*known);
    if (server_.options_.find_identity && is_host_name(name)) {
      if (!finding_) finding_ = server_.options_.find_identity(name);
      if (!finding_->is_done()) return false;
      if (const std::optional<identity> found = finding_->get()) return use({*found});
    }
    if (credentials_->all.empty() && SSL_get_certificate(native()) == nullptr) {
      throw error(errc::wrong_name, "TLS handshake",
                  name.empty() ? "the client named no server, and there is no default certificate"
                               : "there is no certificate for " + name);
    }
    return use(credentials_->by_default);
  }

  /// In reverse, because of two with the same kind of key, OpenSSL keeps the later.
  bool use(const std::vector<identity>& chosen) {
    if (!chosen.empty()) SSL_certs_clear(native());  // One from `setup` may have another kind of key.
    for (const identity& each : std::views::reverse(chosen)) {
      if (!key_and_chain::of(each).use_for(native()))
        throw error(errc::bad_file, "use " + described(each.leaf()), take_reason());
    }
    return true;
  }

  const server_core& server_;
  std::shared_ptr<const server_credentials> credentials_;
  std::optional<future<std::optional<identity>>> finding_;
};

void server_core::set_callbacks() {
  SSL_CTX_set_client_hello_cb(native(), server_engine::on_hello, nullptr);
  SSL_CTX_set_tlsext_servername_callback(native(), accept_name);
  SSL_CTX_set_alpn_select_cb(native(), choose_protocol, nullptr);
  SSL_CTX_set_cert_cb(native(), server_engine::on_identity_needed, nullptr);
  SSL_CTX_set_tlsext_ticket_key_evp_cb(native(), server_engine::on_ticket);
  SSL_CTX_set_session_ticket_cb(native(), nullptr, judge_ticket, nullptr);
}

std::unique_ptr<engine> server_core::make_engine() const {
  return std::make_unique<server_engine>(shared_from_this());
}

}  // namespace sluice::tls::detail
