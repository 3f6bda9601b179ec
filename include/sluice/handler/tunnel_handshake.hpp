#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <sluice/channel/handler.hpp>
#include <sluice/handler/held_output.hpp>
#include <sluice/transport/endpoint.hpp>

namespace sluice {

/// The base of a handler that asks a proxy for a tunnel, as `socks::client_tunnel` and `http::client_tunnel`
/// do.
///
/// It is a handshake: the later handlers become active and a connect completes once the tunnel stands, and
/// what is written earlier waits for that. It then sets `remote_name` to the destination, so that TLS checks
/// that and not the proxy, and leaves the pipeline. A failure is an error event and aborts the channel, and
/// none of what waited is sent. It cannot be offloaded or shared, and removing it is a failure.
class tunnel_handshake : public reader<bytes>,
                         public writer<chain&&, output_mark>,
                         public virtual per_channel {
 public:
  const endpoint& destination() const noexcept { return destination_; }

  void on_added(context& ctx) final;
  void on_active(context& ctx) final;
  void on_read(context& ctx, bytes input) final;
  void on_input_closed(context& ctx) final;
  void on_write(context& ctx, chain&& data) final;
  void on_write(context& ctx, output_mark mark) final;
  void on_removed(context& ctx) final;

 protected:
  /// How far an answer has brought the tunnel.
  enum class progress : std::uint8_t { goes_on, stands };

  /// `protocol` names it in errors, and `timeout` is for the whole exchange. Throws unless that is above 0
  /// and the destination is a name or an IP address.
  tunnel_handshake(std::string_view protocol, endpoint destination, duration timeout, std::size_t max_answer);
  tunnel_handshake(tunnel_handshake&&) noexcept = default;

 private:
  enum class state : std::uint8_t { asking, standing, given_up };

  // What these two throw ends the attempt, and becomes the cause in an error that names the destination.

  /// Writes the first message to the proxy.
  virtual void ask(context& ctx) = 0;

  /// Takes one answer from the front of `input`, or nothing if that is not whole yet, and may write the next
  /// message. `input` is never empty. Needing more than `max_answer` bytes is an `errc::too_long` error.
  virtual progress read_answer(context& ctx, bytes& input) = 0;

  progress read_answers(context& ctx);
  void open(context& ctx);
  void give_up(context& ctx, const error& cause);

  std::string doing_;
  endpoint destination_;
  duration timeout_;
  std::size_t max_answer_;
  bytes input_;
  held_output held_;
  state state_ = state::asking;
};

}  // namespace sluice
