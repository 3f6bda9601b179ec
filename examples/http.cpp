// A web server for HTTP/1.1 and HTTP/2 that shows each kind of route.

#include <charconv>

#include <sluice/http2.hpp>
#include <sluice/websocket.hpp>

#include "command_line.hpp"

namespace {

namespace http = sluice::http;
namespace websocket = sluice::websocket;

std::uint64_t number_in(const http::request& asked, std::string_view name, std::uint64_t most) {
  const std::string text = asked.parameter(name);
  std::uint64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem == std::errc() && *end == '\0' && number <= most) return number;
  throw http::status_error(400, std::string(name) + " must be a number up to " + std::to_string(most));
}

http::response plaintext(const http::request& /*asked*/) { return {200, "text/plain", "Hello, World!"}; }

sluice::task<> echo(http::exchange& client) {
  client.start({.headers = {{"Content-Type", "application/octet-stream"}}});
  while (auto piece = co_await client.read()) co_await client.write(std::move(*piece));
}

sluice::task<http::response> delay(const http::request& asked) {
  const std::uint64_t milliseconds = number_in(asked, "ms", UINT32_MAX);
  co_await sluice::sleep_for(std::chrono::milliseconds(milliseconds));
  co_return http::response::text(std::to_string(milliseconds));
}

http::response stream(const http::request& asked) {
  static const std::string letters(std::size_t{64} << 10, 'x');
  auto next = [left = number_in(asked, "count", UINT64_MAX)](std::size_t most) mutable {
    const std::string_view piece = std::string_view(letters).substr(0, std::min<std::uint64_t>(left, most));
    left -= piece.size();
    return sluice::bytes::wrap(piece, {});  // Memory that lasts is sent with no copy.
  };
  return {200, "text/plain", sluice::source(next)};
}

http::response echo_messages(const http::request& asked) {
  const auto build = [](sluice::pipeline& p) {
    p.add([](sluice::context& ctx, websocket::message said) { ctx.write(std::move(said)); });
  };
  return websocket::accept(asked, build,
                           {.origins = {"*"}});  // An echo has nothing for other sites to steal.
}

http::response metrics(const http::request& /*asked*/) {
  const sluice::loop_group& loops = *sluice::event_loop::current()->parent();
  return {200, sluice::prometheus_media_type, sluice::to_prometheus(sluice::metrics_of(loops))};
}

void run(const example::flags& given) {
  http::router routes;
  routes.get("/plaintext", plaintext)
      .post("/echo", echo)
      .get("/delay/:ms", delay)
      .get("/stream/:count", stream)
      .get("/ws", echo_messages)
      .get("/metrics", metrics);
  if (!given.root.empty()) routes.get("/files/*path", http::static_files(given.root));
  example::serve(given, sluice::http2::serve(routes));
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "A web server that shows each kind of route.", run,
                      example::role::web_server);
}
