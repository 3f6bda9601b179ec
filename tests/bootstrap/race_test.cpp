// How a name's addresses race.

#include "base/kernel_address.hpp"
#include "bootstrap/simulated_clients.hpp"
#include "support/test_server.hpp"

namespace sluice::test::race_test {
namespace {

/// Gives each family's addresses after a delay of its own.
struct slow_resolver : resolver {
  explicit slow_resolver(const std::vector<std::string>& hosts) : table({{"db.test", hosts}}) {}

  future<addresses> find(const endpoint& host, address::family family, event_loop& loop) override {
    promise<addresses> done;
    done.mark_as_operation();
    answers.push_back(done.get_future());
    loop.schedule(family == address::family::ipv4 ? ipv4_delay : ipv6_delay,
                  [done = std::move(done), found = table.find(host, family, loop).get()]() mutable {
                    done.set_value(found);
                  });
    return answers.back();
  }

  fixed_resolver table;
  duration ipv4_delay;
  duration ipv6_delay;
  std::vector<future<addresses>> answers;
};

struct racer {
  racer(simulation& within, const std::vector<std::string>& hosts)
      : sim(within), names(std::make_shared<slow_resolver>(hosts)) {
    bootstrap.resolver(names).pipeline([this](pipeline& /*p*/) { ++pipelines; });
  }

  void silence(const std::string& host) const {
    sim.partition(host.contains(':') ? "::1" : "127.0.0.1", host);
  }

  /// Such as "10.0.0.1 after 250", or the error's message.
  std::string run() const {
    const duration start = sim.elapsed();
    const result<channel> won = bootstrap.connect("db.test:80").wait();
    return (won ? won->remote_address().host() : won.error().message()) + " after " +
           std::to_string(milliseconds_in(sim.elapsed() - start));
  }

  simulation& sim;
  std::shared_ptr<slow_resolver> names;
  int pipelines = 0;
  loop_group loops{1};
  client_bootstrap bootstrap{loops};
};

TEST(races, families_take_turns_every_250_ms_with_ipv6_first) {
  const std::vector<std::string> order{"fd00::1", "10.0.0.1", "fd00::2", "10.0.0.2", "10.0.0.3"};
  for (std::size_t winner = 0; winner < order.size(); ++winner) {
    in_calm_simulation([&](simulation& sim) {
      const line_server everywhere(":80");
      const racer client(sim, {"10.0.0.1", "10.0.0.2", "10.0.0.3", "fd00::1", "fd00::2"});
      for (const std::string& host : std::span(order).first(winner)) client.silence(host);
      EXPECT_EQ(client.run(), order[winner] + " after " + std::to_string(250 * winner));
    });
  }
}

TEST(races, a_refusal_starts_the_next_attempt_at_once) {
  in_calm_simulation([](simulation& sim) {
    const line_server server("10.0.0.2:80");
    EXPECT_EQ(racer(sim, {"fd00::1", "10.0.0.1", "10.0.0.2"}).run(), "10.0.0.2 after 0");
  });
}

TEST(races, ipv4_waits_50_ms_for_ipv6_and_ipv6_waits_for_nothing) {
  in_calm_simulation([](simulation& sim) {
    const line_server everywhere(":80");
    const racer client(sim, {"10.0.0.1", "fd00::1"});
    client.names->ipv6_delay = 30ms;
    EXPECT_EQ(client.run(), "fd00::1 after 30");
    client.names->ipv6_delay = 5s;
    EXPECT_EQ(client.run(), "10.0.0.1 after 50");
    EXPECT_EQ(client.names->answers[2].wait().error(), std::errc::operation_canceled);
    std::swap(client.names->ipv4_delay, client.names->ipv6_delay);
    EXPECT_EQ(client.run(), "fd00::1 after 0");
  });
}

TEST(races, addresses_that_come_late_join_in) {
  in_calm_simulation([](simulation& sim) {
    const line_server server("[fd00::1]:80");
    const racer client(sim, {"10.0.0.1", "fd00::1"});
    client.names->ipv6_delay = 100ms;
    EXPECT_EQ(client.run(), "fd00::1 after 100");
    client.silence("10.0.0.1");
    EXPECT_EQ(client.run(), "fd00::1 after 300");
  });
}

TEST(races, only_the_winner_gets_a_pipeline_and_the_losers_are_closed) {
  testing::simulate({.seeds = 200, .faults = testing::faults::harmless()}, [](simulation& sim) {
    const line_server everywhere(":80");
    racer client(sim, {"10.0.0.1", "10.0.0.2", "fd00::1"});
    const channel winner = client.bootstrap.attempt_delay({}).connect("DB.test.:80").get();
    sim.sleep_for(20s);
    sim.check(client.pipelines == 1 && everywhere.open() == 1, "one connection is left");
    sim.check(winner.get(remote_name) == "db.test", "it knows its name");
  });
}

TEST(races, a_total_failure_tells_what_became_of_each_address) {
  in_calm_simulation([](simulation& sim) {
    const racer client(sim, {"10.0.0.1", "fd00::1"});
    EXPECT_EQ(
        client.run(),
        "connect db.test:80: [fd00::1]:80: connection refused; 10.0.0.1:80: connection refused after 0");
    EXPECT_EQ(client.bootstrap.connect("db.test:80").wait().error(), std::errc::connection_refused);
    EXPECT_EQ(client.bootstrap.connect("other.test:80").wait().error(), no_such_name);
    client.silence("10.0.0.1");
    EXPECT_EQ(client.run(),
              "connect db.test:80: timed out: [fd00::1]:80: connection refused; 10.0.0.1:80: no answer"
              " after 30000");
  });
}

TEST(races, the_timeout_and_a_cancel_cover_the_look_up) {
  in_calm_simulation([](simulation& sim) {
    const racer client(sim, {"10.0.0.1"});
    client.names->ipv4_delay = client.names->ipv6_delay = 100s;
    EXPECT_EQ(client.run(), "connect db.test:80: timed out: the look-up has not finished after 30000");
    const future<channel> attempt = client.bootstrap.connect("db.test:80");
    sim.sleep_for(1s);
    EXPECT_TRUE(attempt.cancel());
    ASSERT_EQ(client.names->answers.size(), 4U);
    for (const auto& each : client.names->answers)
      EXPECT_EQ(each.wait().error(), std::errc::operation_canceled);
  });
}

TEST(races, a_local_address_leaves_out_the_family_that_it_cannot_reach) {
  in_calm_simulation([](simulation& sim) {
    racer client(sim, {"10.0.0.1", "fd00::1"});
    client.bootstrap.local_address(address::parse("10.0.0.9:0").value());
    EXPECT_EQ(client.run(), "connect db.test:80: 10.0.0.1:80: connection refused after 0");
  });
}

/// Keeps a port on both loopback addresses. It refuses connections, and a server can still bind it.
std::pair<descriptor, std::uint16_t> reserve_port() {
  descriptor reserved(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  detail::kernel_address where(address::any(0));
  if (setsockopt(reserved.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(reserved.get(), where.get(), where.size) != 0 ||
      getsockname(reserved.get(), where.get(), &where.size) != 0) {
    throw std::runtime_error("could not reserve a port");
  }
  return {std::move(reserved), where.to_address().port()};
}

class localhost : public both_pollers {};
ON_BOTH_POLLERS(localhost);

TEST_P(localhost, it_reaches_a_server_on_either_loopback_address) {
  if (!has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
  loop_group loops(on_poller());
  for (const std::string host : {"127.0.0.1", "::1"}) {
    const auto [reserved, port] = reserve_port();
    const server only = value_of(server_bootstrap(loops).pipeline(discard_input).bind(host, port));
    EXPECT_EQ(value_of(client_bootstrap(loops).connect("localhost", port)).remote_address().host(), host);
  }
}

}  // namespace
}  // namespace sluice::test::race_test
