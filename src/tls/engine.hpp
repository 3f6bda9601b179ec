#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <sluice/buffer/buffer.hpp>

#include "tls/context_core.hpp"

namespace sluice::tls::detail {

/// The most plaintext in one record.
inline constexpr std::size_t full_record = SSL3_RT_MAX_PLAIN_LENGTH;

/// One connection's `SSL`, from bytes to bytes. It knows no channel, and calls no handler. What it has for
/// the peer waits for `take_output`, also after an error.
class engine {
 public:
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  virtual ~engine() = default;

  static engine& of(const SSL* connection) noexcept {
    return *static_cast<engine*>(SSL_get_app_data(connection));
  }

  SSL* native() const noexcept { return native_.get(); }
  const context_core& core() const noexcept { return *core_; }

  /// For ALPN, as it has them on the wire. The context's go before those that are offered here.
  void offer(std::string protocols);
  const std::string& protocols() const noexcept;

  enum class progress : std::uint8_t { needs_input, needs_identity, done };

  /// It leaves in `input` what it has not come to.
  result<progress> shake_hands(bytes& input);

  /// After `needs_identity`: completes when `shake_hands` can go on. Dropping the engine drops the wait.
  virtual subscription await_identity(std::move_only_function<void()> /*then*/) { return {}; }

  session settled() const;

  struct plaintext {
    buffer data;
    bool has_ended = false;             ///< The peer's close_notify follows it.
    std::optional<error> failure = {};  ///< This follows it.
  };

  plaintext decrypt(bytes input);

  /// It grows while a record is arriving, and is 0 between records.
  std::size_t partial_input() const noexcept { return partial_input_; }

  /// Whether it has some of the records of a ticket or the like. It cannot encrypt until the rest has come.
  bool is_amid_message() const noexcept { return SSL_in_init(native()) == 1; }

  /// Makes full records, and a short one of the rest. Throws.
  void encrypt(std::string_view data);
  void notify_close();

  buffer take_output() noexcept { return std::move(output_); }

 protected:
  explicit engine(std::shared_ptr<const context_core> core);

  /// Has the peer's chain checked. `mode` is OpenSSL's.
  void verify_with(const trusted_authorities& trusted, int mode);

  /// For a callback that fails the handshake, and knows better than OpenSSL why.
  void note_cause(const error& cause) { cause_ = cause; }

  /// What the server's certificate must be for.
  virtual std::string_view expected_name() const noexcept { return {}; }

 private:
  static const BIO_METHOD* memory_method();
  static int check_certificate(int is_good, X509_STORE_CTX* chain) noexcept;
  error failure(std::string_view doing);
  bool release_buffers();  ///< False inside a record.

  std::shared_ptr<const context_core> core_;
  owned<SSL> native_;
  bytes input_;
  std::size_t partial_input_ = 0;
  buffer output_;
  std::string offered_;
  std::optional<error> cause_;
  std::uint32_t records_with_key_ = 0;
};

}  // namespace sluice::tls::detail
