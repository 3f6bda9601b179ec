#include <gtest/gtest.h>
#include <pthread.h>

#include <ctime>

#include <sluice/buffer/bytes.hpp>

#include "loop/thread_probe.hpp"
#include "support/both_pollers.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"

namespace sluice::test::waiting_test {
namespace {

using namespace std::chrono_literals;

/// Waits until a loop that has been given nothing to do has used CPU time all the same.
bool spins(executor& loop) {
  clockid_t clock{};
  pthread_getcpuclockid(loop.submit(&pthread_self).get(), &clock);
  const auto used = [&] {
    timespec time{};
    clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  const auto before = used();
  return eventually([&] { return used() - before > 50ms; });
}

using waiting = both_pollers;
ON_BOTH_POLLERS(waiting);

TEST_P(waiting, an_idle_loop_does_not_run) {
  loop_group loops(on_poller());
  EXPECT_TRUE(thread_probe(loops[0]).comes_to_rest());
}

TEST_P(waiting, a_loop_with_only_a_distant_timer_does_not_run) {
  for (const duration delay : {duration(1h), duration(24h * 365), duration(duration::max())}) {
    loop_group loops(on_poller());
    const timer distant = loops.schedule(delay, [] {});
    EXPECT_TRUE(thread_probe(loops[0]).comes_to_rest());
    EXPECT_TRUE(distant.is_pending());
  }
}

TEST_P(waiting, busy_polling_keeps_the_core_and_is_not_taken_for_a_fault) {
  const log_capture captured(log_level::warning);
  loop_group loops(on_poller({.wait = wait_strategy::busy_poll}));
  EXPECT_TRUE(spins(loops[0]));
  catch_up(loops[0]);
  EXPECT_TRUE(captured.lines().empty());
}

TEST_P(waiting, spin_then_block_polls_during_its_spin_time) {
  loop_group loops(on_poller({.wait = wait_strategy::spin_then_block, .spin_time = 1h}));
  EXPECT_TRUE(spins(loops[0]));
}

TEST_P(waiting, spin_then_block_sleeps_after_its_spin_time_and_wakes_for_work) {
  loop_group loops(on_poller({.wait = wait_strategy::spin_then_block, .spin_time = 2ms}));
  EXPECT_TRUE(thread_probe(loops[0]).comes_to_rest());
  EXPECT_TRUE(loops.submit([] {}).wait_for(patience));
}

TEST_P(waiting, a_sleeping_loop_wakes_to_reclaim_a_block_that_another_thread_dropped) {
  loop_group loops(on_poller());
  bytes made_on_the_loop = loops.submit([] { return bytes::copy_of("hello"); }).get();
  const thread_probe thread(loops[0]);
  ASSERT_TRUE(thread.comes_to_rest());
  const std::uint64_t before = thread.sleeps();
  made_on_the_loop = {};
  EXPECT_TRUE(eventually([&] { return thread.sleeps() > before; }));
}

}  // namespace
}  // namespace sluice::test::waiting_test
