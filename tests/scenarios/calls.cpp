// Clients call a coroutine server through a `caller` or a stream. They time out, cancel and close, and either
// side may shut down. Afterwards each call that failed must have a cause.

#include "scenarios/call_server.hpp"

namespace sluice::test::calls_scenario {
namespace {

using line_caller = caller<std::string, std::string>;
using reply_list = std::vector<future<std::string>>;
using manner = conversation::manner;

constexpr const char* server_address = "10.0.0.1:80";
constexpr duration ample = 2min;

/// What one run's parties have in common.
struct setting {
  enum class side : std::uint8_t { neither, server, clients };

  bool server_stops() const {
    return shuts_down == side::server || (shuts_down == side::clients && shares_loops);
  }
  bool clients_stop() const {
    return shuts_down == side::clients || (shuts_down == side::server && shares_loops);
  }

  simulation& sim;
  future_tally& futures;
  side shuts_down = one_of(sim, {side::neither, side::server, side::clients});
  bool shares_loops = sim.chance(0.3);
  bool is_hasty = shuts_down != side::neither && sim.chance(0.25);  ///< The shutdown's time may run out.
  double impatience = one_of(sim, {0.0, 0.0, 0.1, 0.4});
  duration pace = sim.random_duration(100ms);
  bool shutdown_began = false;
  worker_group* workers = nullptr;
};

noted_call& new_call(setting& set, conversation& talk) {
  const std::string request = std::to_string(talk.calls.size()) + std::string(set.sim.random_size(200), ' ');
  return talk.calls.emplace_back(request, set.sim.random_duration(set.pace));
}

/// A short limit, if this is to be one of the impatient moments.
duration limit_for(setting& set, bool& is_impatient) {
  if (!set.sim.chance(set.impatience)) return 1h;
  is_impatient = true;
  return set.sim.random_duration(4 * set.pace + 1ms);
}

/// Cancels `awaited` after such a limit.
template <class T>
void perhaps_cancel(setting& set, const future<T>& awaited, bool& is_impatient) {
  bool cancels = false;
  const duration limit = limit_for(set, cancels);
  if (cancels && !awaited.wait_for(limit)) is_impatient |= awaited.cancel();
}

future<std::string> make_call(setting& set, const line_caller& calls, noted_call& call) {
  // A client that is shutting down owes nothing to later calls.
  call.may_be_given_up |= set.shutdown_began && set.clients_stop();
  auto reply = set.futures.watch("a call", calls.call(call.request, limit_for(set, call.may_be_given_up)));
  reply.on_complete([&call](const result<std::string>& outcome) { call.outcome = outcome; });
  return reply;
}

/// Keeps a slow server supplied with requests until the connection ends.
void keep_busy(setting& set, conversation& talk, const line_caller& calls, reply_list& replies) {
  constexpr std::size_t ahead = 4;
  while (talk.client.is_open() && set.sim.elapsed() < 2 * ample) {
    noted_call& call = new_call(set, talk);
    call.server_takes = 500ms;
    replies.push_back(make_call(set, calls, call));
    if (replies.size() >= ahead && !replies[replies.size() - ahead].wait()) return;
  }
}

void end_calls(setting& set, conversation& talk, const reply_list& replies) {
  simulation& sim = set.sim;
  if (sim.chance(0.3)) return talk.client.shutdown_output();
  if (sim.chance(set.impatience)) {
    talk.was_given_up = true;
    talk.client.close();
    sim.run_until([&] { return !talk.client.is_open(); });
    for (int turns = 0; turns < 2; ++turns) talk.client.loop().submit([] {}).wait();
    sim.check(
        sim.was_harmed() || set.shutdown_began || std::ranges::all_of(replies, &future<std::string>::is_done),
        "a close fails the pending calls without waiting for the peer");
  }
  for (const future<std::string>& each : replies) each.wait();
  talk.client.close();
}

void use_caller(setting& set, conversation& talk, client_bootstrap bootstrap) {
  simulation& sim = set.sim;
  const line_caller calls =
      talk.client_is == manner::by_order
          ? line_caller({.is_push = is_push})
          : line_caller({.request_id = number_of, .reply_id = [](const std::string& line) {
                           return is_push(line) ? std::nullopt : std::optional(number_of(line));
                         }});
  bootstrap.pipeline([&sim, &talk, calls](pipeline& handlers) {
    talk.client = handlers.channel();
    add_lines(handlers).add(calls.handler());
    handlers.add(
        [&sim](context& /*ctx*/, std::string line) { sim.check(is_push(line), "only pushes pass"); });
  });
  const future<channel> connected = set.futures.watch("a connect", bootstrap.connect(server_address));
  perhaps_cancel(set, connected, talk.was_given_up);
  if (!connected.wait()) return;

  reply_list replies;
  if (talk.client_is == manner::by_order && set.server_stops() && sim.chance(0.3)) {
    keep_busy(set, talk, calls, replies);
  }
  for (std::size_t left = 1 + sim.random_size(7); left != 0; --left) {
    noted_call& call = new_call(set, talk);
    const auto make = [&] { replies.push_back(make_call(set, calls, call)); };
    if (sim.chance(0.5) || !talk.client.loop().submit(make).wait()) make();
    perhaps_cancel(set, replies.back(), call.may_be_given_up);
    sim.sleep_for(sim.random_duration(set.pace));
  }
  end_calls(set, talk, replies);
}

task<std::optional<std::string>> next_reply(line_stream& server) {
  std::optional<std::string> line = co_await server.read();
  while (line && is_push(*line)) line = co_await server.read();
  co_return line;
}

task<> converse(setting& set, conversation& talk, client_bootstrap bootstrap) {
  simulation& sim = set.sim;
  const duration limit = limit_for(set, talk.was_given_up);
  line_stream server = co_await within(limit, bootstrap.open<std::string>(server_address));
  for (std::size_t left = 1 + sim.random_size(4); left != 0; --left) {
    noted_call& call = new_call(set, talk);
    co_await server.write(call.request);
    // This delays a cancel, so a shutdown finds the channel before the task has ended.
    const auto think = [&set] { set.sim.sleep_for(set.sim.random_duration(set.pace)); };
    if (sim.chance(0.3)) co_await run_on(*set.workers, think);
    const std::optional<std::string> reply =
        co_await within(limit_for(set, talk.was_given_up), next_reply(server));
    if (!reply) {
      sim.check(!call.was_read || sim.was_harmed(talk.client), "a server that was cut does not end with FIN");
      break;
    }
    call.outcome = *reply;
  }
  talk.stream_ran_to_its_end = true;
}

void use_stream(setting& set, conversation& talk, client_bootstrap bootstrap, loop_group& loops) {
  bootstrap.pipeline([&talk](pipeline& handlers) { talk.client = add_lines(handlers).channel(); });
  const future<> done = spawn(loops, [&set, &talk, bootstrap]() -> task<> {
    try {
      co_await converse(set, talk, bootstrap);
    } catch (const error& failure) {
      set.sim.note("a client's coroutine ends with: " + failure.message());
    }
  });
  perhaps_cancel(set, set.futures.watch("a client's coroutine", done), talk.was_given_up);
  done.wait();
  talk.was_given_up |= set.shutdown_began && set.clients_stop();
}

void judge(const setting& set, const conversation& talk) {
  simulation& sim = set.sim;
  const bool is_excused =
      talk.was_given_up || set.is_hasty || (talk.client ? sim.was_harmed(talk.client) : sim.was_harmed());
  sim.check(is_excused || !talk.calls.empty() || set.shuts_down != setting::side::neither,
            "a connect succeeds");
  for (const noted_call& call : talk.calls) {
    if (call.outcome && *call.outcome) {
      sim.check(**call.outcome == call.request + '.', "a reply belongs to its call");
    } else if (!is_excused && !call.may_be_given_up && (call.was_read || !set.server_stops())) {
      sim.fail("call " + std::to_string(number_of(call.request)) + " has no cause to fail: " +
               (call.outcome ? call.outcome->error().message() : "it got no reply"));
    }
  }
}

void start_server(setting& set, std::deque<conversation>& talks, loop_group& loops) {
  server_bootstrap(loops)
      .pipeline([&](pipeline& handlers) {
        // A client's port is its index.
        conversation& talk = talks[handlers.channel().remote_address().port() - 1U];
        talk.served = add_lines(handlers).channel();
        auto serve =
            coroutine<std::string>([&](line_stream& client) { return serve_calls(set.sim, talk, client); });
        set.sim.chance(0.5) ? handlers.add(std::move(serve))
                            : handlers.add(offload(*set.workers, std::move(serve)));
      })
      .bind(server_address)
      .get();
}

void shut_down(setting& set, loop_group& loops) {
  simulation& sim = set.sim;
  for (int part = 0; part < 2; ++part) sim.sleep_for(sim.random_duration(10 * set.pace + 5ms));
  sim.note(set.shuts_down == setting::side::server ? "shuts the server down" : "shuts the clients down");
  set.shutdown_began = true;
  const future<> ended = loops.shutdown(set.is_hasty ? sim.random_duration(set.pace) : ample);
  const bool is_in_time = set.futures.watch("a shutdown", ended).wait_for(ample - 1s);
  sim.check(is_in_time || sim.was_harmed(), "a shutdown needs no deadline");
}

void calls(simulation& sim) {
  future_tally futures(sim);
  setting set{.sim = sim, .futures = futures};
  std::deque<conversation> talks;
  for (std::size_t left = 1 + sim.random_size(2); left != 0; --left) {
    talks.push_back({.client_is = one_of(sim, {manner::by_order, manner::by_id, manner::stream})});
  }
  {
    worker_group workers(sim.random(1, 2));
    set.workers = &workers;
    loop_group server_loops(sim.random(1, 2));
    std::optional<loop_group> own_loops;
    loop_group& client_loops = set.shares_loops ? server_loops : own_loops.emplace(1);
    start_server(set, talks, server_loops);

    std::vector<testing::simulated_thread> threads;
    for (conversation& talk : talks) {
      const auto index = static_cast<std::uint8_t>(threads.size());
      threads.push_back(sim.start_thread("client " + std::to_string(index), [&, index] {
        client_bootstrap bootstrap(client_loops);
        bootstrap.local_address(address(std::array<std::uint8_t, 4>{10, 0, 1, index}, index + 1U));
        talk.client_is == manner::stream ? use_stream(set, talk, bootstrap, client_loops)
                                         : use_caller(set, talk, bootstrap);
      }));
    }
    if (set.shuts_down != setting::side::neither) {
      shut_down(set, set.shuts_down == setting::side::server ? server_loops : client_loops);
    }
    threads.clear();

    sim.set_faults(testing::faults::harmless());
    for (const conversation& talk : talks) {
      for (const channel* end : {&talk.client, &talk.served}) {
        sim.check(!*end || end->closed().wait_for(30min),
                  "no channel stays open when its owner has given up");
      }
    }
  }
  for (const conversation& talk : talks) judge(set, talk);
}

const scenario registered("calls", 2, calls);

}  // namespace
}  // namespace sluice::test::calls_scenario
