// Pools among keys, loops and threads, and in a shutdown.

#include <thread>

#include "bootstrap/simulated_clients.hpp"
#include "support/test_server.hpp"

namespace sluice::test::pool_loops_test {
namespace {

using lines = caller<std::string, std::string>;

TEST(keyed_pools, each_key_has_its_own_bounds_sessions_and_way_to_connect) {
  in_calm_simulation([](simulation& /*sim*/) {
    const line_server everywhere(":80");
    loop_group loops;
    const keyed_pool<std::string> connections(
        client_bootstrap(loops), {.max_connections = 1, .max_waiters = 0},
        {.make_session = [](pipeline& /*p*/, const std::string& key) { return "for " + key; },
         .connect = [](const client_bootstrap& bootstrap,
                       const std::string& key) { return bootstrap.connect("10.0.0." + key, 80); }});
    const lease<std::string> first = connections.acquire("1").get();
    EXPECT_EQ(connections.acquire("1").wait().error(), errc::queue_full);
    lease<std::string> second = connections.acquire("2").get();
    EXPECT_EQ(second.session(), "for 2");
    EXPECT_EQ(second.channel().remote_address().host(), "10.0.0.2");
  });
}

TEST(keyed_pools, per_loop_gives_an_idle_connection_of_the_callers_loop_at_once) {
  in_calm_simulation([](simulation& /*sim*/) {
    const line_server server;
    loop_group loops(3);
    const pool<> connections(client_bootstrap(loops), "10.0.0.1:80",
                             {.max_connections = 1, .per_loop = true});
    const auto use_twice = [&]() -> task<bool> {
      lease<> first = co_await connections.acquire();
      const channel used = first.channel();
      first.release();
      const future<lease<>> second = connections.acquire();
      co_return second.is_done() && second.get().channel() == used&& used.loop().in_loop();
    };
    for (event_loop& loop : loops) EXPECT_TRUE(spawn(loop, use_twice).get());
    worker other;
    EXPECT_TRUE(other.submit([&] { return connections.acquire(); }).get().wait());
  });
}

TEST(keyed_pools, it_works_in_a_shutdown_until_accepted_channels_have_drained) {
  in_calm_simulation([](simulation& sim) {
    const line_server server;
    work_token busy;
    loop_group loops;
    server_bootstrap(loops)
        .pipeline([&](pipeline& p) { busy = p.channel().begin_work(); })
        .bind("10.0.0.2:80")
        .get();
    client_bootstrap(loops).connect("10.0.0.2:80").get();
    const pool<lines> connections(client_bootstrap(loops).pipeline(add_line_codecs), "10.0.0.1:80",
                                  {.max_connections = 1});
    sim.sleep_for(1s);
    const future<void> ended = loops.shutdown();
    sim.sleep_for(1s);
    EXPECT_EQ(connections.call("one").get(), "one");

    const lease<lines> held = connections.acquire().get();
    const future<lease<lines>> waiting = connections.acquire();
    busy.release();
    EXPECT_TRUE(ended.wait_for(1s));
    EXPECT_EQ(waiting.wait().error(), errc::stopped);
    EXPECT_EQ(connections.acquire().wait().error(), errc::stopped);
  });
}

class pool_threads : public both_pollers {};
ON_BOTH_POLLERS(pool_threads);

TEST_P(pool_threads, every_caller_gets_its_own_reply_among_timeouts_and_cancels) {
  test_server server(on_poller(), echo_lines);
  for (const bool per_loop : {false, true}) {
    loop_group loops(on_poller({.threads = 2}));
    const pool<lines> connections(client_bootstrap(loops)
                                      .pipeline(add_line_codecs)
                                      .resolver(fixed_resolver::of({{"echo.test", {"127.0.0.1"}}})),
                                  "echo.test:" + std::to_string(server.local_address().port()),
                                  {.max_connections = 2, .per_loop = per_loop});
    const auto work = [&](const std::string& name) {
      for (int round = 0; round < 50; ++round) {
        const std::string line = name + std::to_string(round);
        const auto hurried = outcome_of(with_timeout(connections.call("hurried"), round * 20us, loops));
        EXPECT_TRUE(hurried ? *hurried == "hurried" : hurried.error() == std::errc::timed_out);
        with_timeout(connections.acquire(), round * 5us, loops).cancel();
        EXPECT_EQ(value_of(value_of(loops.submit([&] { return connections.call(line); }))), line);
        lease<lines> leased = connections.acquire().get();
        EXPECT_EQ(value_of(leased.call(line)), line);
      }
    };
    const std::jthread first(work, "first ");
    const std::jthread second(work, "second ");
    work("third ");
  }
}

}  // namespace
}  // namespace sluice::test::pool_loops_test
