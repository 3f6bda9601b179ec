#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include <sluice/loop/signal_trap.hpp>

#include "support/both_pollers.hpp"
#include "support/eventually.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::signal_test {
namespace {

using namespace std::chrono_literals;

auto handler_of(int number) {
  struct sigaction action{};
  sigaction(number, nullptr, &action);
  return action.sa_handler;
}

class running_until_a_signal : public both_pollers {
 protected:
  running_until_a_signal() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};
ON_BOTH_POLLERS(running_until_a_signal);

TEST_P(running_until_a_signal, shuts_down_on_sigint_and_on_sigterm) {
  for (const int number : {SIGINT, SIGTERM}) {
    const auto earlier = handler_of(number);
    loop_group loops(on_poller());
    loops.execute([&] {
      EXPECT_TRUE(eventually([&] { return handler_of(number) != earlier; }));
      kill(getpid(), number);
    });
    loops.run_until_signal();
    EXPECT_TRUE(loops.terminated().is_done());
    EXPECT_EQ(handler_of(number), earlier);
  }
}

TEST_P(running_until_a_signal, sees_one_that_an_earlier_trap_caught) {
  loop_group loops(on_poller());
  const signal_trap trap;
  ASSERT_EQ(raise(SIGTERM), 0);
  loops.run_until_signal();
  EXPECT_TRUE(loops.terminated().is_done());
}

TEST_P(running_until_a_signal, ignores_one_from_a_trap_that_is_gone_and_ends_with_a_shutdown) {
  {
    const signal_trap trap;
    ASSERT_EQ(raise(SIGTERM), 0);
  }
  bool asked = false;
  loop_group loops(on_poller());
  loops.schedule(20ms, [&] {
    asked = true;
    loops.shutdown();
  });
  loops.run_until_signal();
  EXPECT_TRUE(asked);
}

TEST_P(running_until_a_signal, lets_a_second_one_end_the_process) {
  const auto signal_twice = [] {
    loop_group loops(on_poller());
    const signal_trap trap;
    loops.execute([&] {
      (void)raise(SIGINT);
      loops.shutting_down().wait();
      (void)raise(SIGTERM);
    });
    loops.run_until_signal();
  };
  EXPECT_EXIT(signal_twice(), ::testing::KilledBySignal(SIGTERM), "");
}

TEST_P(running_until_a_signal, is_an_error_on_a_loop) {
  loop_group loops(on_poller());
  EXPECT_EQ(thrown_by([&] { loops.submit([&] { loops.run_until_signal(); }).get(); }), errc::would_deadlock);
}

}  // namespace
}  // namespace sluice::test::signal_test
