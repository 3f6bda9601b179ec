// A pool's bounds, timeouts and hooks.

#include "bootstrap/simulated_clients.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::pool_test {
namespace {

using ::testing::HasSubstr;
using lines = caller<std::string, std::string>;

struct pooled {
  explicit pooled(const pool_options& options = {}, const pool_hooks<lines>& hooks = {})
      : connections(client_bootstrap(loops).pipeline(add_line_codecs), "10.0.0.1:80", options, hooks) {}

  line_server server;
  loop_group loops;
  pool<lines> connections;
};

future<void> ping(const std::string& line, const lines& session) {
  return session.call(line).then([](const std::string& /*reply*/) {});
}

TEST(pools, calls_in_a_row_share_one_connection) {
  in_calm_simulation([](simulation& /*sim*/) {
    const pooled client;
    for (const char* line : {"one", "two"}) EXPECT_EQ(client.connections.call(line).get(), line);
    EXPECT_EQ(client.server.accepted.size(), 1U);
  });
}

TEST(pools, connections_and_waiters_are_bounded_and_served_in_order) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_connections = 2, .max_waiters = 2});
    std::vector<future<lease<lines>>> all;
    while (all.size() < 5) all.push_back(client.connections.acquire());
    EXPECT_EQ(all[4].wait().error(), errc::queue_full);
    sim.sleep_for(1s);
    EXPECT_FALSE(all[2].is_done());
    all[1].get();
    EXPECT_TRUE(all[2].wait());
    EXPECT_FALSE(all[3].is_done());
    EXPECT_EQ(client.server.accepted.size(), 2U);
  });
}

TEST(pools, refuse_a_timeout_of_zero) {
  in_calm_simulation([](simulation& /*sim*/) {
    EXPECT_EQ(thrown_by([] { const pooled client({.acquire_timeout = 0s}); }), std::errc::invalid_argument);
    EXPECT_EQ(thrown_by([] { const pooled client({.check_timeout = 0s}); }), std::errc::invalid_argument);
  });
}

TEST(pools, a_call_can_have_a_timeout_of_its_own) {
  in_calm_simulation([](simulation& /*sim*/) {
    const pooled client;
    EXPECT_EQ(client.connections.call("slow", 1s).wait().error(), std::errc::timed_out);
    EXPECT_EQ(client.connections.call("slow", 20s).get(), "slow");
  });
}

TEST(pools, an_acquire_times_out) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_connections = 1});
    const lease<lines> held = client.connections.acquire().get();
    const error failure = client.connections.acquire().wait().error();
    EXPECT_EQ(milliseconds_in(sim.elapsed()), 30'000);
    EXPECT_EQ(failure, std::errc::timed_out);
    EXPECT_THAT(failure.message(), HasSubstr("10.0.0.1:80: timed out with 1 leased"));
  });
}

TEST(pools, each_waiter_has_its_whole_time_though_those_before_it_have_left) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_connections = 1});
    const lease<lines> held = client.connections.acquire().get();
    std::vector<future<lease<lines>>> waiting;
    for (; waiting.size() < 3; sim.sleep_for(5s)) waiting.push_back(client.connections.acquire());
    waiting[0].cancel();
    EXPECT_EQ(waiting[1].wait().error(), std::errc::timed_out);
    EXPECT_EQ(milliseconds_in(sim.elapsed()) / 1000, 35);
    EXPECT_EQ(waiting[2].wait().error(), std::errc::timed_out);
    EXPECT_EQ(milliseconds_in(sim.elapsed()) / 1000, 40);
  });
}

TEST(pools, a_cancelled_acquire_frees_its_place_among_the_waiters_at_once) {
  in_calm_simulation([](simulation& /*sim*/) {
    const pooled client({.max_connections = 1, .max_waiters = 1});
    lease<lines> held = client.connections.acquire().get();
    const auto cancel_and_retry = [&] {
      client.connections.acquire().cancel();
      return client.connections.acquire();
    };
    const future<lease<lines>> second = held.channel().loop().submit(cancel_and_retry).get();
    held.release();
    EXPECT_TRUE(second.wait());
  });
}

TEST(pools, a_cancelled_acquire_ends_its_connect) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_connections = 1});
    sim.partition("127.0.0.1", "10.0.0.1");
    const future<lease<lines>> first = client.connections.acquire();
    sim.sleep_for(1s);
    first.cancel();
    sim.sleep_for(1s);
    sim.heal("127.0.0.1", "10.0.0.1");
    sim.sleep_for(20s);
    EXPECT_TRUE(client.server.accepted.empty());
    EXPECT_TRUE(client.connections.acquire().wait());
  });
}

TEST(pools, a_connection_that_the_server_closes_frees_its_slot_whether_leased_or_idle) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_connections = 1});
    const lease<lines> held = client.connections.acquire().get();
    const future<std::string> waiting = client.connections.call("one");
    sim.sleep_for(1s);
    client.server.accepted.at(0).close();
    EXPECT_EQ(waiting.get(), "one");
    client.server.accepted.at(1).close();
    sim.sleep_for(1s);
    EXPECT_EQ(client.connections.call("two").get(), "two");
  });
}

TEST(pools, a_lease_given_back_in_mid_exchange_closes_its_connection) {
  in_calm_simulation([](simulation& sim) {
    const pooled client;
    const auto is_kept_after = [&](const std::function<void(lease<lines>&)>& use) {
      lease<lines> leased = client.connections.acquire().get();
      use(leased);
      leased = {};
      sim.sleep_for(1s);
      return client.server.open() == 1;
    };
    EXPECT_TRUE(is_kept_after([](lease<lines>& /*unused*/) {}));
    EXPECT_TRUE(is_kept_after([](lease<lines>& leased) { leased.call("one").get(); }));
    EXPECT_TRUE(is_kept_after(
        [](lease<lines>& leased) { (void)leased.session().call("one").get(), leased.release(); }));
    EXPECT_FALSE(is_kept_after([](lease<lines>& leased) { (void)leased.call("slow"); }));
    EXPECT_FALSE(is_kept_after([](lease<lines>& leased) { (void)leased.call("slow"), leased.release(); }));
    EXPECT_FALSE(is_kept_after([](lease<lines>& leased) { leased.call("slow", 1s).wait(); }));
    EXPECT_FALSE(is_kept_after([](lease<lines>& leased) { leased.channel().write("slow"); }));
    EXPECT_FALSE(is_kept_after([](lease<lines>& leased) { (void)leased.session().call("slow"); }));
  });
}

TEST(pools, a_coroutine_that_times_out_leaves_its_reply_to_nobody) {
  in_calm_simulation([](simulation& /*sim*/) {
    pooled client({.max_connections = 1});
    const auto ask = [&](std::string line) -> task<std::string> {
      lease<lines> leased = co_await client.connections.acquire();
      co_return co_await leased.call(line);
    };
    EXPECT_EQ(spawn(client.loops, within(1s, ask("slow"))).wait().error(), std::errc::timed_out);
    EXPECT_EQ(spawn(client.loops, within(1s, ask("next"))).get(), "next");
  });
}

TEST(pools, connections_that_are_not_needed_go_after_the_idle_timeout) {
  in_calm_simulation([](simulation& sim) {
    const pooled client;
    when_all(client.connections.call("one"), client.connections.call("two")).get();
    for (int round = 1; round <= 10; ++round) {
      sim.sleep_for(7s);
      client.connections.call("again").get();
      EXPECT_EQ(client.server.open(), round * 7s < 60s ? 2 : 1);
    }
    sim.sleep_for(61s);
    EXPECT_EQ(client.server.open(), 0);
  });
}

TEST(pools, a_connection_past_its_age_is_not_leased_again) {
  in_calm_simulation([](simulation& sim) {
    const pooled client({.max_age = 10s});
    for (const std::size_t made : {1U, 1U, 2U}) {
      client.connections.call("one").get();
      EXPECT_EQ(client.server.accepted.size(), made);
      sim.sleep_for(6s);
    }
  });
}

TEST(pools, a_connection_that_was_idle_is_checked_and_replaced_if_that_fails) {
  in_calm_simulation([](simulation& sim) {
    int checks = 0;
    const auto check = [&](const channel& /*connection*/, lines& session) {
      if (++checks == 3) throw std::runtime_error("a broken check");
      return ping(checks == 1 ? "ping" : "slow", session);
    };
    const pooled client({}, {.check = check});
    for (const char* line : {"new", "just used"}) client.connections.call(line).get();
    EXPECT_EQ(checks, 0);
    for (const std::size_t made : {1U, 2U, 3U}) {
      sim.sleep_for(2s);
      EXPECT_EQ(client.connections.call("after a rest").get(), "after a rest");
      EXPECT_EQ(client.server.accepted.size(), made);
    }
  });
}

TEST(pools, a_failed_connect_or_preparation_fails_one_acquire_and_frees_its_slot) {
  in_calm_simulation([](simulation& /*sim*/) {
    int logins = 0;
    const auto log_in = [&](const channel& /*connection*/, lines& session) {
      return ++logins == 1 ? failed_future<void>(error(std::errc::permission_denied, "log in"))
                           : ping("me", session);
    };
    const line_server server;
    loop_group loops;
    const keyed_pool<lines> connections(client_bootstrap(loops).pipeline(add_line_codecs),
                                        {.max_connections = 1}, {.prepare = log_in});
    EXPECT_EQ(connections.call("10.0.0.1:81", "one").wait().error(), std::errc::connection_refused);
    EXPECT_EQ(connections.call("no port", "one").wait().error(), std::errc::invalid_argument);
    const future<std::string> first = connections.call("10.0.0.1:80", "one");
    EXPECT_EQ(connections.call("10.0.0.1:80", "two").get(), "two");
    EXPECT_EQ(first.wait().error(), std::errc::permission_denied);
    EXPECT_EQ(server.open(), 1);
  });
}

TEST(pools, closing_or_dropping_it_ends_waiters_and_idle_connections_but_no_exchange) {
  in_calm_simulation([](simulation& sim) {
    pooled client({.max_connections = 1});
    lease<lines> held = client.connections.acquire().get();
    const future<lease<lines>> waiting = client.connections.acquire();
    client.connections.close();
    EXPECT_EQ(waiting.wait().error(), errc::closed);
    EXPECT_EQ(client.connections.acquire().wait().error(), errc::closed);
    EXPECT_EQ(held.call("one").get(), "one");
    held.release();
    pool<>(client_bootstrap(client.loops), "10.0.0.1:80").acquire().wait();
    {
      const pool<> dropped(client_bootstrap(client.loops), "10.0.0.1:80");
      dropped.acquire().get();
    }
    sim.sleep_for(1s);
    EXPECT_EQ(client.server.open(), 0);
  });
}

TEST(pools, a_mistake_is_named) {
  loop_group loops(1);
  EXPECT_THAT(
      thrown_by([&] { (void)keyed_pool<>(client_bootstrap(loops), {.max_connections = 0}); }).message(),
      HasSubstr("max_connections"));
}

}  // namespace
}  // namespace sluice::test::pool_test
