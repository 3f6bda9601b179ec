// Coroutines and other threads: staying on a loop, `run_on`, and a loop's end.

#include <gmock/gmock.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "support/coroutines.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::coroutine_threads_test {
namespace {

using namespace std::chrono_literals;

TEST(coroutine_threads, a_task_stays_on_its_loop_whoever_ends_its_wait) {
  worker other;
  loop_group loops(2);
  value_of(spawn(loops[1], [&]() -> task<> {
    for (int round = 0; round < 200; ++round) {
      EXPECT_TRUE(loops[1].in_loop());
      co_await loops[0].submit([] {});
      EXPECT_TRUE(loops[1].in_loop());
      const executor* used = co_await run_on(other, &executor::current);
      EXPECT_EQ(used, &other[0]);
    }
  }));
}

TEST(coroutine_threads, a_full_executor_never_starts_one_on_the_callers_thread) {
  worker full({.max_queued_tasks = 1, .when_full = rejection_policy::run_in_caller});
  const held_loop held(full[0]);
  full.execute([] {});
  EXPECT_EQ(error_of(spawn(full, wait_for_ever())), errc::queue_full);
}

TEST(coroutine_threads, stopping_the_loop_unwinds_what_waits_and_refuses_more) {
  std::atomic<int> alive = 0;
  const promise<> never;
  loop_group loops(1);
  const future<> waiting = spawn(loops, [&]() -> task<> {
    const frame_guard guard(alive);
    co_await within(never_due, never.get_future());
  });
  ASSERT_TRUE(eventually([&] { return alive == 1; }));
  value_of(loops.shutdown(never_due));
  EXPECT_EQ(alive, 0);
  EXPECT_EQ(error_of(waiting), std::errc::operation_canceled);
  EXPECT_EQ(error_of(spawn(loops, wait_for_ever())), errc::stopped);
}

TEST(coroutine_threads, spawns_that_race_with_a_shutdown_all_end_on_their_loop) {
  worker other;
  for (int round = 0; round < 30; ++round) {
    std::atomic<int> alive = 0;
    worker home;
    const auto shuttle = [&]() -> task<> {
      const frame_guard guard(alive);
      while (home[0].in_loop()) co_await run_on(other, [&] { EXPECT_GT(alive, 0); });
    };
    std::vector<future<>> all;
    while (all.size() < 40) {
      all.push_back(spawn(home, shuttle));
      if (all.size() == 5) home.shutdown(never_due);
    }
    value_of(home.terminated());
    EXPECT_EQ(alive, 0);
    for (const future<>& each : all) EXPECT_FALSE(outcome_of(each));
  }
}

TEST(coroutine_threads, run_on_gives_move_only_values_exceptions_and_refusals) {
  worker other;
  worker home;
  value_of(spawn(home, [&]() -> task<> {
    const auto made = co_await run_on(other, [] { return std::vector<std::unique_ptr<int>>(3); });
    EXPECT_EQ(made.size(), 3U);
    EXPECT_THROW(co_await run_on(other, [] { throw std::out_of_range("boom"); }), std::out_of_range);
    co_await other.shutdown();
    const std::error_code refusal = co_await code_from(run_on(other, [] {}));
    EXPECT_EQ(refusal, errc::stopped);
  }));
}

/// A function on a worker that uses its task's frame, and returns when the test says so.
class running_elsewhere : public ::testing::Test {
 protected:
  task<> use_frame() {
    const frame_guard guard(alive);
    std::string local(100, 'x');
    co_await run_on(other, [&] {
      started = true;
      may_return.get_future().wait();
      local += local;
      if (throws) throw std::runtime_error("boom");
    });
    resumed = true;
  }

  template <class Work>
  auto start(Work work) {
    auto outcome = spawn(host.channel().loop(), std::move(work));
    host.run();
    return outcome;
  }

  void await_start() const {
    EXPECT_TRUE(eventually([&] { return started.load(); }));
  }

  /// The task's loop has not heard of it when this returns.
  void let_it_return() {
    may_return.set_value();
    catch_up(other[0]);
  }

  std::atomic<int> alive = 0;
  std::atomic<bool> started = false;
  bool throws = false;
  bool resumed = false;
  promise<> may_return{nullptr};
  worker other;
  testing::embedded_channel host{no_handlers};
};

TEST_F(running_elsewhere, a_limit_or_a_cancel_skips_a_function_that_has_not_started) {
  other.execute([&] { may_return.get_future().wait(); });
  const auto code = start(code_from(within(1s, use_frame())));
  start(use_frame()).cancel();
  host.advance(1s);
  EXPECT_EQ(code.get(), std::errc::timed_out);
  EXPECT_EQ(alive, 0);
  let_it_return();
  EXPECT_FALSE(started);
}

TEST_F(running_elsewhere, limits_wait_for_a_running_function_and_the_outermost_wins) {
  const auto code = start(code_from(within(2s, code_from(within(1s, use_frame())))));
  await_start();
  host.advance(1h);
  EXPECT_EQ(alive, 1);
  let_it_return();
  host.run();
  EXPECT_EQ(code.get(), std::errc::timed_out);
  EXPECT_EQ(alive, 0);
  EXPECT_FALSE(resumed);
}

TEST_F(running_elsewhere, a_cancel_waits_for_a_running_function_and_logs_what_it_throws) {
  const log_capture log;
  throws = true;
  const future<> running = start(use_frame());
  await_start();
  running.cancel();
  host.run();
  EXPECT_EQ(alive, 1);
  let_it_return();
  host.run();
  EXPECT_EQ(alive, 0);
  EXPECT_THAT(log.lines(), ::testing::ElementsAre(::testing::HasSubstr("boom")));
}

TEST_F(running_elsewhere, a_value_is_not_lost_to_a_limit_that_falls_due_as_it_comes) {
  promise<> piece;
  host.channel().loop().schedule(1s, [&] { piece.set_value(); });
  const future<> reading = start(within(1s, piece.get_future()));
  host.advance(1s);
  EXPECT_TRUE(outcome_of(reading));
}

TEST_F(running_elsewhere, a_cancel_is_not_lost_to_a_limit_that_falls_due_as_the_function_returns) {
  host.channel().loop().schedule(1s, [&] { let_it_return(); });
  const future<> running = start([&]() -> task<> {
    co_await code_from(within(1s, use_frame()));
    resumed = true;
  });
  await_start();
  running.cancel();
  host.advance(1s);
  EXPECT_EQ(alive, 0);
  EXPECT_FALSE(resumed);
}

TEST_F(running_elsewhere, a_loop_does_not_stop_under_a_running_function) {
  worker home;
  const future<> running = spawn(home, use_frame());
  await_start();
  const future<> ended = home.shutdown({});
  catch_up(home[0]);
  catch_up(home[0]);
  EXPECT_EQ(alive, 1);
  EXPECT_FALSE(ended.is_done());
  let_it_return();
  value_of(ended);
  EXPECT_EQ(alive, 0);
  EXPECT_EQ(error_of(running), std::errc::operation_canceled);
}

}  // namespace
}  // namespace sluice::test::coroutine_threads_test
