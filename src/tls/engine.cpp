#include "tls/engine.hpp"

#include <openssl/err.h>

#include <algorithm>
#include <cstring>

#include "tls/diagnosis.hpp"

namespace sluice::tls::detail {
namespace {

/// OpenSSL takes whatever other code has left in the thread's queue for a failure of its next call.
void clear_stale_errors() {
  if (ERR_peek_error() != 0) ERR_clear_error();
}

}  // namespace

/// OpenSSL reads straight from what the channel read, and writes straight into what it will send.
const BIO_METHOD* engine::memory_method() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "sluice");
    if (made == nullptr) throw std::bad_alloc();
    BIO_meth_set_read_ex(made, [](BIO* link, char* out, std::size_t most, std::size_t* count) noexcept {
      bytes& input = static_cast<engine*>(BIO_get_data(link))->input_;
      *count = input.view().copy(out, most);
      input.skip(*count);
      *count == 0 ? BIO_set_retry_read(link) : BIO_clear_retry_flags(link);
      return *count == 0 ? 0 : 1;
    });
    BIO_meth_set_write_ex(
        made, [](BIO* link, const char* data, std::size_t size, std::size_t* count) noexcept {
          BIO_clear_retry_flags(link);
          try {
            static_cast<engine*>(BIO_get_data(link))->output_.write(std::string_view(data, size));
          } catch (const std::bad_alloc&) {
            return 0;
          }
          *count = size;
          return 1;
        });
    BIO_meth_set_ctrl(made, [](BIO* /*link*/, int command, long /*number*/, void* /*data*/) noexcept {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  return method;
}

engine::engine(std::shared_ptr<const context_core> core)
    : core_(std::move(core)), native_(own(SSL_new(core_->native()))) {
  BIO* const link = own(BIO_new(memory_method())).release();
  BIO_set_data(link, this);
  BIO_set_init(link, 1);
  SSL_set_bio(native(), link, link);
  SSL_set_app_data(native(), this);
}

void engine::offer(std::string protocols) {
  offered_ = std::move(protocols);
  const std::string& all = this->protocols();
  if (all.empty() || SSL_is_server(native()) == 1) return;
  // This one call returns 0 on success.
  if (SSL_set_alpn_protos(native(), bytes_of(all), static_cast<unsigned>(all.size())) != 0)
    throw std::bad_alloc();
}

const std::string& engine::protocols() const noexcept {
  return core_->protocols().empty() ? offered_ : core_->protocols();
}

void engine::verify_with(const trusted_authorities& trusted, int mode) {
  check(SSL_set1_verify_cert_store(native(), trusted.store.get()), "set up TLS");
  // A callback that the user has set up stays.
  const SSL_verify_cb users = SSL_get_verify_callback(native());
  SSL_set_verify(native(), mode, users != nullptr ? users : check_certificate);
}

/// Only here is a bad certificate at hand, to say what is wrong with it.
int engine::check_certificate(int is_good, X509_STORE_CTX* chain) noexcept {
  if (is_good == 1) return 1;
  engine& self =
      of(static_cast<SSL*>(X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx())));
  try {
    self.note_cause(explain_bad_certificate(chain, self.expected_name()));
  } catch (...) {
    self.note_cause(error::from_current_exception("check a certificate"));
  }
  return 0;
}

error engine::failure(std::string_view doing) {
  const error found = cause_ ? *cause_ : explain_failure(doing);
  ERR_clear_error();
  return found;
}

result<engine::progress> engine::shake_hands(bytes& input) {
  clear_stale_errors();
  input_ = std::move(input);
  const int outcome = SSL_get_error(native(), SSL_do_handshake(native()));
  input = std::exchange(input_, {});
  switch (outcome) {
    case SSL_ERROR_NONE: return progress::done;
    case SSL_ERROR_WANT_READ: return progress::needs_input;
    case SSL_ERROR_WANT_X509_LOOKUP: return progress::needs_identity;
    default: return std::unexpected(failure("TLS handshake"));
  }
}

session engine::settled() const {
  const unsigned char* protocol = nullptr;
  unsigned protocol_size = 0;
  SSL_get0_alpn_selected(native(), &protocol, &protocol_size);
  const char* const name = SSL_get_servername(native(), TLSEXT_NAMETYPE_host_name);
  X509* const peer = SSL_get0_peer_certificate(native());
  return {.version = SSL_version(native()) == TLS1_2_VERSION ? version::tls_1_2 : version::tls_1_3,
          .cipher = SSL_CIPHER_standard_name(SSL_get_current_cipher(native())),
          .protocol = std::string(text_of(protocol, protocol_size)),
          .server_name = canonical_name(name != nullptr ? name : ""),
          .peer = peer != nullptr ? std::optional(certificate(*peer)) : std::nullopt,
          .is_resumed = SSL_session_reused(native()) == 1};
}

engine::plaintext engine::decrypt(bytes input) {
  clear_stale_errors();
  // Plaintext is shorter than its records, of which OpenSSL may have the start of one.
  plaintext read{.data = buffer(input.size() + (SSL_has_pending(native()) == 1 ? full_record : 0))};
  partial_input_ += input.size();
  input_ = std::move(input);
  do {
    const std::span<char> room = read.data.prepare(1);
    std::size_t count = 0;
    if (SSL_read_ex(native(), room.data(), room.size(), &count) == 1) {
      read.data.commit(count);
      continue;
    }
    const int outcome = SSL_get_error(native(), 0);
    read.has_ended = outcome == SSL_ERROR_ZERO_RETURN;
    if (!read.has_ended && outcome != SSL_ERROR_WANT_READ) read.failure = failure("read TLS");
    if (outcome != SSL_ERROR_WANT_READ) break;
  } while (!input_.empty() || SSL_pending(native()) != 0);
  input_ = {};
  if (!read.data.empty()) partial_input_ = 1;  // OpenSSL does not tell how much of the next record it has.
  if (release_buffers()) partial_input_ = 0;
  return read;
}

/// OpenSSL does that by itself after data, but not after a ticket, a key update or an alert.
bool engine::release_buffers() {
  // Before 3.0.14 it would also free a record of which it has only the header (CVE-2024-4741).
  return std::string_view(SSL_rstate_string(native())) == "RH" && SSL_free_buffers(native()) == 1;
}

void engine::encrypt(std::string_view data) {
  constexpr std::size_t record_overhead = 32;
  const std::size_t records = (data.size() + full_record - 1) / full_record;
  output_.reserve(data.size() + (records * record_overhead));

  // AES-GCM is good for 2^24.5 full records under one key (RFC 8446, 5.5), and OpenSSL does not count them.
  constexpr std::uint32_t records_for_a_key = 1U << 24;
  records_with_key_ += static_cast<std::uint32_t>(records);
  if (records_with_key_ > records_for_a_key && SSL_version(native()) != TLS1_2_VERSION) {
    records_with_key_ = 0;
    SSL_key_update(native(), SSL_KEY_UPDATE_NOT_REQUESTED);
  }
  std::size_t written = 0;
  if (SSL_write_ex(native(), data.data(), data.size(), &written) != 1) throw failure("write TLS");
}

void engine::notify_close() {
  if (SSL_shutdown(native()) < 0) throw failure("close TLS");
  release_buffers();
}

}  // namespace sluice::tls::detail
