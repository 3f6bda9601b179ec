// A chat page and its WebSocket, for a browser. Each message goes to everybody, its sender too.

#include <sluice/http2.hpp>
#include <sluice/websocket.hpp>

#include "command_line.hpp"

namespace {

namespace http = sluice::http;
namespace websocket = sluice::websocket;

constexpr std::string_view page = R"html(<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Chat</title>
<ul id="said" aria-live="polite"></ul>
<form id="form"><input id="line" aria-label="Message" autocomplete="off" required disabled> <button>Send</button></form>
<script>
  const [said, form, line] = ["said", "form", "line"].map(id => document.getElementById(id));
  const show = text => Object.assign(said.appendChild(document.createElement("li")), {textContent: text}).scrollIntoView();
  const socket = new WebSocket(location.origin.replace("http", "ws") + "/ws");
  socket.onopen = () => { line.disabled = false; line.focus(); };
  socket.onmessage = event => show(event.data);
  socket.onclose = () => { line.disabled = true; show("The connection has closed."); };
  form.onsubmit = event => {
    event.preventDefault();
    if (!line.disabled) socket.send(line.value);
    line.value = "";
  };
</script>
</html>
)html";

struct chatter : sluice::reader<websocket::message> {
  explicit chatter(sluice::channel_group everybody) : room(std::move(everybody)) {}

  void on_active(sluice::context& ctx) override { room.add(ctx.channel()); }
  void on_read(sluice::context& ctx, websocket::message said) override {
    if (!said.is_text())
      return ctx.write(websocket::close{websocket::close_code::unsupported_data, "Text only."});
    const websocket::prepared for_all(said);
    room.broadcast_from(ctx.channel(), for_all);  // It slows a sender that is faster than the room.
    ctx.write(for_all);
  }

  sluice::channel_group room;
};

}  // namespace

int main(int argc, char** argv) {
  const sluice::channel_group room;
  http::router routes;
  routes.get("/", [](const http::request& /*asked*/) { return http::response::html(page); });
  routes.get("/ws", [&](const http::request& asked) {
    return websocket::accept(asked, [&](sluice::pipeline& p) { p.add(chatter(room)); },
                             {.connection = {.max_message = 64 << 10}});
  });
  return example::serve(argc, argv, "A chat page and its WebSocket, for a browser.",
                        sluice::http2::serve(routes));
}
