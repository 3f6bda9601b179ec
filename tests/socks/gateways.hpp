#pragma once

// Proxies of the library's own, for tests and scenarios.

#include <optional>

#include <sluice/http/serve.hpp>
#include <sluice/sluice.hpp>
#include <sluice/socks.hpp>

namespace sluice::test {

/// Serves CONNECT, to those who have the login if there is one.
struct socks_gateway : reader<socks::greeting, socks::login, socks::request> {
  explicit socks_gateway(client_bootstrap far, std::optional<socks::login> needed = {})
      : onwards(std::move(far)), needed(std::move(needed)) {}

  void on_read(context& ctx, socks::greeting offer) override {
    const socks::method wanted = needed ? socks::method::password : socks::method::no_authentication;
    ctx.write(socks::method_choice{offer.offers(wanted) ? wanted : socks::method::none_acceptable});
  }
  void on_read(context& ctx, socks::login given) override {
    ctx.write(socks::login_verdict{given == needed});
  }
  void on_read(context& ctx, socks::request asked) override {
    relay(ctx.channel(), onwards, asked.destination,
          [client = ctx.channel()](const result<channel>& outcome) {
            client.write(socks::reply::to_connect(outcome));
          });
  }

  client_bootstrap onwards;
  std::optional<socks::login> needed;
};

/// Says yes to every CONNECT, and then connects.
inline pipeline_builder http_gateway(const client_bootstrap& onwards) {
  http::router routes;
  routes.on("CONNECT", "*", [onwards](const http::request& asked) {
    return http::response::switching(200, [onwards, target = std::string(asked.target())](pipeline& p) {
      relay(p.channel(), onwards, target);
    });
  });
  return http::serve(routes);
}

}  // namespace sluice::test
