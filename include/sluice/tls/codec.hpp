#pragma once

#include <memory>
#include <string>
#include <vector>

#include <sluice/channel/handler.hpp>
#include <sluice/tls/context.hpp>

struct ssl_st;

namespace sluice::tls {

namespace detail {
class connection;
}

/// Makes a stream channel secure. Add it first, also to a live channel, as for STARTTLS.
///
/// The later handlers become active after the handshake, and what is written earlier waits for it. They see
/// the peer's close_notify as the end of input; an end without one is the error `tls::errc::cut`, and a
/// handler that takes that error accepts the end. Only bytes get past it, in either direction. It cannot be
/// offloaded, and removing it fails the channel.
class codec final : public reader<bytes, any_message>,
                    public writer<chain&&, output_mark, any_message>,
                    public virtual per_channel {
 public:
  explicit codec(const server_context& server);

  /// The server's certificate must be for `name`, a host name or an IP address. It is by default the one that
  /// the channel was connected to.
  explicit codec(const client_context& client, std::string name = {});

  /// For TLS and plain text on one port. It leaves the pipeline if the client's first bytes are not TLS, or
  /// if the client says nothing for that long. `tls::negotiated` tells the later handlers which it was.
  static codec or_plain(const server_context& server, duration silence = std::chrono::seconds(1));

  /// For the way to a proxy, whose certificate must be for `name`. It sets no `tls::negotiated` and sends no
  /// `session`, since the later handlers talk to the destination.
  static codec to_proxy(const client_context& client, std::string name);

  codec(codec&& other) noexcept;
  ~codec() override;

  /// The protocols for ALPN, the best first, in case the context names none. So whoever builds the rest of a
  /// pipeline can say what it speaks. It has no effect once the handshake has begun.
  void offer(const std::vector<std::string>& protocols);

  /// OpenSSL's `SSL`, from the start of the handshake on, or else null.
  ssl_st* native() const noexcept;

  void on_added(context& ctx) override;
  void on_active(context& ctx) override;
  void on_read(context& ctx, bytes input) override;
  void on_read(context& ctx, any_message other) override;
  void on_input_closed(context& ctx) override;
  void on_write(context& ctx, chain&& data) override;
  void on_write(context& ctx, output_mark mark) override;
  void on_write(context& ctx, any_message other) override;
  buffer* gathering() noexcept;
  void on_flush(context& ctx) override;
  void on_output_closing(context& ctx) override;
  void on_removed(context& ctx) override;
  std::size_t partial_input() const noexcept override;

 private:
  std::unique_ptr<detail::connection> connection_;
};

}  // namespace sluice::tls
