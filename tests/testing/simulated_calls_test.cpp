// How calls and streams end, in the orders of events that only a simulation brings about at will.

#include <gtest/gtest.h>

#include <sluice/testing/simulation.hpp>

#include "support/coroutines.hpp"
#include "support/thrown_by.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::simulated_calls_test {
namespace {

using namespace std::chrono_literals;
using sluice::testing::faults;
using sluice::testing::simulate;
using sluice::testing::simulation;

constexpr const char* server_address = "10.0.0.1:7";

void on_a_calm_network(const std::function<void(simulation&)>& scenario) {
  simulate({.seeds = 20, .faults = faults::none()}, scenario);
}

task<> repeat_after_a_second(text_stream& client) {
  while (const auto line = co_await client.read()) {
    co_await sleep_for(1s);
    co_await client.write(*line);
  }
}

void serve_slowly(loop_group& loops) {
  serve_lines(loops, server_address, [](pipeline& p) { p.add(coroutine(repeat_after_a_second)); });
}

struct calling_client {
  explicit calling_client(loop_group& loops)
      : connection(client_bootstrap(loops)
                       .pipeline([last = calls.handler()](pipeline& p) { text_lines(p).add(last); })
                       .connect(server_address)
                       .get()) {}

  caller<std::string, std::string> calls;
  channel connection;
};

TEST(simulated_calls, a_close_fails_pending_calls_without_waiting_for_the_peer) {
  on_a_calm_network([](simulation& /*sim*/) {
    loop_group loops;
    serve_slowly(loops);
    const calling_client client(loops);
    const future<std::string> reply = client.calls.call("hello");
    client.connection.close();
    EXPECT_EQ(thrown_by([&] { reply.get(); }), errc::closed);
    EXPECT_EQ(client.connection.state(), channel_state::closing);
  });
}

TEST(simulated_calls, a_half_close_leaves_pending_calls_their_replies) {
  on_a_calm_network([](simulation& /*sim*/) {
    loop_group loops;
    serve_slowly(loops);
    const calling_client client(loops);
    const future<std::string> reply = client.calls.call("hello");
    client.connection.shutdown_output();
    EXPECT_EQ(reply.get(), "hello");
  });
}

TEST(simulated_calls, a_shutdown_waits_for_pending_calls_and_not_for_one_that_timed_out) {
  on_a_calm_network([](simulation& sim) {
    loop_group server_loops;
    serve_slowly(server_loops);
    loop_group loops;
    const calling_client client(loops);
    const future<std::string> reply = client.calls.call("hello");
    for (int i = 0; i < 20; ++i) (void)client.calls.call("hurry", 100ms);
    loops.shutdown().get();
    EXPECT_EQ(reply.get(), "hello");
    EXPECT_LT(sim.elapsed(), 2s);
  });
}

TEST(simulated_streams, a_shutdown_resets_a_stream_whose_task_it_cannot_cancel_yet) {
  on_a_calm_network([](simulation& sim) {
    channel served;
    loop_group server_loops;
    serve_lines(server_loops, server_address, [&](pipeline& p) { served = p.channel(); });
    worker slow;
    loop_group loops;
    spawn(loops, [&]() -> task<> {
      const text_stream server = co_await client_bootstrap(loops).open<std::string>(server_address);
      co_await run_on(slow, [&] { sim.sleep_for(2s); });
    });
    sim.sleep_for(1s);
    loops.shutdown();
    EXPECT_EQ(thrown_by([&] { served.closed().get(); }), std::errc::connection_reset);
  });
}

TEST(simulated_streams, a_coroutine_that_returns_after_fin_leaves_time_for_its_late_replies) {
  const auto reply_later = [](text_stream& client) -> task<> {
    while (const auto line = co_await client.read()) {
      executor::current()->schedule(
          1s, [line, work = client.channel().begin_work()] { work.channel().write(*line); });
    }
  };
  on_a_calm_network([&](simulation& /*sim*/) {
    loop_group loops;
    serve_lines(loops, server_address, [&](pipeline& p) { p.add(coroutine<std::string>(reply_later)); });
    const line_client client(loops, server_address);
    client.connection.write("hello");
    client.connection.shutdown_output();
    client.connection.closed().get();
    EXPECT_EQ(*client.lines, std::vector<std::string>{"hello"});
  });
}

TEST(simulated_streams, a_busy_peer_of_an_offloaded_coroutine_does_not_prolong_a_shutdown) {
  on_a_calm_network([](simulation& sim) {
    worker slow;
    loop_group server_loops;
    serve_lines(server_loops, server_address,
                [&](pipeline& p) { p.add(offload(slow, coroutine(repeat_after_a_second))); });
    loop_group loops;
    const line_client client(loops, server_address);
    for (int i = 0; i < 3; ++i) client.connection.write("early");
    sim.sleep_for(100ms);
    const future<> ended = server_loops.shutdown();
    while (!ended.wait_for(500ms) && client.connection.is_open()) client.connection.write("late");
    ended.get();
    EXPECT_LT(sim.elapsed(), 5s);
    EXPECT_EQ(*client.lines, std::vector<std::string>(3, "early"));
  });
}

}  // namespace
}  // namespace sluice::test::simulated_calls_test
