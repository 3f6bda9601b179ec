// Signals without SA_RESTART, so that system calls really fail with EINTR.

#include <unistd.h>

#include <csignal>
#include <thread>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/loop/signal_trap.hpp>

#include "faults/fixture.hpp"

namespace sluice::test::interrupts_test {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constinit std::atomic<std::size_t> signals_caught = 0;

/// Signals every thread of some groups, and the thread that makes it, thousands of times a second.
class signal_storm {
 public:
  explicit signal_storm(const std::vector<executor_group*>& groups) {
    // The handler stays, because a signal may still be pending when the storm is over.
    struct sigaction action{};
    action.sa_handler = [](int /*number*/) { ++signals_caught; };
    sigaction(SIGUSR1, &action, nullptr);

    std::vector<pid_t> targets{gettid()};
    for (const executor_group* each : groups) {
      for (executor& member : *each) targets.push_back(value_of(member.submit(gettid)));
    }
    sender_ = std::jthread([targets](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(50us)) {
        for (const pid_t thread : targets) tgkill(getpid(), thread, SIGUSR1);
      }
    });
    await_signals(100);
  }

  void await_signals(std::size_t count) const {
    const std::size_t wanted = signals_caught + count;
    EXPECT_TRUE(eventually([&] { return signals_caught >= wanted; }));
  }

 private:
  std::jthread sender_;
};

class interrupts : public fault_test {
 protected:
  // The first trap opens a descriptor that the process keeps.
  interrupts() { const signal_trap first; }
};
ON_BOTH_POLLERS(interrupts);

TEST_P(interrupts, lose_no_byte_of_a_stream) {
  worker workers;
  test_server server(on_poller({.threads = 2}), [&](pipeline& p) { add_any_echo(p, workers); });
  std::vector<peer> peers;
  while (peers.size() < 6) peers.push_back(server.connect().far);
  const signal_storm storm({&server.loops(), &workers});
  const std::string data = patterned_bytes(2 * more_than_a_socket_holds);
  for (peer& far : peers) EXPECT_TRUE(echoes_whole(far, data));
}

task<std::string> ask(client_bootstrap client, address server, std::string request) {
  auto connection = co_await client.open<bytes>(server.to_string());
  co_await connection.write(request);
  connection.channel().shutdown_output();
  std::string reply;
  while (const auto piece = co_await connection.read()) reply += piece->view();
  co_return reply;
}

TEST_P(interrupts, fail_no_connect_accept_or_close) {
  test_server server(on_poller({.threads = 2}), echo_bytes);
  const signal_storm storm({&server.loops()});
  for (std::size_t seed = 0; seed < 300; ++seed) {
    const std::string request = patterned_bytes(1000, seed);
    const client_bootstrap client(server.loops());
    ASSERT_TRUE(value_of(spawn(server.loops(), ask(client, server.local_address(), request))) == request);
  }
}

TEST_P(interrupts, make_no_timer_early_and_put_none_off_for_ever) {
  worker workers;
  loop_group loops(on_poller());
  const signal_storm storm({&loops, &workers});
  for (executor_group* where : std::initializer_list<executor_group*>{&loops, &workers}) {
    for (const duration delay : {150us, 1'000us, 7'300us, 40'000us}) {
      promise<time_point> fired(nullptr);
      const future<time_point> when = fired.get_future();
      const time_point start = steady_clock::now();
      where->schedule(delay, [fired = std::move(fired)]() mutable { fired.set_value(steady_clock::now()); });
      EXPECT_GE(value_of(when) - start, delay);
    }
  }
}

TEST_P(interrupts, do_not_end_a_pending_connect_before_its_timeout) {
  loop_group loops(on_poller());
  peer_listener full;
  full.listen(0);
  const peer filling_the_backlog(full.local_address());
  const signal_storm storm({&loops});
  const time_point start = steady_clock::now();
  EXPECT_EQ(error_of(client_bootstrap(loops).connect_timeout(50ms).connect(full.local_address())),
            std::errc::timed_out);
  EXPECT_GE(steady_clock::now() - start, 50ms);
}

TEST_P(interrupts, do_not_end_a_wait_for_a_future_or_for_room_in_a_queue) {
  loop_group loops(on_poller({.max_queued_tasks = 1, .when_full = rejection_policy::wait}));
  const signal_storm storm({&loops});
  const promise<void> never(nullptr);
  const time_point start = steady_clock::now();
  EXPECT_FALSE(never.get_future().wait_for(30ms));
  EXPECT_GE(steady_clock::now() - start, 30ms);

  int ran = 0;
  for (int i = 0; i < 10; ++i) {
    loops.execute([&] {
      storm.await_signals(20);
      ++ran;
    });
  }
  EXPECT_EQ(loops.submit([&] { return ran; }).get(), 10);
}

TEST_P(interrupts, do_not_end_run_until_signal_or_the_shutdown_after_it) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const signal_storm storm({&server.loops()});
  const std::string reply = patterned_bytes(more_than_a_socket_holds);
  near.write(reply);

  auto stopping = std::async(std::launch::async, [&] {
    storm.await_signals(2000);  // So many that the idle loop also rebuilds its poller.
    EXPECT_FALSE(server.loops().shutting_down().is_done());
    server.loops().shutdown(never_due);
    EXPECT_TRUE(far.read_to_end() == reply && far.saw_fin());
  });
  server.loops().run_until_signal();
  EXPECT_TRUE(server.loops().terminated().is_done());
  stopping.get();
  EXPECT_TRUE(outcome_of(near.closed()));
}

}  // namespace
}  // namespace sluice::test::interrupts_test
