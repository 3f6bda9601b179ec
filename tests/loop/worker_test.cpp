#include <gtest/gtest.h>

#include <atomic>
#include <set>
#include <stdexcept>
#include <thread>

#include <sluice/loop/executor_group.hpp>

#include "support/held_loop.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"
#include "thread_probe.hpp"

namespace sluice::test::worker_test {
namespace {

using namespace std::chrono_literals;

TEST(workers, a_future_gets_what_its_task_returns_or_throws) {
  worker one({.name = "slow"});
  EXPECT_EQ(value_of(one.submit([] { return executor::current()->name(); })), "slow-0");
  EXPECT_EQ(value_of(one.submit(&event_loop::current)), nullptr);
  EXPECT_EQ(error_of(one.submit([] { throw std::runtime_error("no"); })), errc::exception);
}

TEST(workers, a_thread_starts_with_its_first_task) {
  std::atomic<int> started = 0;
  {
    worker_group three({.threads = 3, .on_thread_start = [&](executor& /*own*/) { ++started; }});
    catch_up(three[1]);
  }
  EXPECT_EQ(started, 1);
}

TEST(workers, a_group_uses_each_of_its_threads) {
  worker_group three(3);
  std::set<std::thread::id> used;
  for (int turn = 0; turn < 3; ++turn) used.insert(value_of(three.submit(&std::this_thread::get_id)));
  EXPECT_EQ(used.size(), 3U);
}

TEST(workers, an_earlier_timer_cuts_the_sleep_short_and_is_never_early) {
  mailbox<time_point> fired;
  worker one;
  one.schedule(duration::max(), [&] { fired.put({}); });
  ASSERT_TRUE(thread_probe(one.next()).comes_to_rest());
  const time_point start = one.next().now();
  one.schedule(5ms, [&] { fired.put(std::chrono::steady_clock::now()); });
  EXPECT_GE(fired.take() - start, 5ms);
}

TEST(workers, a_full_one_refuses_where_the_caller_sees_it) {
  worker one({.max_queued_tasks = 2});
  held_loop held(one.next());
  const future<void> accepted = one.submit([] {});
  one.submit([] {});
  EXPECT_EQ(error_of(one.submit([] {})), errc::queue_full);
  EXPECT_EQ(thrown_by([&] { one.execute([] {}); }), errc::queue_full);
  held.release();
  EXPECT_TRUE(outcome_of(accepted));
}

TEST(workers, callers_that_wait_for_room_lose_nothing) {
  int ran = 0;
  {
    worker one({.max_queued_tasks = 2, .when_full = rejection_policy::wait});
    for (int task = 0; task < 200; ++task) one.execute([&] { ++ran; });
  }
  EXPECT_EQ(ran, 200);
}

TEST(workers, a_shutdown_runs_what_is_queued_drops_timers_and_refuses_the_rest) {
  worker one;
  held_loop held(one.next());
  const future<void> queued = one.submit([] {});
  const timer pending = one.schedule(never_due, [] {});
  const future<void> ended = one.shutdown();
  EXPECT_FALSE(ended.is_done());
  held.release();
  value_of(ended);
  EXPECT_TRUE(outcome_of(queued));
  EXPECT_FALSE(pending.is_pending());
  EXPECT_EQ(error_of(one.submit([] {})), errc::stopped);
}

TEST(workers, waiting_for_its_own_work_is_an_error) {
  worker one;
  EXPECT_EQ(error_of(one.submit([&] { one.submit([] {}).get(); })), errc::would_deadlock);
  EXPECT_EQ(error_of(one.submit([&] { one.terminated().get(); })), errc::would_deadlock);
}

TEST(workers, no_wake_up_is_lost_as_the_thread_goes_to_sleep) {
  std::atomic<int> ran = 0;
  worker one;
  const auto deadline = std::chrono::steady_clock::now() + 3 * patience;
  for (int posted = 1; posted <= 5000; ++posted) {
    one.execute([&] { ++ran; });
    // Without sleeping, so that the next post meets the worker on its way to sleep.
    while (ran != posted) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      std::this_thread::yield();
    }
  }
}

TEST(workers, a_post_that_races_with_the_shutdown_runs_or_is_refused) {
  for (int round = 0; round < 200; ++round) {
    std::atomic<int> accepted = 0;
    std::atomic<int> ran = 0;
    worker_group two(2);
    const auto post = [&] {
      for (int task = 0; task < 200 && two.try_execute([&] { ++ran; }); ++task) ++accepted;
    };
    {
      const std::jthread first(post);
      const std::jthread second(post);
      while (accepted < round % 20) std::this_thread::yield();
      value_of(two.shutdown());
    }
    ASSERT_EQ(ran, accepted);
  }
}

}  // namespace
}  // namespace sluice::test::worker_test
