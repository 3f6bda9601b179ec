#include <sluice/loop/combinators.hpp>

#include <gtest/gtest.h>

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include <sluice/loop/executor_group.hpp>

#include "support/held_loop.hpp"
#include "support/test_server.hpp"

namespace sluice::test::combinators_test {
namespace {

using namespace std::chrono_literals;

error mishap() { return {errc::malformed, "parse"}; }
future<int> ready(int value) { return completed_future<int>(value); }
int plus_one(int value) { return value + 1; }

promise<int> operation() {
  promise<int> made;
  made.mark_as_operation();
  return made;
}

TEST(combinators, then_chains_values_futures_and_nothing) {
  worker other;
  const future<std::string> text =
      ready(1)
          .then(plus_one)
          .then([&](int two) { return other.submit([two] { return two * 10; }); })
          .then([](int twenty) { EXPECT_EQ(twenty, 20); })
          .then([] { return std::string("end"); })
          // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): that must be safe.
          .then([](const std::string& same) -> const std::string& { return same; });
  EXPECT_EQ(value_of(text), "end");
}

TEST(combinators, an_error_skips_then_and_a_value_skips_or_else) {
  const auto recover = [](const error& failure) { return failure == errc::exception ? -1 : -2; };
  const future<int> thrown = ready(1).then([](int /*one*/) -> int { throw std::runtime_error("no"); });
  EXPECT_EQ(value_of(thrown.then(plus_one).or_else(recover)), -1);
  EXPECT_EQ(value_of(ready(1).or_else(recover)), 1);
  EXPECT_EQ(error_of(thrown.or_else([](const error& /*failure*/) { return failed_future<int>(mishap()); })),
            errc::malformed);
}

TEST(combinators, a_step_runs_on_the_loop_that_added_it) {
  worker home;
  promise<int> source;
  const auto add_step = [&] {
    return source.get_future().then([](int /*any*/) { return executor::current(); });
  };
  const future<executor*> ran_on = value_of(home.submit(add_step));
  source.set_value(1);
  EXPECT_EQ(value_of(ran_on), &home.next());
}

TEST(combinators, when_all_keeps_the_order_of_its_sources) {
  promise<int> first;
  const auto list = when_all(std::vector{first.get_future(), ready(2)});
  const auto mixed = when_all(first.get_future(), completed_future<std::string>("two"));
  EXPECT_FALSE(list.is_done() || mixed.is_done());
  first.set_value(1);
  EXPECT_EQ(value_of(list), (std::vector{1, 2}));
  EXPECT_EQ(value_of(mixed), std::tuple(1, std::string("two")));
  EXPECT_TRUE(outcome_of(when_all(std::vector<future<void>>())));
}

TEST(combinators, when_all_fails_at_once_and_cancels_only_operations) {
  const promise<int> own = operation();
  const promise<int> shared;
  const auto all = when_all(std::vector{own.get_future(), failed_future<int>(mishap()), shared.get_future()});
  EXPECT_EQ(error_of(all), errc::malformed);
  EXPECT_EQ(error_of(own.get_future()), std::errc::operation_canceled);
  EXPECT_FALSE(shared.is_done());
}

TEST(combinators, when_any_gives_the_first_success_and_cancels_the_losers) {
  const promise<int> loser = operation();
  EXPECT_EQ(value_of(when_any(std::vector{failed_future<int>(mishap()), loser.get_future(), ready(7)})), 2U);
  EXPECT_EQ(error_of(loser.get_future()), std::errc::operation_canceled);
}

TEST(combinators, when_any_fails_with_the_last_error) {
  promise<int> last;
  const auto any = when_any(std::vector{last.get_future(), failed_future<int>(mishap())});
  last.set_error(error(errc::closed, "last"));
  EXPECT_EQ(error_of(any), errc::closed);
  EXPECT_EQ(error_of(when_any(std::vector<future<int>>())), std::errc::invalid_argument);
}

TEST(combinators, a_timeout_is_never_early_and_skips_a_task_that_has_not_started) {
  worker clock;
  worker busy;
  bool has_run = false;
  held_loop held(busy.next());
  const future<void> queued = busy.submit([&] { has_run = true; });
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(error_of(with_timeout(queued, 5ms, clock)), std::errc::timed_out);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);
  EXPECT_EQ(error_of(queued), std::errc::operation_canceled);
  held.release();
  catch_up(busy.next());
  EXPECT_FALSE(has_run);
}

TEST(combinators, a_timeout_passes_an_outcome_on_and_ends_with_its_clock) {
  worker clock;
  const promise<int> never;
  EXPECT_EQ(value_of(with_timeout(ready(1), never_due, clock)), 1);
  EXPECT_EQ(error_of(with_timeout(failed_future<int>(mishap()), never_due, clock)), errc::malformed);
  const future<int> waiting = with_timeout(never.get_future(), never_due, clock);
  clock.shutdown();
  EXPECT_EQ(error_of(waiting), errc::stopped);
}

TEST(combinators, waits_that_timed_out_leave_nothing_on_a_lasting_future) {
  worker clock;
  const promise<int> lasting;
  const auto marker = std::make_shared<int>();
  for (int round = 0; round < 50; ++round) {
    const future<int> step = lasting.get_future().then([marker](int value) { return value; });
    ASSERT_EQ(error_of(with_timeout(step, {}, clock)), std::errc::timed_out);
  }
  EXPECT_TRUE(eventually([&] { return marker.use_count() == 1; }));
  EXPECT_FALSE(lasting.is_done());
}

TEST(combinators, a_cancel_reaches_the_future_that_a_step_returned) {
  const promise<int> inner = operation();
  EXPECT_TRUE(ready(1).then([&](int /*one*/) { return inner.get_future(); }).then(plus_one).cancel());
  EXPECT_EQ(error_of(inner.get_future()), std::errc::operation_canceled);
}

TEST(combinators, a_subscription_dropped_on_its_loop_stops_a_call_that_is_due) {
  worker home;
  std::string heard;
  value_of(home.submit([&] {
    const subscription dropped = ready(1).subscribe([&](const result<int>& /*one*/) { heard += "dropped"; });
    ready(1).on_complete([&](const result<int>& /*one*/) { heard += "kept"; });
  }));
  catch_up(home.next());
  EXPECT_EQ(heard, "kept");
}

TEST(combinators, values_that_cannot_be_copied_move_through) {
  using box = std::unique_ptr<int>;
  worker clock;
  const auto boxed = [](int value) {
    return ready(value).then([](int in) { return std::make_unique<int>(in); });
  };
  const future<box> passed = boxed(1).or_else([](const error& /*failure*/) { return box(); });
  const auto all = when_all(std::vector{with_timeout(passed, never_due, clock), boxed(2)});
  const auto [list, single] = when_all(all, boxed(3)).get();
  EXPECT_EQ(std::tuple(*list.at(0), *list.at(1), *single), std::tuple(1, 2, 3));
}

constexpr int deeper_than_a_stack = 20'000;

future<int> long_chain_from(future<int> link) {
  for (int step = 0; step < deeper_than_a_stack; ++step) link = link.then(plus_one);
  return link;
}

TEST(combinators, a_long_chain_completes_without_growing_the_stack) {
  promise<int> first;
  const future<int> last = long_chain_from(first.get_future());
  first.set_value(0);
  EXPECT_EQ(value_of(last), deeper_than_a_stack);
}

TEST(combinators, a_long_chain_is_cancelled_without_growing_the_stack) {
  const promise<int> first = operation();
  EXPECT_TRUE(long_chain_from(first.get_future()).cancel());
  EXPECT_TRUE(first.is_done());
}

TEST(combinators, a_step_may_wait_for_a_chain_of_its_own_at_any_depth) {
  promise<int> first;
  future<int> link = first.get_future();
  for (int step = 0; step < 100; ++step) {
    link = link.then([](int value) { return value_of(ready(value).then(plus_one)); });
  }
  first.set_value(0);
  EXPECT_EQ(value_of(link), 100);
}

TEST(combinators, a_cancel_that_races_with_completion_gives_one_outcome) {
  worker_group workers(2);
  for (int round = 0; round < 1000; ++round) {
    const future<int> one = workers.submit([] { return 1; });
    const auto all = when_all(std::vector{one.then(plus_one), workers.submit([] { return 3; })});
    if (round % 2 == 0) std::this_thread::yield();
    if (all.cancel()) {
      ASSERT_EQ(error_of(all), std::errc::operation_canceled);
    } else {
      ASSERT_EQ(value_of(all), (std::vector{2, 3}));
    }
  }
}

}  // namespace
}  // namespace sluice::test::combinators_test
