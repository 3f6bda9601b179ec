#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/held_output.hpp>
#include <sluice/handler/subnet_filter.hpp>
#include <sluice/proxy_protocol/header.hpp>

namespace sluice::proxy_protocol {

/// For a `receiver`. One of the first two must be set.
struct receiver_options {
  /// The proxies that may connect, such as `subnet_filter::only({"10.0.0.0/8"})`.
  std::optional<subnet_filter> trusted = {};

  /// In place of that, for a listener that only the proxy can reach. Whoever can connect can then claim any
  /// address and any certificate.
  bool insecure_trust_anybody = false;

  /// For the whole header.
  duration handshake_timeout = std::chrono::seconds(10);

  /// Of the header, in bytes.
  std::size_t max_length = default_header_limit;
};

/// The header that the channel began with. It is set before the handlers behind a `receiver` become active.
[[gnu::visibility("default")]] inline const attribute<header> received;

/// Reads the header that a connection must begin with, gives the channel its addresses, and removes itself.
/// Add it first, also before TLS. It cannot be offloaded.
///
/// The later handlers become active only then, and what is written earlier waits. A header without addresses
/// leaves the socket's own. A peer that is not trusted, or whose header is wrong, missing or late, is reset.
class receiver final : public reader<bytes>, public writer<chain&&, output_mark>, public virtual per_channel {
 public:
  /// Throws unless the options say whom to trust, in one way, and the timeout is above 0.
  explicit receiver(receiver_options options);

  /// A copy has the same options, and nothing of the connection.
  receiver(const receiver& other) : receiver(other.options_) {}
  receiver& operator=(const receiver&) = delete;
  ~receiver() override = default;

  void on_added(context& ctx) override { ctx.begin_handshake(); }
  void on_active(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_input_closed(context& ctx) override;
  void on_write(context& ctx, chain&& data) override;
  void on_write(context& ctx, output_mark mark) override;
  void on_removed(context& ctx) override;

 private:
  void admit(context& ctx, header whole);

  receiver_options options_;
  bytes input_;
  held_output output_;
};

}  // namespace sluice::proxy_protocol
