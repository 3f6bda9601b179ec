#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include <sluice/testing/simulation.hpp>

#include "support/thrown_by.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::simulated_network_test {
namespace {

using namespace std::chrono_literals;
using sluice::testing::faults;
using sluice::testing::simulate;
using sluice::testing::simulation;
using ::testing::AllOf;
using ::testing::Ge;
using ::testing::Lt;

/// What a client that sends 20 lines and expects them back came to see, over many seeds.
struct observed {
  explicit observed(const faults& allowed) {
    simulate({.faults = allowed, .trace = [&](std::string_view line) { trace.append(line) += '\n'; }},
             [&](simulation& sim) { talk(sim); });
  }

  void talk(simulation& sim) {
    loop_group loops;
    serve_lines(loops, "10.0.0.1:7");
    try {
      const line_client client(loops, "10.0.0.1:7");
      for (std::size_t sent = 1; sent <= 20; ++sent) {
        client.connection.write(std::string(100, 'x'));
        sim.run_until([&] { return client.lines->size() == sent || !client.connection.is_open(); });
      }
      client.connection.close();
      client.connection.closed().get();
      if (client.lines->size() != 20) throw error(errc::truncated, "");
    } catch (const error& failure) {
      sim.check(sim.was_harmed(), "only a harmful fault causes " + failure.message());
      failures.insert(failure.code().default_error_condition());
    }
    longest = std::max(longest, sim.elapsed());
  }

  std::string trace;
  std::set<std::error_condition> failures;
  duration longest;
};

observed with_only(bool faults::* one) {
  faults allowed = faults::none();
  allowed.*one = true;
  return observed(allowed);
}

TEST(simulated_network, without_faults_is_quick_and_whole) {
  const observed seen(faults::none());
  EXPECT_TRUE(seen.failures.empty());
  EXPECT_LT(seen.longest, 100ms);
  EXPECT_FALSE(seen.trace.contains("reads 1 of") || seen.trace.contains("sends 1 of"));
}

TEST(simulated_network, harmless_faults_lose_nothing) {
  EXPECT_TRUE(observed(faults::harmless()).failures.empty());
}

TEST(simulated_network, splits_reads) {
  EXPECT_TRUE(with_only(&faults::split_reads).trace.contains("reads 1 of 101"));
}
TEST(simulated_network, cuts_writes_short) {
  EXPECT_TRUE(with_only(&faults::short_writes).trace.contains("sends 1 of 101"));
}
TEST(simulated_network, fills_small_buffers) {
  EXPECT_TRUE(with_only(&faults::small_buffers).trace.contains("sends 0 of"));
}
TEST(simulated_network, delays) { EXPECT_GT(with_only(&faults::delays).longest, 100ms); }
TEST(simulated_network, stalls) { EXPECT_GT(with_only(&faults::stalls).longest, 500ms); }

TEST(simulated_network, resets) {
  EXPECT_TRUE(with_only(&faults::resets).failures.contains(std::errc::connection_reset));
}

TEST(simulated_network, half_closes) {
  EXPECT_TRUE(with_only(&faults::half_closes).failures.contains(std::errc::broken_pipe));
}

TEST(simulated_network, refuses_connects) {
  EXPECT_EQ(with_only(&faults::refused_connects).failures,
            std::set<std::error_condition>{std::errc::connection_refused});
}

TEST(simulated_network, partitions) { EXPECT_GT(with_only(&faults::partitions).longest, 5s); }

TEST(simulated_network, fails_accepts) {
  const observed seen = with_only(&faults::failed_accepts);
  EXPECT_TRUE(seen.trace.contains("accept: too many open files"));
  EXPECT_TRUE(seen.failures.contains(std::errc::connection_reset));
}

TEST(simulated_network, gives_the_same_trace_for_the_same_seeds) {
  const observed first({});
  const loop_group between(1);  // What else the process has done must not matter.
  EXPECT_TRUE(observed({}).trace == first.trace);
}

TEST(simulated_network, stops_its_faults_when_told) {
  simulate([](simulation& sim) {
    sim.set_faults(faults::none());
    loop_group loops;
    serve_lines(loops, "[::]:7");
    for (int i = 0; i < 10; ++i) line_client(loops, "[::1]:7").connection.close();
    sim.sleep_for(1min);
    EXPECT_FALSE(sim.was_harmed());
  });
}

TEST(simulated_network, holds_data_during_a_partition_of_those_hosts_only) {
  simulate({.faults = faults::harmless()}, [](simulation& sim) {
    loop_group loops;
    serve_lines(loops, "10.0.0.1:7");
    const line_client cut_off(loops, "10.0.0.1:7", *address::parse("10.0.0.2:0"));
    const line_client other(loops, "10.0.0.1:7", *address::parse("10.0.0.3:0"));
    sim.partition("10.0.0.2", "10.0.0.1");
    for (const line_client* each : {&cut_off, &other}) each->connection.write("hello");
    sim.sleep_for(1min);
    EXPECT_EQ(cut_off.lines->size(), 0U);
    EXPECT_EQ(other.lines->size(), 1U);
    EXPECT_TRUE(sim.was_harmed(cut_off.connection) && !sim.was_harmed(other.connection));
    sim.heal("10.0.0.1", "10.0.0.2");
    sim.run_until([&] { return cut_off.lines->size() == 1; });
  });
}

TEST(simulated_network, keepalive_finds_a_peer_that_has_vanished_and_a_connect_times_out) {
  simulate({.seeds = 10, .faults = faults::none()}, [](simulation& sim) {
    loop_group loops;
    serve_lines(loops, "10.0.0.1:7");
    const line_client idle(loops, "10.0.0.1:7");
    sim.partition("127.0.0.1", "10.0.0.1");
    EXPECT_EQ(thrown_by([&] { line_client(loops, "10.0.0.1:7"); }), std::errc::timed_out);
    EXPECT_THAT(sim.elapsed(), AllOf(Ge(30s), Lt(31s)));
    EXPECT_EQ(idle.connection.closed().wait().error(), std::errc::timed_out);
    EXPECT_THAT(sim.elapsed(), AllOf(Ge(120s), Lt(122s)));
  });
}

TEST(simulated_network, retransmission_times_out_from_the_send_and_not_from_the_partition) {
  simulate({.seeds = 10, .faults = faults::none()}, [](simulation& sim) {
    loop_group loops;
    serve_lines(loops, "10.0.0.1:7");
    const channel client =
        client_bootstrap(loops).socket({.user_timeout = 10s}).pipeline(add_echo).connect("10.0.0.1:7").get();
    sim.partition("127.0.0.1", "10.0.0.1");
    sim.sleep_for(30s);
    client.write("hello");
    EXPECT_EQ(client.closed().wait().error(), std::errc::timed_out);
    EXPECT_THAT(sim.elapsed(), AllOf(Ge(40s), Lt(42s)));
  });
}

TEST(simulated_network, keeps_ports_as_the_kernel_does) {
  simulate({.seeds = 10, .faults = faults::none()}, [](simulation& /*sim*/) {
    loop_group loops;
    const server first = serve_lines(loops, "10.0.0.1:7");
    EXPECT_EQ(thrown_by([&] { serve_lines(loops, "10.0.0.1:7"); }), std::errc::address_in_use);
    EXPECT_EQ(thrown_by([&] { serve_lines(loops, ":7"); }), std::errc::address_in_use);
    EXPECT_NE(serve_lines(loops, "10.0.0.2:7").local_address(), serve_lines(loops, ":0").local_address());
    first.close().get();
    EXPECT_EQ(thrown_by([&] { line_client(loops, "10.0.0.1:7"); }), std::errc::connection_refused);
    EXPECT_NO_THROW(serve_lines(loops, "10.0.0.1:7"));
  });
}

}  // namespace
}  // namespace sluice::test::simulated_network_test
