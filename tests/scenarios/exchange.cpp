// Both ends of a few connections write, pause, edit their pipelines and end in every way, perhaps during a
// shutdown. Afterwards each loss and each error must have a cause.

#include <deque>
#include <map>

#include "scenarios/party.hpp"

namespace sluice::test::exchange_scenario {
namespace {

bool is_rude(const party& one) { return one.has_ended && one.plan >= ending::fails; }
bool stops_reading(const party& one) { return one.has_ended && one.plan >= ending::closes; }
bool ended_with(const party& one, auto code) { return !*one.outcome && one.outcome->error() == code; }

/// Whether a limit or a timeout has struck, at a point where it may.
bool was_cut_off(const party& one) {
  const stage_set& set = one.set;
  // A channel that has failed keeps that cause, whatever strikes later.
  const auto has_met = [&](auto code, std::string_view text) {
    const auto tells_of_it = [&](const std::string& line) {
      return line.starts_with(one.connection.to_string()) && line.contains(text);
    };
    return ended_with(one, code) || std::ranges::any_of(logged_warnings(), tells_of_it);
  };
  // An accepted channel also reads nothing for as long as it takes to send large messages over a slow link.
  const bool may_time_out = set.pauses_for_long || set.largest_message > 10000;
  if (set.way == route::relayed && may_time_out) return true;  // The relay has timeouts of its own.
  if (one.came_during_shutdown && ended_with(one, errc::aborted)) return true;  // Its loop had finished.
  return has_met(errc::write_limit, "write: the channel holds") ||
         (may_time_out && has_met(std::errc::timed_out, "stopped reading")) ||
         (set.shutdown_began && one.closed_at >= *set.shutdown_began + 15s);
}

void judge(const party& sender, bool is_shut_down, bool peer_is_shut_down) {
  const party& receiver = *sender.peer;
  simulation& sim = sender.set.sim;
  if (sender.set.was_harmed(sender.connection)) return;

  if (receiver.saw_fin) {
    sender.written.expect_complete("the stream ended with FIN");
    const bool has_failed =
        sender.ended_first && (sender.plan == ending::fails || sender.plan == ending::throws);
    sim.check(!has_failed, sender.name + " has failed, and so sends no FIN");
    sim.check(!sender.written.has_lost_any() || sender.refusals != 0 || !logged_warnings().empty() ||
                  !*sender.outcome,
              "a write that " + sender.name + " refused was reported");
  }
  if (*sender.outcome && !stops_reading(sender) && !is_shut_down) {
    sim.check(sender.saw_fin, sender.name + " closes by itself only after FIN");
  }
  if (was_cut_off(sender) || was_cut_off(receiver)) return;

  // A peer that has closed resets a connection on which more comes.
  const bool meets_reset = is_rude(receiver) || stops_reading(receiver) || peer_is_shut_down;
  if (!*sender.outcome && !is_rude(sender) && !meets_reset) {
    sim.fail(sender.name + " has no cause for the error: " + sender.outcome->error().message());
  }
  // One whose own writes fail cannot wait for a pause to end.
  const bool reads_to_the_end = !meets_reset && (*receiver.outcome || receiver.written.count() == 0);
  const bool drops_output = is_rude(sender) && (sender.plan == ending::aborts || sender.has_written_source);
  if (reads_to_the_end && !drops_output) {
    sender.written.expect_complete("the peer read to the end");
  }
}

channel_options random_options(stage_set& set) {
  channel_options options;
  if (set.sim.chance(0.3)) return options;
  options.high_water_mark = set.sim.random_size(4 * set.largest_message);
  options.low_water_mark = set.sim.random(0, options.high_water_mark);
  if (set.sim.chance(0.15))
    options.write_limit = options.high_water_mark + 1 + set.sim.random_size(8 * set.largest_message);
  options.send_attempts = one_of(set.sim, {1U, 2U, 16U});
  return options;
}

/// Returns where its client must connect.
address serve(party& one, loop_group& loops, loop_group& relay_loops) {
  address direct = server_bootstrap(loops)
                       .options(random_options(one.set))
                       .pipeline([&one](pipeline& handlers) { one.build(handlers); })
                       .bind(one.set.way == route::in_process ? "in-process:" + one.name : "10.0.0.1:0")
                       .get()
                       .local_address();
  if (one.set.way != route::relayed) return direct;
  const client_bootstrap onwards(relay_loops);
  return server_bootstrap(relay_loops)
      .pipeline(
          [onwards, direct](pipeline& handlers) { relay(handlers.channel(), onwards, endpoint(direct)); })
      .bind("10.0.0.2:0")
      .get()
      .local_address();
}

future<channel> connect(party& one, loop_group& loops, const address& server) {
  return client_bootstrap(loops)
      .options(random_options(one.set))
      .pipeline([&one](pipeline& handlers) { one.build(handlers); })
      .connect(server);
}

void drive(party& one) {
  simulation& sim = one.set.sim;
  const duration longest_gap = sim.random_duration(100ms);
  const double share_of_loop = one_of(sim, {0.0, 0.5, 1.0});
  while (one.has_acts_left() && one.connection.state() != channel_state::closed) {
    sim.sleep_for(sim.random_duration(longest_gap));
    if (!sim.chance(share_of_loop)) {
      one.act(author::other_thread);
    } else {
      (void)one.connection.loop().try_execute([&one] { one.act(author::loop_task); });
    }
  }
  one.end();
}

void await_end(party& one) {
  simulation& sim = one.set.sim;
  const auto is_over = [&] { return !one.connection || one.outcome; };
  while (!sim.run_until(is_over, 20s) && sim.check(sim.elapsed() < 2h, one.name + " closes")) {
    if (!one.peer->connection || one.set.was_harmed(one.connection)) one.connection.abort();
    one.end();
    one.peer->end();
  }
}

void exchange(simulation& sim) {
  future_tally futures(sim);
  stage_set set{.sim = sim, .futures = futures};
  const bool shuts_down = sim.chance(0.25);
  const bool shares_loops = sim.chance(0.3);
  std::deque<party> clients;
  std::deque<party> servers;
  for (std::size_t left = 1 + sim.random_size(2); left != 0; --left) {
    party& client = clients.emplace_back(set, "client " + std::to_string(clients.size()));
    party& served = servers.emplace_back(set, "server " + std::to_string(servers.size()));
    client.peer = &served;
    served.peer = &client;
    if (!shuts_down && client.plan == ending::waits && served.plan == ending::waits)
      client.plan = ending::half_closes;
  }
  {
    worker_group workers(sim.random(1, 2));
    set.workers = &workers;
    loop_group server_loops(sim.random(1, 2));
    std::optional<loop_group> own_loops;
    loop_group& client_loops = shares_loops ? server_loops : own_loops.emplace(1);

    loop_group relay_loops(1);
    std::vector<testing::simulated_thread> threads;
    for (std::size_t index = 0; index < clients.size(); ++index) {
      const future<channel> connected = futures.watch(
          "a connect",
          connect(clients[index], client_loops, serve(servers[index], server_loops, relay_loops)));
      for (party* one : {&clients[index], &servers[index]}) {
        threads.push_back(sim.start_thread(one->name, [&, one, connected] {
          if (connected.wait() && sim.run_until([&] { return bool(one->connection); }, 10s)) drive(*one);
        }));
      }
    }
    if (shuts_down) {
      sim.sleep_for(sim.random_duration(2s));
      sim.note("shuts the server down");
      set.shutdown_began = sim.elapsed();
      futures.watch("a shutdown", server_loops.shutdown());
    }
    threads.clear();

    // With the network calm again, every channel must come to its end.
    sim.set_faults(testing::faults::harmless());
    std::ranges::for_each(clients, await_end);
    std::ranges::for_each(servers, await_end);
    set.shutdown_began = set.shutdown_began.value_or(sim.elapsed());
  }
  for (const party& client : clients) {
    const party& served = *client.peer;
    if (!client.outcome || !served.outcome) {
      sim.check(shuts_down || sim.was_harmed() || (served.outcome && !*served.outcome), "a connect succeeds");
      continue;
    }
    judge(client, shuts_down && shares_loops, shuts_down);
    judge(served, shuts_down, shuts_down && shares_loops);
  }
}

const scenario registered("exchange", 6, exchange);

}  // namespace
}  // namespace sluice::test::exchange_scenario
