#include "budgets/costs/services.hpp"

#include <sluice/http/static_files.hpp>
#include <sluice/http2/serve.hpp>
#include <sluice/mqtt/codec.hpp>
#include <sluice/mqtt/wire.hpp>
#include <sluice/redis/codec.hpp>
#include <sluice/websocket.hpp>

#include "../../../examples/user_codec.hpp"
#include "http2/server_frames.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 20;

template <class Message>
struct repeater : reader<Message> {
  void on_read(context& ctx, Message message) override { ctx.write(std::move(message)); }
};

task<> repeat(message_stream<std::string>& client) {
  while (auto line = co_await client.read()) co_await client.write(std::move(*line));
}

void serve_calls(pipeline& p) { p.add(length_field_codec()).add(user_codec()).add(repeater<user>()); }

void serve_redis(pipeline& p) {
  p.add(redis::server_codec()).add([](context& ctx, redis::command asked) {
    ctx.write(redis::value(asked[1]));
  });
}

void serve_mqtt(pipeline& p) {
  p.add(mqtt::server_codec()).add(repeater<mqtt::publish>());
  p.add([](context& ctx, mqtt::connect /*request*/) { ctx.write(mqtt::connack()); });
}

http::response plaintext(const http::request& /*asked*/) { return {200, "text/plain", payload}; }

task<http::response> plaintext_later(const http::request& asked) { co_return plaintext(asked); }

task<> echo_body(http::exchange& client) {
  client.start({});
  while (auto piece = co_await client.read()) co_await client.write(std::move(*piece));
}

http::response accept_websocket(const http::request& asked) {
  return websocket::accept(asked, [](pipeline& p) { p.add(repeater<websocket::message>()); });
}

pipeline_builder web_server() {
  http::router routes;
  routes.get("/plaintext", plaintext)
      .get("/coroutine", plaintext_later)
      .post("/whole", plaintext)
      .post("/echo", echo_body)
      .get("/ws", accept_websocket);
  return http2::serve(routes, {}, {.max_streams = 1000});
}

service fixed_service(std::string name, const pipeline_builder& build, const std::string& request,
                      std::string opening = {}, unsigned batch = 64) {
  return {.name = std::move(name),
          .make_pipeline = [build](const surroundings& /*around*/) { return build; },
          .request = [request](unsigned /*number*/) { return request; },
          .opening = std::move(opening),
          .batch = batch};
}

service call_service(std::string name, const std::string& text) {
  return fixed_service(std::move(name), serve_calls,
                       h2::big_endian(4 + text.size()) + h2::big_endian(7) + text);
}

service route_service(std::string name, const std::string& path, const std::string& body = {}) {
  std::string head = (body.empty() ? "GET " : "POST ") + path + " HTTP/1.1\r\nHost: localhost\r\n";
  if (!body.empty()) head += "Content-Length: " + std::to_string(body.size()) + "\r\n";
  return fixed_service(std::move(name), web_server(), head + "\r\n" + body, {}, 16);
}

/// The text has under 126 bytes, or over 65,535.
service websocket_service(std::string name, std::string text) {
  const std::string mask = "mask";
  for (std::size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>(text[i] ^ mask[i % 4]);
  const std::string length =
      text.size() < 126 ? h2::big_endian(0x80 + text.size(), 1) : "\xff" + h2::big_endian(text.size(), 8);
  return fixed_service(std::move(name), web_server(), "\x81" + length + mask + text,
                       "GET /ws HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                       "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
}

service mqtt_service() {
  const auto encoded = [](const mqtt::packet& any) {
    return mqtt::serialize(any, mqtt::version::v5).to_string();
  };
  return fixed_service("mqtt", serve_mqtt,
                       encoded(mqtt::publish{.topic = "a/b", .payload = std::string(payload)}),
                       encoded(mqtt::connect{.client_id = "a"}));
}

service secured(service plain) {
  plain.name += "_over_tls";
  plain.is_secure = true;
  plain.make_pipeline = [make = plain.make_pipeline](const surroundings& around) -> pipeline_builder {
    return [rest = make(around)](pipeline& p) { rest(p.add(tls::codec(serving_context()))); };
  };
  return plain;
}

service on_workers(service original) {
  original.uses_workers = true;
  return original;
}

service renamed(service original, std::string name, unsigned batch) {
  original.name = std::move(name);
  original.batch = batch;
  return original;
}

}  // namespace

service line_service(std::string name, std::function<void(pipeline&, const surroundings&)> add_handlers) {
  service made = fixed_service(std::move(name), {}, std::string(payload) + "\n");
  made.make_pipeline = [add_handlers =
                            std::move(add_handlers)](const surroundings& around) -> pipeline_builder {
    return [add_handlers, around](pipeline& p) {
      add_handlers(p.add(line_codec({.max_length = longest_line})).add(string_decoder()), around);
    };
  };
  return made;
}

service line_service() {
  return line_service("line",
                      [](pipeline& p, const surroundings& /*around*/) { p.add(repeater<std::string>()); });
}

service http_service() { return route_service("http", "/plaintext"); }

service http2_service() {
  service made = fixed_service("http2", web_server(), {}, h2::opening(), 32);
  made.request = [](unsigned number) { return h2::get(2 * number + 1, "/plaintext"); };
  return made;
}

service redis_service() {
  return fixed_service("redis", serve_redis, redis::command("ECHO", payload).encoded().to_string());
}

std::vector<service> local_services() {
  const std::string text(payload);
  return {line_service(),
          renamed(line_service(), "line_alone", 1),
          secured(line_service()),
          line_service("coroutine",
                       [](pipeline& p, const surroundings& /*around*/) { p.add(coroutine(repeat)); }),
          call_service("rpc", text),
          http_service(),
          secured(http_service()),
          route_service("http_coroutine", "/coroutine"),
          route_service("http_streamed", "/echo", text),
          http2_service(),
          websocket_service("websocket", text),
          redis_service(),
          mqtt_service()};
}

service file_service() {
  service made = route_service("http_file", "/payload.txt");
  made.make_pipeline = [](const surroundings& /*around*/) {
    return http::serve(http::router().get("/*path", http::static_files(SLUICE_SERVED_FOLDER)));
  };
  return made;
}

service offloaded_service() {
  return on_workers(line_service("offloaded", [](pipeline& p, const surroundings& around) {
    p.add(offload(around.workers, repeater<std::string>()));
  }));
}

service other_thread_service() {
  return on_workers(line_service("write_from_other_thread", [](pipeline& p, const surroundings& around) {
    p.add([&worker = around.workers.next()](context& ctx, std::string line) {
      worker.execute([to = ctx.channel(), line = std::move(line)]() mutable { to.write(std::move(line)); });
    });
  }));
}

std::vector<service> bulk_services(std::size_t size) {
  const std::string text = std::string(size - payload.size(), 'x').append(payload);
  service line = renamed(line_service(), "byte_of_line", 1);
  line.request = [text](unsigned /*number*/) { return text + "\n"; };
  return {line, secured(line), renamed(call_service("", text), "byte_of_rpc", 1),
          renamed(route_service("", "/whole", text), "byte_of_http", 1),
          renamed(websocket_service("", text), "byte_of_websocket", 1)};
}

}  // namespace sluice::test
