#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/handler/tunnel_handshake.hpp>
#include <sluice/http/headers.hpp>
#include <sluice/tls/context.hpp>
#include <sluice/transport/proxy_hop.hpp>

namespace sluice::http {

namespace detail {
class head_parser;
}

/// What a `client_tunnel` says to its proxy, and what it takes from it.
struct tunnel_options {
  /// With a user, the request has basic authentication (RFC 7617), which only TLS to the proxy hides.
  std::string user = {};
  std::string password = {};

  /// Further fields for the request, such as a `Proxy-Authorization` of another scheme.
  http::headers headers = {};

  /// From the request to the end of the answer's head, which includes the proxy's own connect.
  duration handshake_timeout = std::chrono::seconds(20);
  std::size_t max_head = 32 * 1024;
};

/// An HTTP proxy for `client_bootstrap::through`, from a URL such as "http://user:password@proxy:3128".
///
/// With `https` it speaks TLS to the proxy, and without a `tls` this call reads the system's authorities. It
/// throws for a bad URL or option, and no error shows the password.
proxy_hop proxy(std::string_view url, tunnel_options options = {},
                std::optional<sluice::tls::client_context> tls = {});

/// Asks the HTTP proxy that its channel is connected to for a tunnel, with CONNECT (RFC 9110, section 9.3.6).
///
/// Any 2xx opens it. Another status is named in an error whose code is `std::errc::permission_denied` for 401
/// and 407, `operation_not_permitted` for 403, `timed_out` for 504, and else `connection_refused`.
class client_tunnel final : public tunnel_handshake {
 public:
  /// Throws if an option is invalid.
  explicit client_tunnel(endpoint destination, const tunnel_options& options = {});
  client_tunnel(client_tunnel&& other) noexcept;
  ~client_tunnel() override;

 private:
  void ask(context& ctx) override;
  progress read_answer(context& ctx, bytes& input) override;

  headers fields_;
  std::size_t max_head_;
  std::unique_ptr<detail::head_parser> parser_;
};

}  // namespace sluice::http
