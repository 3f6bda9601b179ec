#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/mqtt/packets.hpp>
#include <sluice/mqtt/prepared.hpp>

namespace sluice::mqtt {

namespace detail {
class connection;
}

/// For one connection, on either side.
struct options {
  /// Of a packet that is read, with its header. In MQTT 5 the peer is told. A `maximum_packet_size` in our
  /// `connect` or `connack` takes its place.
  std::size_t max_packet = default_frame_limit;

  /// How long a server waits for the `connect`, and a client for the `connack`.
  duration handshake_timeout = std::chrono::seconds(30);
};

/// Speaks MQTT on one channel, in the version that the client's `connect` names. Add a `server_codec` or a
/// `client_codec`.
///
/// Later handlers read and write each packet as its own type. The peer's `disconnect` and pings are events,
/// for an `observer`. Keep-alive, the peer's topic aliases and the end of the connection need no code.
/// Sessions and acknowledgements are the handlers' business.
///
/// A packet that breaks the protocol is an error whose code is a `reason`, and ends the connection. Writing
/// one fails, and sends nothing.
class codec
    : public decoder_driver,
      public writer<publish&&, prepared&&, puback&&, pubrec&&, pubrel&&, pubcomp&&, connect&&, connack&&,
                    subscribe&&, suback&&, unsubscribe&&, unsuback&&, pingreq&&, disconnect&&, auth&&> {
 public:
  codec(codec&& other) noexcept;
  ~codec() override;

  void on_active(context& ctx) final;
  void on_shutdown(context& ctx) final;
  void on_flush(context& ctx) final;
  void on_output_closing(context& ctx) final;

  void on_write(context& ctx, publish&& message) final;
  void on_write(context& ctx, prepared&& message) final;
  void on_write(context& ctx, puback&& step) final;
  void on_write(context& ctx, pubrec&& step) final;
  void on_write(context& ctx, pubrel&& step) final;
  void on_write(context& ctx, pubcomp&& step) final;
  void on_write(context& ctx, connect&& request) final { write(ctx, std::move(request)); }
  void on_write(context& ctx, subscribe&& request) final { write(ctx, std::move(request)); }
  void on_write(context& ctx, suback&& answer) final { write(ctx, std::move(answer)); }
  void on_write(context& ctx, unsubscribe&& request) final { write(ctx, std::move(request)); }
  void on_write(context& ctx, unsuback&& answer) final { write(ctx, std::move(answer)); }
  void on_write(context& ctx, pingreq&& request) final { write(ctx, request); }
  void on_write(context& ctx, auth&& step) final { write(ctx, std::move(step)); }

  /// A refusal also closes the channel, and so does every `disconnect`. Where 3.1.1 has no such packet, the
  /// close is all that the peer gets.
  void on_write(context& ctx, connack&& answer) final { write(ctx, std::move(answer)); }
  void on_write(context& ctx, disconnect&& farewell) final { write(ctx, std::move(farewell)); }

 protected:
  explicit codec(std::unique_ptr<detail::connection> made);

 private:
  void write(context& ctx, packet&& any);
  void decode_all(context& ctx, bytes& input) final;
  std::size_t awaited_size(std::string_view input) const final;
  void decode_end(context& ctx, bytes& leftover, bool is_new) final;

  std::unique_ptr<detail::connection> connection_;
};

/// A server's `codec`. It reads nothing after a `connect` until that is answered.
class server_codec final : public codec {
 public:
  /// Throws if an option is invalid.
  explicit server_codec(const options& settings = {});
};

/// A client's `codec`. Its first write is a `connect`.
class client_codec final : public codec {
 public:
  /// Throws if an option is invalid.
  explicit client_codec(const options& settings = {});
};

}  // namespace sluice::mqtt
