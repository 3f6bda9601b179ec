// The clients of HTTP, WebSocket and Redis.

#include <sluice/http2.hpp>
#include <sluice/redis.hpp>
#include <sluice/websocket.hpp>

#include "client/work.hpp"

namespace bench {
namespace {

namespace http = sluice::http;
namespace websocket = sluice::websocket;

/// The server has a greeting, and files whose names are their sizes.
work fetches(const shape& given, const http::client& web, const std::string& scheme) {
  const std::string greeting = "Hello, World!";
  const bool is_file = given.size != greeting.size();
  const std::string url = scheme + "://localhost:" + given.port +
                          (is_file ? "/files/" + std::to_string(given.size) + ".txt" : "/plaintext");
  return in_lanes(
      style::listeners, given, [web, url] { return web.get(url); },
      [body = is_file ? given.payload() : greeting](const http::response& answer) {
        return answer.status == 200 && answer.body == body;
      });
}

struct echoed_messages {
  using message = websocket::message;

  message next() const { return message::text(text); }
  bool is_right(const message& reply) const noexcept { return reply.is_text() && reply.view() == text; }

  std::string text;
};

}  // namespace

work http_requests(const shape& given, const std::string& scheme) {
  // The race's certificate is its own, and the handshakes are over before anything is measured.
  const sluice::tls::client_context trusting({.insecure_accept_any_server = true});
  return fetches(
      given, http::client(given.loops, {}, {.pool = {.max_connections = given.connections}, .tls = trusting}),
      scheme);
}

work http2_requests(const shape& given) {
  return fetches(given, sluice::http2::make_client(given.loops, {}, {.prior_knowledge = true}), "http");
}

work websocket_messages(const shape& given) {
  const auto build = [&](sluice::pipeline& p) { p.add(lanes_of_channel(echoed_messages{given.payload()})); };
  const std::string url = "ws://127.0.0.1:" + given.port + "/ws";
  std::vector<sluice::channel> channels;
  while (channels.size() < given.connections) {
    channels.push_back(
        websocket::connect(sluice::client_bootstrap(given.loops), url, build, {.deflate = {}}).get());
  }
  return lanes_of_channel<echoed_messages>::of_all(std::move(channels), given);
}

work redis_calls(const shape& given) {
  namespace redis = sluice::redis;
  const auto connected = [&given] {
    const redis::client server = redis::connect(sluice::client_bootstrap(given.loops),
                                                "127.0.0.1:" + given.port, {.version = redis::version::resp2})
                                     .get();
    return asking{[server, text = given.payload()] { return server.call({"ECHO", text}); },
                  [text = given.payload()](const redis::value& reply) { return reply.text() == text; }};
  };
  std::vector<decltype(connected())> all;
  while (all.size() < given.connections) all.push_back(connected());
  return in_lanes(style::listeners, given.loops, given.depth, std::move(all));
}

}  // namespace bench
