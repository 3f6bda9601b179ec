#include <gmock/gmock.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/both_pollers.hpp"
#include "support/eventually.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::task_test {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::Each;

using tasks = both_pollers;
ON_BOTH_POLLERS(tasks);

TEST_P(tasks, run_on_their_loop) {
  loop_group loops(on_poller({.threads = 2}));
  EXPECT_EQ(event_loop::current(), nullptr);
  EXPECT_FALSE(loops[0].in_loop());
  loops[0].execute([&] {
    EXPECT_TRUE(loops[0].in_loop());
    EXPECT_FALSE(loops[1].in_loop());
  });
  EXPECT_EQ(loops[1].submit(&event_loop::current).get(), &loops[1]);
  catch_up(loops[0]);
}

TEST_P(tasks, run_once_each_and_in_the_order_of_their_thread) {
  std::vector<int> next_expected(4);
  loop_group loops(on_poller());
  std::vector<std::jthread> producers;
  for (int& next : next_expected) {
    producers.emplace_back([&] {
      for (int i = 0; i < 10'000; ++i) loops.execute([&next, i] { next = next == i ? i + 1 : -1; });
    });
  }
  producers.clear();
  catch_up(loops[0]);
  EXPECT_THAT(next_expected, Each(10'000));
}

TEST_P(tasks, that_a_task_posts_run_after_it) {
  std::string order;
  loop_group loops(on_poller());
  loops.execute([&] {
    loops.execute([&] { order += "inner"; });
    order += "outer ";
  });
  catch_up(loops[0]);
  catch_up(loops[0]);
  EXPECT_EQ(order, "outer inner");
}

TEST_P(tasks, that_are_posted_as_the_loop_goes_to_sleep_still_run) {
  std::atomic<int> ran = 0;
  loop_group loops(on_poller());
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (int round = 1; round <= 500; ++round) {
    loops.execute([&] { ++ran; });
    // Spinning, and then a varied pause, lands the next post anywhere on the loop's way to sleep.
    while (ran != round) ASSERT_LT(std::chrono::steady_clock::now(), deadline) << round;
    for (int pause = round; pause > 0; --pause) (void)ran.load();
  }
}

TEST_P(tasks, that_throw_are_logged_and_the_loop_goes_on) {
  const log_capture captured;
  loop_group loops(on_poller({.name = "web"}));
  loops.execute([] { throw std::runtime_error("no luck"); });
  catch_up(loops[0]);
  EXPECT_THAT(captured.lines(), Contains("error [web-0] a task threw: no luck"));
}

TEST_P(tasks, that_are_empty_are_refused) {
  loop_group loops(on_poller());
  EXPECT_EQ(thrown_by([&] { loops.execute({}); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([&] { loops.schedule(1s, {}); }), std::errc::invalid_argument);
}

/// A held loop whose queue is at its bound.
class a_full_queue : public both_pollers {
 protected:
  event_loop& fill(rejection_policy policy) {
    loops.emplace(on_poller({.max_queued_tasks = 2, .when_full = policy}));
    held.emplace(loops->next());
    for (int i = 0; i < 2; ++i) loops->execute([this] { ++ran; });
    return loops->next();
  }

  std::atomic<int> ran = 0;
  std::optional<loop_group> loops;
  std::optional<held_loop> held;
};
ON_BOTH_POLLERS(a_full_queue);

TEST_P(a_full_queue, refuses_where_the_caller_can_see_it) {
  event_loop& loop = fill(rejection_policy::refuse);
  const auto count = [this] { ++ran; };
  EXPECT_EQ(thrown_by([&] { loop.execute(count); }), errc::queue_full);
  EXPECT_EQ(loop.try_execute(count).error(), errc::queue_full);
  EXPECT_EQ(thrown_by([&] { loop.submit(count).get(); }), errc::queue_full);

  held->release();
  ASSERT_TRUE(eventually([&] { return ran == 2; }));
  EXPECT_EQ(loop.submit([&] { return ran.load(); }).get(), 2);
}

TEST_P(a_full_queue, can_make_the_caller_run_the_task) {
  std::thread::id runner;
  fill(rejection_policy::run_in_caller).execute([&] { runner = std::this_thread::get_id(); });
  EXPECT_EQ(runner, std::this_thread::get_id());
  EXPECT_EQ(ran, 0);
}

TEST_P(a_full_queue, can_make_the_caller_wait_for_room) {
  event_loop& loop = fill(rejection_policy::wait);
  const std::jthread releaser([&] { held->release(); });
  for (int posted = 3; posted <= 100; ++posted) {
    loop.execute([this] { ++ran; });
    ASSERT_GE(ran, posted - 3);  // Two wait, and one may be running.
  }
  catch_up(loop);
  EXPECT_EQ(ran, 100);
}

TEST_P(a_full_queue, refuses_its_own_loop_rather_than_make_it_wait) {
  loops.emplace(on_poller({.max_queued_tasks = 1, .when_full = rejection_policy::wait}));
  const future<> overfilled = loops->submit([&] {
    loops->execute([] {});
    loops->execute([] {});
  });
  EXPECT_EQ(thrown_by([&] { overfilled.get(); }), errc::queue_full);
}

TEST_P(a_full_queue, still_takes_timers) {
  fill(rejection_policy::refuse).schedule(0s, [this] { ++ran; });
  held->release();
  EXPECT_TRUE(eventually([&] { return ran == 3; }));
}

}  // namespace
}  // namespace sluice::test::task_test
