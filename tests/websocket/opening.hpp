#pragma once

// Servers, clients and handlers for tests of the opening handshake.

#include <sluice/http.hpp>
#include <sluice/tls.hpp>

#include "support/test_pki.hpp"
#include "support/test_server.hpp"
#include "websocket/handshake.hpp"
#include "websocket/on_each_poller.hpp"
#include "websocket/wired.hpp"

namespace sluice::test {

inline std::string changed(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

inline std::string with_lines(const std::string& head, const std::string& lines) {
  return changed(head, "\r\n\r\n", "\r\n" + lines + "\r\n\r\n");
}

inline std::string read_head(peer& far) {
  std::string head;
  while (!head.ends_with("\r\n\r\n") && !far.saw_fin() && !far.saw_reset()) head += far.read(1);
  return head;
}

inline void expect_frames(peer& far, const frames& expected) {
  const std::string stream = wire::encode(side::server, expected);
  EXPECT_EQ(far.read(stream.size()), stream);
}

inline http::router accepting(const pipeline_builder& build, const websocket::accept_options& settings = {}) {
  return http::router().any(
      "/ws", [=](const http::request& asked) { return websocket::accept(asked, build, settings); });
}

struct error_swallower final : handler {
  void on_error(context& /*ctx*/, const error& /*failure*/) override {}
};

inline void build_badly(pipeline& p) {
  p.add(error_swallower());
  throw error(std::errc::no_space_on_device, "build badly");
}

struct greeter final : handler {
  void on_active(context& ctx) override {
    ctx.write(ctx.channel().get(websocket::subprotocol).value_or("hello"));
  }
};

inline void greet_and_echo(pipeline& p) { add_echo(p.add(greeter())); }

/// The parameter is the scheme.
class a_websocket_connect : public on_each_poller<std::string> {
 protected:
  bool is_secure() const { return variant() == "wss"; }

  void serve(const pipeline_builder& build) {
    server.emplace(one_loop(),
                   [this, build, secure = tls::server_context(identity.certificate, identity.key)](
                       pipeline& p) { build(is_secure() ? p.add(tls::codec(secure)) : p); });
    port = server->local_address().port();
  }

  /// Sends `answer` in one write. Unless that holds a whole head, it then closes.
  void serve_bytes(const std::string& answer) {
    serve([this, answer](pipeline& p) {
      p.add(http::server_codec()).add([this, answer](context& ctx, http::request_head asked) {
        const std::string right = websocket::detail::accept_value(*asked.headers.joined("Sec-WebSocket-Key"));
        heard.put(std::string(asked.target()) + " " + asked.headers.joined("Cookie").value_or(""));
        ctx.pipeline().remove_from(*ctx.pipeline().find_context<http::server_codec>()).add(error_swallower());
        ctx.channel().write(answer.contains("RIGHT") ? changed(answer, "RIGHT", right) : answer);
        if (!answer.contains("\r\n\r\n")) ctx.close();
      });
    });
  }

  future<channel> connect(websocket::connect_options settings = {}, const pipeline_builder& build = {},
                          duration timeout = never_due) {
    if (!settings.tls) settings.tls.emplace(tls::client_options{.trust = identity.certificate});
    const auto listen = [this](pipeline& p) {
      p.add([this](context& /*ctx*/, websocket::message said) {
         heard.put(std::string(said.view()));
       }).add(error_swallower());
    };
    return websocket::connect(client_bootstrap(loops).connect_timeout(timeout).pipeline(
                                  [](pipeline& p) { p.add(error_swallower()); }),
                              variant() + "://127.0.0.1:" + std::to_string(port) + "/ws?a b",
                              build ? build : listen, std::move(settings));
  }

  void expect_echo_and_clean_close(const channel& ours) {
    for (const std::string& text : {std::string("é"), std::string(100'000, 'x')}) {
      ours.write(text);
      EXPECT_EQ(heard.take(), text);
    }
    ours.close();
    EXPECT_TRUE(outcome_of(ours.closed()));
  }

  const issued identity = make_self_signed({.names = {"127.0.0.1"}});
  mailbox<std::string> heard;
  std::optional<test_server> server;
  loop_group loops{one_loop()};
  int port = 0;
};

}  // namespace sluice::test
