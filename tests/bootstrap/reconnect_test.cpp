// Reconnecting: its pauses, and how it ends.

#include <set>

#include "bootstrap/simulated_clients.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::reconnect_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// The times between a reconnector's failures, in milliseconds.
struct pause_record {
  reconnect_options on(reconnect_options options) {
    options.on_retry = [this](const error& /*cause*/, duration /*pause*/) {
      const time_point now = executor::current()->now();
      if (last) pauses.push_back(milliseconds_in(now - *last));
      last = now;
    };
    return options;
  }

  std::optional<time_point> last;
  std::vector<long> pauses;
};

TEST(reconnecting, pauses_double_up_to_their_limit_until_it_gives_up) {
  in_calm_simulation([](simulation& /*sim*/) {
    pause_record record;
    loop_group loops;
    const reconnector link(client_bootstrap(loops), "10.0.0.1:80",
                           record.on({.max_delay = 500ms, .jitter = 0, .max_failures = 7}));
    EXPECT_EQ(link.connected().wait().error(), std::errc::connection_refused);
    EXPECT_EQ(link.stopped().wait().error(), std::errc::connection_refused);
    EXPECT_THAT(record.pauses, ElementsAre(100, 200, 400, 500, 500));
  });
}

TEST(reconnecting, jitter_differs_between_clients_and_comes_again_with_its_seed) {
  const auto first_pauses = [](std::uint64_t seed) {
    std::vector<duration> pauses;
    testing::simulate(
        {.seeds = 1, .first_seed = seed, .faults = testing::faults::none()}, [&](simulation& /*sim*/) {
          loop_group loops(1);
          const reconnect_options options{
              .max_failures = 2,
              .on_retry = [&](const error& /*cause*/, duration pause) { pauses.push_back(pause); }};
          std::vector<reconnector> all;
          while (all.size() < 10) all.emplace_back(client_bootstrap(loops), "10.0.0.1:80", options);
          for (const reconnector& each : all) each.stopped().wait();
        });
    return pauses;
  };
  const std::vector<duration> pauses = first_pauses(1);
  EXPECT_EQ(std::set(pauses.begin(), pauses.end()).size(), 10U);
  for (const duration each : pauses) EXPECT_TRUE(each >= 50ms && each <= 100ms);
  EXPECT_TRUE(pauses == first_pauses(1));
  EXPECT_FALSE(pauses == first_pauses(2));
}

TEST(reconnecting, a_server_that_accepts_and_closes_gets_growing_pauses_too) {
  in_calm_simulation([](simulation& sim) {
    pause_record record;
    loop_group loops;
    server_bootstrap(loops).pipeline([](pipeline& p) { p.channel().close(); }).bind("10.0.0.1:80").get();
    const reconnector link(client_bootstrap(loops), "10.0.0.1:80", record.on({.jitter = 0}));
    sim.sleep_for(2s);
    EXPECT_THAT(record.pauses, ElementsAre(100, 200, 400, 800));
  });
}

TEST(reconnecting, it_finds_a_late_server_and_starts_afresh_after_a_connection_that_lasted) {
  in_calm_simulation([](simulation& sim) {
    loop_group loops;
    const reconnector link(client_bootstrap(loops), "10.0.0.1:80", {.jitter = 0});
    const future<channel> awaited = link.connected();
    EXPECT_FALSE(awaited.cancel());
    sim.sleep_for(20s);
    const line_server server;
    const channel first = awaited.get();
    sim.sleep_for(11s);
    EXPECT_EQ(link.connected().get(), first);

    first.abort();
    first.closed().wait();
    const duration lost_at = sim.elapsed();
    EXPECT_NE(link.connected().get(), first);
    EXPECT_EQ(milliseconds_in(sim.elapsed() - lost_at), 100);
  });
}

TEST(reconnecting, a_stop_or_a_drop_at_any_time_leaves_no_connection) {
  testing::simulate({.seeds = 200, .faults = testing::faults::harmless()}, [](simulation& sim) {
    const line_server server;
    loop_group loops;
    std::optional<reconnector> link(std::in_place, client_bootstrap(loops), "10.0.0.1:80");
    const future<void> stopped = link->stopped();
    sim.sleep_for(sim.random_duration(1s));
    if (sim.chance(0.5)) {
      link->stop().get();
      sim.check(link->connected().wait().error() == errc::closed, "it gives no more connections");
    } else {
      link.reset();
    }
    stopped.get();
    sim.sleep_for(100s);
    sim.check(server.open() == 0 && server.accepted.size() <= 1, "it has stopped");
  });
}

class reconnector_threads : public both_pollers {};
ON_BOTH_POLLERS(reconnector_threads);

TEST_P(reconnector_threads, it_reconnects_and_ends_with_a_shutdown) {
  peer_listener listener;
  listener.listen();
  loop_group loops(on_poller());
  const std::string where = listener.local_address().to_string();
  const reconnector link(client_bootstrap(loops).pipeline(echo_bytes), where, {.first_delay = 1ms});
  for (int round = 0; round < 3; ++round) {
    peer far = listener.accept();
    const channel near = value_of(link.connected());
    EXPECT_EQ(far.exchange("hello"), "hello");
    far.close();
    value_of(near.closed());
  }
  value_of(loops.shutdown(never_due));
  EXPECT_TRUE(outcome_of(link.stopped()));
  EXPECT_EQ(error_of(link.connected()), errc::stopped);
  EXPECT_EQ(error_of(reconnector(client_bootstrap(loops), where).connected()), errc::stopped);
}

TEST(reconnecting, a_mistake_is_named) {
  loop_group loops(1);
  const auto refusal = [&](std::string_view where, const reconnect_options& options) {
    return thrown_by([&] { (void)reconnector(client_bootstrap(loops), where, options); }).message();
  };
  const peer_listener own_port;
  const std::string where = own_port.local_address().to_string();
  EXPECT_THAT(refusal("no port", {}), HasSubstr("port"));
  EXPECT_THAT(refusal(where, {.first_delay = {}}), HasSubstr("first_delay"));
  EXPECT_THAT(refusal(where, {.growth = 0.5}), HasSubstr("growth"));
  EXPECT_THAT(refusal(where, {.jitter = 2}), HasSubstr("jitter"));
}

}  // namespace
}  // namespace sluice::test::reconnect_test
