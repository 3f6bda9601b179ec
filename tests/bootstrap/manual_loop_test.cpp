#include <gtest/gtest.h>
#include <poll.h>

#include <csignal>
#include <functional>
#include <thread>

#include <sluice/bootstrap/server_bootstrap.hpp>
#include <sluice/loop/signal_trap.hpp>

#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::manual_loop_test {
namespace {

using namespace std::chrono_literals;

address serve_echo(manual_loop& loop) {
  return loop.run_until(server_bootstrap(loop).pipeline(echo_bytes).bind("127.0.0.1:0")).local_address();
}

future<std::string> greet(worker& client, const address& server) {
  return client.submit([server] { return peer(server).exchange("hello"); });
}

/// Another program's main loop. Returns how often it went round.
int poll_until(manual_loop& loop, const std::function<bool()>& is_finished) {
  int rounds = 0;
  for (; !is_finished(); ++rounds) {
    const duration wanted = loop.prepare_to_wait();
    const auto limit = std::chrono::ceil<std::chrono::milliseconds>(std::min<duration>(wanted, patience));
    pollfd ready{.fd = loop.descriptor_number(), .events = POLLIN, .revents = 0};
    if (poll(&ready, 1, static_cast<int>(limit.count())) == 0 && wanted > patience) {
      throw std::runtime_error("nothing woke the main loop");
    }
    loop.run_once();
  }
  return rounds;
}

using manual_loops = both_pollers;
ON_BOTH_POLLERS(manual_loops);

TEST_P(manual_loops, serves_sockets_in_run_until) {
  worker client;
  manual_loop loop(on_poller());
  EXPECT_EQ(loop.run_until(greet(client, serve_echo(loop))), "hello");
}

TEST_P(manual_loops, runs_tasks_only_when_asked_and_on_its_makers_thread) {
  executor* set_up = nullptr;
  manual_loop loop(on_poller({.on_thread_start = [&](executor& own) { set_up = &own; }}));
  EXPECT_EQ(set_up, &loop.next());
  const future<std::thread::id> ran_on = loop.submit(&std::this_thread::get_id);
  EXPECT_EQ(thrown_by([&] { ran_on.get(); }), errc::would_deadlock);
  EXPECT_TRUE(loop.run_once());
  EXPECT_EQ(ran_on.get(), std::this_thread::get_id());
  EXPECT_FALSE(loop.run_once());
}

TEST_P(manual_loops, its_destructor_finishes_the_work_and_frees_the_thread) {
  for (int round = 0; round < 2; ++round) {
    bool has_run = false;
    {
      manual_loop loop(on_poller());
      EXPECT_EQ(thrown_by([] { const manual_loop second; }), std::errc::not_supported);
      loop.execute([&] { has_run = true; });
    }
    EXPECT_TRUE(has_run);
    EXPECT_EQ(executor::current(), nullptr);
  }
}

TEST_P(manual_loops, serves_until_a_signal) {
  const signal_trap trap;
  worker client;
  manual_loop loop(on_poller());
  const address server = serve_echo(loop);
  const future<std::string> reply = greet(client, server);
  client.execute([] { EXPECT_EQ(std::raise(SIGTERM), 0); });
  loop.run_until_signal();
  EXPECT_EQ(value_of(reply), "hello");
  EXPECT_TRUE(loop.terminated().is_done());
  EXPECT_FALSE(has_listener(server));
}

TEST_P(manual_loops, run_until_signal_returns_after_a_shutdown_from_another_thread) {
  manual_loop loop(on_poller());
  const std::jthread other([&] { loop.shutdown(); });
  loop.run_until_signal();
  EXPECT_TRUE(loop.terminated().is_done());
  loop.run_until_signal();
  EXPECT_FALSE(loop.run_once());
}

TEST(foreign_main_loop, is_woken_by_sockets_and_by_other_threads) {
  worker client;
  manual_loop loop;
  const address server = serve_echo(loop);
  for (int round = 0; round < 100; ++round) {
    std::string reply;
    greet(client, server).on_complete([&](const result<std::string>& got) {
      reply = got.value_or("failed");
    });
    poll_until(loop, [&] { return !reply.empty(); });
    ASSERT_EQ(reply, "hello");
  }
}

TEST(foreign_main_loop, sleeps_until_a_timer_is_due) {
  manual_loop loop;
  bool has_fired = false;
  loop.schedule(50ms, [&] { has_fired = true; });
  EXPECT_LT(poll_until(loop, [&] { return has_fired; }), 20);
}

TEST(foreign_main_loop, carries_a_shutdown_to_its_end) {
  manual_loop loop;
  const address server = serve_echo(loop);
  const std::jthread other([&] { loop.shutdown(); });
  poll_until(loop, [&] { return loop.terminated().is_done(); });
  EXPECT_FALSE(has_listener(server));
  EXPECT_EQ(thrown_by([&] { loop.descriptor_number(); }), errc::stopped);
}

}  // namespace
}  // namespace sluice::test::manual_loop_test
