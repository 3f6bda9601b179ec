// A client's side of the opening handshake (RFC 6455, section 4.1).

#include <sluice/websocket/connect.hpp>

#include <sluice/http/client_codec.hpp>
#include <sluice/http/field_syntax.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/url.hpp>
#include <sluice/tls/codec.hpp>
#include <sluice/websocket/codec.hpp>

#include "websocket/extensions.hpp"
#include "websocket/handshake.hpp"

namespace sluice::websocket {
namespace {

constexpr std::string_view opening = "open a WebSocket";

template <class T>
T value_or_throw(result<T> outcome) {
  if (!outcome) throw outcome.error();
  return std::move(*outcome);
}

[[noreturn]] void refuse_to_ask(std::string_view cause) {
  throw error(std::errc::invalid_argument, opening, cause);
}

/// RFC 6455, section 3.
http::url as_http_url(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!starts_with_ignoring_case(text, "ws://") && !starts_with_ignoring_case(text, "wss://"))
    refuse_to_ask("the URL must start with ws:// or wss://");
  result<http::url> where = http::url::parse("http" + std::string(text.substr(2)));
  if (!where) {
    constexpr std::string_view quoted = "URL 'http";
    const std::string& cause = where.error().message();
    refuse_to_ask(cause.starts_with(quoted) ? "URL 'ws" + cause.substr(quoted.size()) : cause);
  }
  if (!where->user().empty() || !where->password().empty())
    refuse_to_ask("give credentials as a header, and not in the URL");
  if (where->fragment()) refuse_to_ask("the URL cannot have a fragment; write # as %23");
  return std::move(*where);
}

http::request_head upgrade_request(const http::url& where, const connect_options& settings) {
  http::headers fields = settings.headers;
  for (const auto [name, value] : fields) {
    if (starts_with_ignoring_case(name, "Sec-WebSocket-"))
      refuse_to_ask(std::string(name) + " comes from the other options, and not from `headers`");
    if (equal_ignoring_case(name, "Content-Length") || equal_ignoring_case(name, "Transfer-Encoding"))
      refuse_to_ask("the request has no body, and so no " + std::string(name));
  }
  if (!fields.contains("Host")) fields.add("Host", where.authority());
  fields.set("Upgrade", "websocket")
      .set("Connection", "Upgrade")
      .set("Sec-WebSocket-Version", detail::version)
      .set("Sec-WebSocket-Key", detail::make_key());
  if (!settings.subprotocols.empty())
    fields.set("Sec-WebSocket-Protocol", detail::offer_subprotocols(settings.subprotocols));
  if (settings.deflate) fields.set("Sec-WebSocket-Extensions", detail::offer_deflate(*settings.deflate));
  return {"GET", where.target(), std::move(fields)};
}

void check_answer(const http::response_head& answer, const http::request_head& asking) {
  if (answer.status != 101) {
    throw error(std::errc::connection_refused, opening,
                "the server answered " + std::to_string(answer.status) + " " +
                    std::string(http::reason_of(answer.status)));
  }
  const http::headers& fields = answer.headers;
  if (!equal_ignoring_case(fields.joined("Upgrade").value_or(""), "websocket"))
    throw error(errc::malformed, opening, "the server has switched to another protocol");
  if (!fields.has_item("Connection", "upgrade"))
    throw error(errc::malformed, opening, "the server's Connection does not list Upgrade");
  if (fields.joined("Sec-WebSocket-Accept") !=
      detail::accept_value(asking.headers.find("Sec-WebSocket-Key").value_or("")))
    throw error(errc::malformed, opening, "the server's Sec-WebSocket-Accept does not fit our key");
}

/// It stands behind an `http::client_codec`, and both leave when the server has agreed.
class opener final : public reader<http::response_head> {
 public:
  opener(http::request_head asking, pipeline_builder build, connect_options settings)
      : asking_(std::move(asking)), build_(std::move(build)), settings_(std::move(settings)) {}

  void on_added(context& ctx) override { ctx.begin_handshake(); }
  void on_active(context& ctx) override { ctx.write(asking_); }

  void on_read(context& ctx, http::response_head answer) override {
    if (answer.status < 200 && answer.status != 101) return;
    try {
      if (settings_.on_response) settings_.on_response(answer);
      check_answer(answer, asking_);
      switch_protocols(ctx, answer.headers);
    } catch (...) {
      // Not an error event, which a handler of the half-built pipeline could swallow.
      ctx.fail(error::from_current_exception(opening));
      ctx.abort();  // The future must not wait for the server to take what is queued.
    }
  }

  static constexpr std::string_view codec_name = "websocket's opening handshake";

 private:
  void switch_protocols(context& ctx, const http::headers& agreed) {
    const auto value_of = [&](std::string_view name) { return agreed.joined(name).value_or(""); };
    const auto chosen = value_or_throw(
        detail::accept_subprotocol(value_of("Sec-WebSocket-Protocol"), settings_.subprotocols));
    const auto deflate =
        value_or_throw(detail::accept_extensions(value_of("Sec-WebSocket-Extensions"), settings_.deflate));

    pipeline& handlers = ctx.pipeline();
    if (chosen) ctx.channel().set(subprotocol, *chosen);
    handlers.remove(codec_name).add(client_codec(settings_.connection, deflate));
    if (build_) build_(handlers);
    handlers.remove(ctx);
  }

  http::request_head asking_;
  pipeline_builder build_;
  connect_options settings_;
};

const tls::client_context& trusting_the_system() {
  static const tls::client_context shared;
  return shared;
}

}  // namespace

future<channel> connect(client_bootstrap bootstrap, std::string_view url, pipeline_builder build,
                        connect_options settings) try {
  const http::url where = as_http_url(url);
  // Bad options throw now, before any server has agreed.
  (void)client_codec(settings.connection, settings.deflate);
  std::optional<tls::client_context> secure;
  if (where.is_secure()) secure = settings.tls ? *settings.tls : trusting_the_system();
  bootstrap.extend_pipeline([secure, host = where.host(), asking = upgrade_request(where, settings),
                             build = std::move(build), settings](pipeline& handlers) {
    if (secure) handlers.add(tls::codec(*secure, host));
    handlers.add(opener::codec_name, http::client_codec()).add(opener(asking, build, settings));
  });
  return bootstrap.connect(where.destination());
} catch (...) {
  return failed_future<channel>(error::from_current_exception(opening));
}

}  // namespace sluice::websocket
