// A combinator that gives up just as its source completes leaves nothing open.

#include "bootstrap/simulated_clients.hpp"

namespace sluice::test::giving_up_test {
namespace {

/// Calls `give_up` on a loop, with a connect that has succeeded and that nobody has looked at.
std::ptrdiff_t open_after(simulation& sim, const std::function<void(const future<channel>&)>& give_up) {
  const line_server server;
  loop_group loops(1);
  const future<channel> made = client_bootstrap(loops).connect("10.0.0.1:80");
  sim.sleep_for(1s);
  loops.submit([&] { give_up(made); }).get();
  sim.sleep_for(1s);
  return server.open();
}

future<channel> mishap() { return failed_future<channel>(error(errc::malformed, "parse")); }

TEST(giving_up, each_combinator_aborts_a_connection_that_it_does_not_pass_on) {
  in_calm_simulation([](simulation& sim) {
    using connect = const future<channel>&;
    EXPECT_EQ(open_after(sim, [](connect made) { with_timeout(made, 1s, *executor::current()).cancel(); }),
              0);
    EXPECT_EQ(open_after(sim, [](connect made) { made.then([](const channel&) {}).cancel(); }), 0);
    EXPECT_EQ(
        open_after(sim, [](connect made) { made.or_else([](const error&) { return mishap(); }).cancel(); }),
        0);
    EXPECT_EQ(open_after(sim, [](connect made) { when_all(std::vector{made, mishap()}); }), 0);
    EXPECT_EQ(
        open_after(sim, [](connect made) { when_any(std::vector{completed_future<channel>({}), made}); }), 0);
  });
}

TEST(giving_up, a_connection_that_is_passed_on_or_has_an_owner_stays_open) {
  in_calm_simulation([](simulation& sim) {
    using connect = const future<channel>&;
    EXPECT_EQ(open_after(sim, [](connect made) { with_timeout(made, 1s, *executor::current()); }), 1);
    EXPECT_EQ(open_after(sim, [](connect made) { made.then([](const channel&) { return mishap(); }); }), 1);
    EXPECT_EQ(open_after(sim, [](connect made) { when_all(std::vector{made}); }), 1);
    EXPECT_EQ(open_after(sim, [](connect made) { when_any(std::vector{mishap(), made}); }), 1);
    EXPECT_EQ(open_after(sim, [](connect made) { made.get(), when_all(std::vector{made, mishap()}); }), 1);
  });
}

TEST(giving_up, a_connect_with_a_timeout_is_open_only_if_it_succeeded) {
  testing::simulate({.seeds = 500, .faults = testing::faults::harmless()}, [](simulation& sim) {
    const line_server server;
    loop_group loops(2);
    const auto limited = [&](const future<channel>& source) {
      return with_timeout(source, sim.random_duration(10ms), loops);
    };
    const auto begin = [&] { return limited(limited(client_bootstrap(loops).connect("10.0.0.1:80"))); };
    const bool succeeded = loops.submit(begin).get().wait().has_value();
    sim.sleep_for(20s);
    sim.check(server.open() == (succeeded ? 1 : 0), "nothing is left open");
  });
}

TEST(giving_up, a_connection_that_came_through_a_step_is_aborted_too) {
  in_calm_simulation([](simulation& sim) {
    const line_server server;
    loop_group loops(1);
    const auto connect = [&](const auto& /*any*/) { return client_bootstrap(loops).connect("10.0.0.1:80"); };
    const std::vector made{completed_future<int>(1).then(connect), mishap().or_else(connect)};
    sim.sleep_for(1s);
    for (const future<channel>& each : made)
      loops.submit([&] { with_timeout(each, 1s, loops).cancel(); }).get();
    sim.sleep_for(1s);
    EXPECT_EQ(server.open(), 0);
  });
}

TEST(giving_up, a_lease_that_is_not_passed_on_goes_back_though_its_future_is_kept) {
  in_calm_simulation([](simulation& sim) {
    const line_server server;
    loop_group loops(1);
    const pool<> connections(client_bootstrap(loops), "10.0.0.1:80", {.max_connections = 1});
    const future<lease<>> kept = connections.acquire();
    sim.sleep_for(1s);
    loops.submit([&] { with_timeout(kept, 1s, loops).cancel(); }).get();
    EXPECT_TRUE(connections.acquire().wait());
    EXPECT_EQ(server.accepted.size(), 1U);
  });
}

}  // namespace
}  // namespace sluice::test::giving_up_test
