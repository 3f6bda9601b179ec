#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/handler/tunnel_handshake.hpp>
#include <sluice/socks/messages.hpp>
#include <sluice/transport/proxy_hop.hpp>

namespace sluice::socks {

/// For `proxy` and `client_tunnel`.
struct tunnel_options {
  /// With a user, the proxy may ask for these. They are sent in the clear, and each has at most 255 bytes.
  std::string user = {};
  std::string password = {};

  /// From the greeting to the reply, which includes the proxy's own connect.
  duration handshake_timeout = std::chrono::seconds(20);
};

/// A SOCKS5 proxy for `client_bootstrap::through`, at what `endpoint::parse` reads. It throws for a bad
/// address or option, and no error shows the password.
proxy_hop proxy(std::string_view host_and_port, tunnel_options options = {});

/// Asks the SOCKS5 proxy that its channel is connected to for a tunnel. A name is looked up by the proxy.
///
/// A login that is refused, or needed and missing, is `std::errc::permission_denied`. See `reply_error` for
/// the other codes.
class client_tunnel final : public tunnel_handshake {
 public:
  /// Throws if an option is invalid.
  explicit client_tunnel(endpoint destination, const tunnel_options& options = {});

 private:
  enum class answer : std::uint8_t { method_choice, login_verdict, reply };

  void ask(context& ctx) override;
  progress read_answer(context& ctx, bytes& input) override;

  void follow(context& ctx, method chosen);
  void send_request(context& ctx);

  std::optional<login> login_;
  answer awaited_ = answer::method_choice;
};

}  // namespace sluice::socks
