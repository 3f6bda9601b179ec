// A WebSocket client and a server that echoes, at once or from a worker, until one of them ends it.

#include <sluice/websocket.hpp>

#include "scenarios/ledger.hpp"
#include "scenarios/middle_handlers.hpp"

namespace sluice::test::websocket_scenario {
namespace {

using websocket::fragment;
using websocket::message;
using websocket::message_kind;

constexpr channel_options narrow_queue{.high_water_mark = 1024, .low_water_mark = 512};

constexpr std::uint16_t has_had_enough = 4000;

/// Closes when it has echoed `most` messages.
struct frame_echo final : reader<message, fragment> {
  frame_echo(simulation& in, std::size_t most) : sim(&in), left(most) {}

  void on_read(context& ctx, message whole) override {
    dawdle(*sim);
    sim->chance(0.2) ? answer(ctx, websocket::prepared(whole), true) : answer(ctx, std::move(whole), true);
  }
  void on_read(context& ctx, fragment piece) override {
    const bool ends_message = piece.is_last();
    answer(ctx, std::move(piece), ends_message);
  }

  void answer(context& ctx, auto echo, bool ends_message) {
    if (left == 0) return;
    ctx.write(std::move(echo));
    if (ends_message && --left == 0) ctx.write(websocket::close{has_had_enough});
  }

  simulation* sim;
  std::size_t left;
};

/// What the client has come to know.
struct client_view {
  ledger echoes;
  std::optional<std::uint16_t> close_code = {};
};

struct listener final : reader<message>, observer<websocket::close> {
  explicit listener(client_view& into) : view(&into) {}

  void on_read(context& /*ctx*/, message whole) override { view->echoes.receive(whole.view()); }
  void on_event(context& /*ctx*/, const websocket::close& farewell) override {
    view->close_code = farewell.code;
  }

  client_view* view;
};

void write_somehow(simulation& sim, const channel& connection, const std::string& content) {
  bytes data = bytes::copy_of(content);
  switch (sim.random(0, 3)) {
    case 0: return connection.write(content);
    case 1: return connection.write(message::binary(std::move(data)));
    case 2:
      connection.write(fragment::more(message_kind::text, data.take(sim.random(0, data.size()))));
      return connection.write(fragment::last(message_kind::text, std::move(data)));
    default:
      connection.write(source([rest = std::move(data)](std::size_t most) mutable {
        return rest.take(std::min(most, rest.size()));
      }));
  }
}

void websocket_echoes(simulation& sim) {
  std::optional<websocket::deflate_parameters> deflate;
  if (sim.chance(0.4)) deflate = {sim.chance(0.5), sim.chance(0.5), one_of(sim, {8, 9, 15}), 9};
  // The faults that are harmless never hold an answer up for as long as the peers wait.
  const websocket::options for_client{.ping_after = one_of<duration>(sim, {500ms, 30s}),
                                      .pong_timeout = 2min};
  websocket::options for_server = for_client;
  for_server.read_fragments = sim.chance(0.3);

  const std::size_t most_echoes = sim.random(1, 30);
  client_view view{.echoes = {sim, "the echo"}};
  worker_group workers(1);
  loop_group loops;
  const auto add = [&](pipeline& p, double offloaded, auto added) {
    sim.chance(offloaded) ? p.add(offload(workers, std::move(added))) : p.add(std::move(added));
  };
  server_bootstrap(loops)
      .options(narrow_queue)
      .pipeline([&](pipeline& p) {
        if (sim.chance(0.2)) p.add(batcher(sim));
        add(p, 0.2, websocket::server_codec(for_server, deflate));
        add(p, 0.4, frame_echo(sim, most_echoes));
      })
      .bind("10.0.0.1:80")
      .get();
  const result<channel> connection = client_bootstrap(loops)
                                         .options(narrow_queue)
                                         .pipeline([&](pipeline& p) {
                                           add(p, 0.2, websocket::client_codec(for_client, deflate));
                                           p.add(listener(view));
                                         })
                                         .connect("10.0.0.1:80")
                                         .wait();
  if (!connection) return (void)sim.check(sim.was_harmed(), "only a fault keeps a client from connecting");

  for (std::uint64_t left = sim.random(0, 12); left != 0 && connection->is_open(); --left) {
    write_somehow(sim, *connection,
                  view.echoes.add(sim.random_size(5000), view.echoes.count() < most_echoes));
    if (sim.chance(0.2)) sim.sleep_for(sim.random_duration(5s));
  }
  connection->shutdown_output();
  const result<void> outcome = connection->closed().wait();
  if (view.close_code == websocket::close_code::normal || view.close_code == has_had_enough) {
    view.echoes.expect_complete("the server has closed in good order");
  } else {
    sim.check(!outcome || view.close_code, "an end with no close frame is not a clean one");
    sim.check(sim.was_harmed(), "only a fault keeps the close from coming");
  }
}

const scenario echoes("websocket_echoes", 1, websocket_echoes);

}  // namespace
}  // namespace sluice::test::websocket_scenario
