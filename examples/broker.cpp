// An in-memory broker for MQTT 3.1.1 and 5. TCP and WebSocket share its one port.

#include <sluice/http.hpp>
#include <sluice/websocket.hpp>

#include "broker/connection.hpp"
#include "command_line.hpp"

namespace {

namespace http = sluice::http;
namespace websocket = sluice::websocket;

constexpr const char* description = R"(An in-memory broker for MQTT 3.1.1 and 5, over TCP and WebSocket.
With --cert it serves both over TLS.
It has: wildcards, QoS 0 and 1, retained messages, wills, keep-alive, lasting sessions, expiry, topic aliases.
It refuses: QoS 2, shared subscriptions, subscription identifiers, enhanced authentication.
It lets every client in, and ignores user names and passwords.)";

sluice::pipeline_builder over_websocket(const sluice::pipeline_builder& build) {
  const auto as_stream = [build](sluice::pipeline& p) { build(p.add(websocket::byte_stream())); };
  http::router routes;
  routes.get("/*path", [as_stream](const http::request& asked) {
    return websocket::accept(
        asked, as_stream,
        {.subprotocols = {"mqtt"}, .deflate = std::nullopt, .connection = {.read_fragments = true}});
  });
  return http::serve(routes);
}

void run_broker(const example::flags& given) {
  sluice::loop_group loops(given.loops);
  const sluice::pipeline_builder mqtt = broker::serve(loops);

  // A CONNECT packet begins with the byte 0x10.
  const sluice::by_prefix either({{"\x10", mqtt}, {"GET ", over_websocket(mqtt)}});
  example::serve(given, loops, sluice::server_bootstrap(loops).pipeline(given.secured(either.builder())));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, description, run_broker); }
