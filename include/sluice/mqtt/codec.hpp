#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/mqtt/prepared.hpp>
#include <sluice/mqtt/wire.hpp>

namespace sluice::mqtt {

namespace detail {
class connection;
}

enum class side : std::uint8_t { client, server };

struct options {
  /// Of a packet that is read, with its header. In MQTT 5 the peer is told. A `maximum_packet_size` in our
  /// `connect` or `connack` takes its place.
  std::size_t max_packet = default_frame_limit;

  /// How long a server waits for the `connect`, and a client for the `connack`. Zero is for ever.
  duration connect_timeout = std::chrono::seconds(30);
};

/// Speaks MQTT on one channel, in the version that the client's `connect` names.
///
/// Later handlers read and write each packet as its own type. The peer's `disconnect` and pings are events,
/// for an `observer`. Keep-alive, the peer's topic aliases and the end of the connection need no code.
/// Sessions and acknowledgements are the handlers' business.
///
/// A server reads nothing after a `connect` until it has answered. A packet that breaks the protocol is an
/// error whose code is a `reason`, and ends the connection. Writing one fails, and sends nothing.
class codec final
    : public decoder_driver,
      public writer<publish&&, prepared&&, puback&&, pubrec&&, pubrel&&, pubcomp&&, connect&&, connack&&,
                    subscribe&&, suback&&, unsubscribe&&, unsuback&&, pingreq&&, disconnect&&, auth&&> {
 public:
  explicit codec(side ours, const options& settings = {});
  codec(codec&& other) noexcept;
  ~codec() override;

  void on_active(context& ctx) override;
  void on_shutdown(context& ctx) override;
  void on_flush(context& ctx) override;
  void on_close(context& ctx) override;

  void on_write(context& ctx, publish&& message) override;
  void on_write(context& ctx, prepared&& message) override;
  void on_write(context& ctx, puback&& step) override;
  void on_write(context& ctx, pubrec&& step) override;
  void on_write(context& ctx, pubrel&& step) override;
  void on_write(context& ctx, pubcomp&& step) override;
  void on_write(context& ctx, connect&& request) override { write(ctx, std::move(request)); }
  void on_write(context& ctx, subscribe&& request) override { write(ctx, std::move(request)); }
  void on_write(context& ctx, suback&& answer) override { write(ctx, std::move(answer)); }
  void on_write(context& ctx, unsubscribe&& request) override { write(ctx, std::move(request)); }
  void on_write(context& ctx, unsuback&& answer) override { write(ctx, std::move(answer)); }
  void on_write(context& ctx, pingreq&& request) override { write(ctx, request); }
  void on_write(context& ctx, auth&& step) override { write(ctx, std::move(step)); }

  /// A refusal also closes the channel, and so does every `disconnect`. Where 3.1.1 has no such packet, the
  /// close is all that the peer gets.
  void on_write(context& ctx, connack&& answer) override { write(ctx, std::move(answer)); }
  void on_write(context& ctx, disconnect&& farewell) override { write(ctx, std::move(farewell)); }

 private:
  void write(context& ctx, packet&& any);
  void decode_all(context& ctx, bytes& input) override;
  void decode_end(context& ctx, bytes& leftover, bool is_new) override;

  std::unique_ptr<detail::connection> connection_;
};

}  // namespace sluice::mqtt
