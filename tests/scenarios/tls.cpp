// Both ends of a secure connection do all that a program may, from before the handshake on. Whatever the
// network does, an end of input means that nothing is missing.

#include "scenarios/party.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::tls_scenario {
namespace {

/// Without tickets, whose size varies, and with time enough for the slowest network.
tls::codec make_codec(bool is_server) {
  static const tls::server_context serving(
      {.identities = serving_options().identities, .handshake_timeout = 10min, .resume_sessions = false});
  static const tls::client_context trusting(
      {.trust = own_identity().certificate, .handshake_timeout = 10min});
  return is_server ? tls::codec(serving) : tls::codec(trusting, "localhost");
}

/// A party also puts handlers in front of TLS. An offloaded one obeys pauses and closes, so it can stall the
/// handshake.
struct stall_finder : handler {
  explicit stall_finder(bool& found) : found(&found) {}

  void on_flush(context& ctx) override {
    for (const std::string& name : ctx.pipeline().names()) {
      if (name == "tls") return;
      *found |= name.starts_with("offloaded") && !ctx.channel().get(tls::negotiated);
    }
  }
  void on_error(context& ctx, const error& failure) override {
    on_flush(ctx);
    ctx.pass_error(failure);
  }

  bool* found;
};

void take_part(party& one) {
  simulation& sim = one.set.sim;
  if (!sim.run_until([&] { return bool(one.connection); }, 10min)) return;
  const duration longest_gap = sim.random_duration(100ms);
  while (one.has_acts_left() && !one.outcome) {
    sim.sleep_for(sim.random_duration(longest_gap));
    sim.chance(0.5) ? one.act(author::other_thread)
                    : (void)one.connection.loop().try_execute([&one] { one.act(author::loop_task); });
  }
  one.end();
}

bool is_gentle(const party& one) { return !one.has_ended || one.plan <= ending::half_closes; }

void judge(const party& sender, bool is_undisturbed) {
  const party& receiver = *sender.peer;
  simulation& sim = sender.set.sim;
  if (receiver.saw_fin) {
    sender.written.expect_complete("the stream ended with close_notify");
    sim.check(!sender.ended_first || (sender.plan != ending::fails && sender.plan != ending::throws),
              sender.name + " has failed, and so sends no close_notify");
  }
  if (!is_undisturbed || !is_gentle(receiver)) return;
  if (is_gentle(sender) && !*sender.outcome)
    sim.fail(sender.name + " has no cause for the error: " + sender.outcome->error().message());
  if (is_gentle(sender)) sim.check(receiver.saw_fin, receiver.name + " sees the end of its input");
  // One whose own writes fail cannot wait for a pause to end, and its close_notify is a write too.
  const bool may_fail_to_write =
      receiver.written.count() != 0 || (receiver.plan == ending::half_closes && !is_gentle(sender));
  if (sender.plan != ending::aborts && !sender.has_written_source && !may_fail_to_write)
    sender.written.expect_complete("the peer read to the end");
}

void secure_exchange(simulation& sim) {
  future_tally futures(sim);
  stage_set set{.sim = sim,
                .futures = futures,
                .way = one_of(sim, {route::direct, route::direct, route::in_process}),
                .pauses_for_long = false};
  party client(set, "client");
  party served(set, "server");
  client.peer = &served;
  served.peer = &client;
  if (client.plan == ending::waits) client.plan = ending::half_closes;
  const bool shuts_down = sim.chance(0.2);
  bool may_stall = false;
  {
    worker_group workers(1);
    set.workers = &workers;
    loop_group server_loops(1);
    loop_group client_loops(1);
    const auto builder_for = [&](party& one) {
      return [&](pipeline& handlers) {
        one.build(handlers.add("tls", make_codec(&one == &served)).add(stall_finder(may_stall)));
      };
    };
    const auto draw_options = [&] {
      const std::size_t mark = sim.chance(0.5) ? sim.random_size(4 * set.largest_message) : 65536;
      return channel_options{.high_water_mark = mark, .low_water_mark = mark / 2, .close_timeout = 10min};
    };
    server_bootstrap serving(server_loops);
    serving.options(draw_options());
    serving.pipeline(builder_for(served));
    client_bootstrap connecting(client_loops);
    connecting.options(draw_options());
    connecting.pipeline(builder_for(client)).connect_timeout(20min);
    const server bound = serving.bind(set.way == route::direct ? "10.0.0.1:0" : "in-process:tls").get();
    futures.watch("a connect", connecting.connect(bound.local_address()));
    {
      const auto first = sim.start_thread(client.name, [&] { take_part(client); });
      const auto second = sim.start_thread(served.name, [&] { take_part(served); });
      if (shuts_down) {
        sim.sleep_for(sim.random_duration(2s));
        set.shutdown_began = sim.elapsed();
        futures.watch("a shutdown", server_loops.shutdown());
      }
    }
    sim.set_faults(testing::faults::harmless());
    const auto is_over = [](const party& one) { return !one.connection || one.outcome; };
    const bool has_ended = sim.run_until([&] { return is_over(client) && is_over(served); }, 2h);
    sim.check(has_ended || sim.was_harmed(), "both ends close");
  }
  if (!client.outcome || !served.outcome) return;
  const bool is_undisturbed = !sim.was_harmed() && !shuts_down && !may_stall;
  judge(client, is_undisturbed);
  judge(served, is_undisturbed);
}

const scenario registered("tls", 1, secure_exchange);

}  // namespace
}  // namespace sluice::test::tls_scenario
