#include "support/tls.hpp"

#include <openssl/err.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace bench {
namespace {

constexpr std::array<unsigned char, 3> only_http2{2, 'h', '2'};

void require(bool succeeded, const char* action) {
  if (succeeded) return;
  std::array<char, 256> cause{};
  ERR_error_string_n(ERR_get_error(), cause.data(), cause.size());
  throw std::runtime_error(std::string(action) + ": " + cause.data());
}

}  // namespace

tls_context::tls_context() : context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  require(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
              SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") == 1 &&
              SSL_CTX_set1_groups_list(context, "X25519") == 1,
          "set up TLS");

  SSL_CTX_set_app_data(context, this);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
  SSL_CTX_sess_set_new_cb(context, [](SSL* ssl, SSL_SESSION* /*ticket*/) {
    ++static_cast<tls_context*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)))->tickets_received_;
    return 0;  // The ticket is not kept.
  });
}

tls_context::tls_context(const std::string& certificate_file, const std::string& key_file)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  require(context != nullptr, "set up TLS");
  require(SSL_CTX_use_certificate_chain_file(context, certificate_file.c_str()) == 1, "load the certificate");
  require(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM) == 1, "load the key");

  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 1);  // As many as Sluice issues.
  // Without the second, each handshake tries to build a chain for a certificate that came with none.
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
}

void tls_context::negotiate_http2() {
  negotiates_http2_ = true;
  require(SSL_CTX_set_alpn_protos(context_.get(), only_http2.data(), only_http2.size()) == 0, "set up ALPN");
  const auto choose = [](SSL*, const unsigned char** name, unsigned char* size, const unsigned char* offered,
                         unsigned offered_size, void*) {
    const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(name), size, only_http2.data(),
                                              only_http2.size(), offered, offered_size);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
  };
  SSL_CTX_set_alpn_select_cb(context_.get(), choose, nullptr);
}

tls_session::tls_session(const tls_context& context)
    : context_(context), ssl_(SSL_new(context.context_.get()), SSL_free) {
  require(ssl_ != nullptr, "start a TLS session");
  BIO* wire = BIO_new(wire_method());
  require(wire != nullptr, "start a TLS session");
  BIO_set_data(wire, this);
  BIO_set_init(wire, 1);
  SSL_set_bio(ssl_.get(), wire, wire);
  if (SSL_is_server(ssl_.get()) == 1) SSL_set_accept_state(ssl_.get());
}

void tls_session::connect(std::string& output) {
  output_ = &output;
  check_progress(SSL_connect(ssl_.get()));
}

std::string_view tls_session::read(std::string_view& input, std::string& output) {
  // These programs have one thread, and one buffer for all their sessions stays in the cache.
  static std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> data;

  if (is_closed_by_peer()) throw std::runtime_error("TLS: the peer sent more after its close_notify");
  input_ = input;
  output_ = &output;
  std::size_t size = 0;
  check_progress(SSL_read_ex(ssl_.get(), data.data(), data.size(), &size));
  input = std::exchange(input_, {});
  return {data.data(), size};
}

void tls_session::write(std::string_view data, std::string& output) {
  if (data.empty()) return;
  output_ = &output;
  std::size_t written = 0;
  require(SSL_write_ex(ssl_.get(), data.data(), data.size(), &written) == 1, "write to TLS");
}

void tls_session::close(std::string& output) {
  output_ = &output;
  require(SSL_shutdown(ssl_.get()) >= 0, "close TLS");
}

void tls_session::check_protocol() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  if (context_.negotiates_http2_ && size == 0) throw std::runtime_error("TLS: ALPN did not choose HTTP/2");
}

bool tls_session::is_established() const noexcept { return SSL_is_init_finished(ssl_.get()) == 1; }

bool tls_session::is_closed_by_peer() const noexcept {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

// OpenSSL's own memory BIOs would copy every byte once more in each direction.
const BIO_METHOD* tls_session::wire_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "wire");
    require(made != nullptr, "set up TLS");
    BIO_meth_set_read_ex(made, [](BIO* wire, char* bytes, std::size_t room, std::size_t* taken) {
      std::string_view& input = static_cast<tls_session*>(BIO_get_data(wire))->input_;
      *taken = input.copy(bytes, room);
      input.remove_prefix(*taken);
      BIO_clear_retry_flags(wire);
      if (*taken > 0) return 1;
      BIO_set_retry_read(wire);
      return 0;
    });
    BIO_meth_set_write_ex(made, [](BIO* wire, const char* bytes, std::size_t size, std::size_t* written) {
      static_cast<tls_session*>(BIO_get_data(wire))->output_->append(bytes, size);
      *written = size;
      return 1;
    });
    BIO_meth_set_ctrl(made,
                      [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

void tls_session::check_progress(int result) const {
  if (result > 0) return;
  const int outcome = SSL_get_error(ssl_.get(), result);
  require(outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_ZERO_RETURN, "TLS");
}

}  // namespace bench
