#include <sluice/http/client_tunnel.hpp>

#include <sluice/http/status.hpp>
#include <sluice/http/url.hpp>
#include <sluice/http/versions.hpp>
#include <sluice/tls/codec.hpp>

#include "http/client/request_fields.hpp"
#include "http/http1/head_parser.hpp"

namespace sluice::http {
namespace {

[[noreturn]] void refuse_proxy_option(std::string_view cause) {
  throw error(std::errc::invalid_argument, "use an HTTP proxy", cause);
}

headers fields_for_connect(const endpoint& destination, const tunnel_options& options) {
  if (options.headers.contains("Content-Length") || options.headers.contains("Transfer-Encoding"))
    refuse_proxy_option("CONNECT has no body");
  if (options.user.empty() && !options.password.empty()) refuse_proxy_option("a password needs a user");
  headers fields = detail::with_host(destination.to_string(), options.headers);
  if (!options.user.empty())
    fields.set("Proxy-Authorization", detail::basic_credentials(options.user, options.password));
  return fields;
}

/// No `status_error`, which a route that lets it through would take for its own answer. It quotes nothing of
/// the proxy's, which may repeat the request.
error refusal_of_connect(int status) {
  std::errc code = std::errc::connection_refused;
  if (status == 401 || status == 407) code = std::errc::permission_denied;
  if (status == 403) code = std::errc::operation_not_permitted;
  if (status == 504) code = std::errc::timed_out;
  const std::string reason(reason_of(status));
  return {code, "", "the proxy answered " + std::to_string(status) + (reason.empty() ? "" : ' ' + reason)};
}

}  // namespace

proxy_hop proxy(std::string_view url, tunnel_options options, std::optional<tls::client_context> tls) {
  const result<http::url> where = http::url::parse(url);
  // A password with a "/", "?" or "#" in it would otherwise pass for a port and a path.
  if (!where || where->target() != "/" || where->fragment())
    refuse_proxy_option("its URL must be as in http://user:password@host:3128, with escapes in the password");
  if (!where->user().empty() || !where->password().empty()) {
    if (!options.user.empty()) refuse_proxy_option("both its URL and its options have a user");
    options.user = where->user();
    options.password = where->password();
  }
  if (tls && !where->is_secure()) refuse_proxy_option("it has a TLS context, and its URL is not https");
  (void)client_tunnel(where->destination(), options);  // Bad options throw now, and not at each connect.
  if (!tls && where->is_secure()) tls.emplace();

  auto add_handlers = [tls = std::move(tls), host = where->host(), options = std::move(options)](
                          pipeline& handlers, const endpoint& destination) {
    if (tls) handlers.add(sluice::tls::codec::to_proxy(*tls, host));
    handlers.add(client_tunnel(destination, options));
  };
  return {.server = where->destination(), .add_handlers = std::move(add_handlers)};
}

client_tunnel::client_tunnel(endpoint destination, const tunnel_options& options)
    : tunnel_handshake("HTTP", std::move(destination), options.handshake_timeout, options.max_head),
      fields_(fields_for_connect(this->destination(), options)),
      max_head_(options.max_head),
      parser_(std::make_unique<detail::head_parser>()) {}

client_tunnel::client_tunnel(client_tunnel&& other) noexcept
    : tunnel_handshake(std::move(other)),
      // NOLINTBEGIN(bugprone-use-after-move): only the base was moved.
      fields_(std::move(other.fields_)),
      max_head_(other.max_head_),
      parser_(std::move(other.parser_)) {}
// NOLINTEND(bugprone-use-after-move)

client_tunnel::~client_tunnel() = default;

void client_tunnel::ask(context& ctx) {
  ctx.write("CONNECT " + destination().to_string() + " HTTP/1.1\r\n" + std::string(fields_.text()) + "\r\n");
}

tunnel_handshake::progress client_tunnel::read_answer(context& /*ctx*/, bytes& input) {
  try {
    if (!parser_->parse_response(input.view(), max_head_)) return progress::goes_on;
  } catch (const error& cause) {
    throw response_error(cause, "read the proxy's answer");
  }
  // A 2xx has no body, whatever its fields say (RFC 9112, section 6.3).
  const response_head head = parser_->take_response(input);
  parser_->reset();
  if (head.is_interim()) return progress::goes_on;
  if (head.status / 100 != 2) throw refusal_of_connect(head.status);
  return progress::stands;
}

}  // namespace sluice::http
