// A server's side of the opening handshake (RFC 6455, section 4.2).

#include <sluice/websocket/accept.hpp>

#include <algorithm>

#include <sluice/http/field_syntax.hpp>
#include <sluice/websocket/codec.hpp>

#include "websocket/extensions.hpp"
#include "websocket/handshake.hpp"

namespace sluice::websocket {
namespace {

http::response refuse(int status, std::string_view cause) {
  return http::response::text(std::string(cause) + '\n', status);
}

http::response ask_for_upgrade(std::string_view cause) {
  return refuse(426, cause)
      .with("Upgrade", "websocket")
      .with("Connection", "Upgrade")
      .with("Sec-WebSocket-Version", detail::version);
}

/// Behind a proxy that ends TLS, our own scheme is unknown, so only hosts and ports are compared with `Host`.
bool admits_origin(const http::headers& fields, const std::vector<std::string>& listed) {
  const std::optional<std::string> origin = fields.joined("Origin");
  if (!origin) return true;
  const std::size_t scheme_end = origin->find("://");
  if (scheme_end != std::string::npos &&
      equal_ignoring_case(origin->substr(scheme_end + 3), fields.find("Host").value_or("/")))
    return true;
  return std::ranges::any_of(listed, [&](std::string_view each) {
    if (each.ends_with('/')) each.remove_suffix(1);
    return each == "*" || equal_ignoring_case(each, *origin);
  });
}

}  // namespace

http::response accept(const http::request_head& asked, pipeline_builder build,
                      const accept_options& settings) {
  const auto value_of = [&](std::string_view name) { return asked.headers.joined(name).value_or(""); };
  if (!asked.asks_for_upgrade("websocket")) return ask_for_upgrade("this is a WebSocket");
  if (asked.method() != "GET" || asked.has_body)
    return refuse(400, "a WebSocket begins with a GET that has no body");
  if (value_of("Sec-WebSocket-Version") != detail::version)
    return ask_for_upgrade("the version of WebSocket must be 13");
  const std::string key = value_of("Sec-WebSocket-Key");
  if (!detail::is_valid_key(key)) return refuse(400, "Sec-WebSocket-Key must be 16 bytes in base64");
  if (!admits_origin(asked.headers, settings.origins))
    return refuse(403, "pages of that origin may not connect");

  std::optional<detail::deflate_answer> deflate;
  if (settings.deflate) {
    auto answer = detail::answer_extensions(value_of("Sec-WebSocket-Extensions"), *settings.deflate);
    if (!answer) return refuse(400, answer.error().message());
    deflate = std::move(*answer);
  }
  const std::optional<std::string> chosen =
      detail::choose_subprotocol(value_of("Sec-WebSocket-Protocol"), settings.subprotocols);

  // Made now, so that bad options are the route's error, and not one behind a 101.
  const auto framer = std::make_shared<server_codec>(settings.connection,
                                                     deflate ? std::optional(deflate->agreed) : std::nullopt);
  http::response answer =
      http::response::switching(101, [framer, chosen, build = std::move(build)](pipeline& handlers) {
        if (chosen) handlers.channel().set(subprotocol, *chosen);
        handlers.add(std::move(*framer));
        if (build) build(handlers);
      });
  answer.headers = {{"Upgrade", "websocket"},
                    {"Connection", "Upgrade"},
                    {"Sec-WebSocket-Accept", detail::accept_value(key)}};
  if (chosen) answer.headers.add("Sec-WebSocket-Protocol", *chosen);
  if (deflate) answer.headers.add("Sec-WebSocket-Extensions", deflate->header);
  return answer;
}

}  // namespace sluice::websocket
