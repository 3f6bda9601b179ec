#include <sluice/loop/future.hpp>

#include <gmock/gmock.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/both_pollers.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::future_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(futures, keep_their_first_outcome) {
  promise<std::string> source;
  const auto text = source.get_future();
  EXPECT_FALSE(text.is_done());
  EXPECT_TRUE(source.set_value("first"));
  EXPECT_FALSE(source.set_value("second"));
  EXPECT_FALSE(source.set_error(error(errc::closed, "")));
  EXPECT_FALSE(text.cancel());
  EXPECT_EQ(text.get(), "first");
  EXPECT_EQ(text.get(), "first");
}

TEST(futures, give_an_error_as_a_value_or_throw_it) {
  const auto failed = failed_future<int>(error(errc::closed, "write"));
  EXPECT_EQ(failed.wait().error(), errc::closed);
  EXPECT_EQ(thrown_by([&] { failed.get(); }), errc::closed);
}

TEST(futures, hand_over_a_value_that_cannot_be_copied) {
  EXPECT_EQ(*completed_future<std::unique_ptr<int>>(std::make_unique<int>(7)).get(), 7);
}

TEST(futures, keep_the_alignment_of_their_value) {
  struct alignas(256) wide {};
  std::vector<future<wide>> all;
  while (all.size() < 8) all.push_back(completed_future<wide>({}));
  for (const auto& each : all) EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&*each.wait()) % alignof(wide), 0U);
}

TEST(futures, fail_when_their_promise_is_dropped_or_replaced) {
  const auto abandoned = promise<int>().get_future();
  EXPECT_EQ(thrown_by([&] { abandoned.get(); }), errc::broken_promise);
  promise<int> source;
  const auto orphan = source.get_future();
  source = promise<int>();
  EXPECT_EQ(thrown_by([&] { orphan.get(); }), errc::broken_promise);
}

TEST(futures, show_their_promise_that_they_were_cancelled) {
  promise<int> source;
  EXPECT_TRUE(source.get_future().cancel());
  EXPECT_TRUE(source.is_done());
  EXPECT_EQ(thrown_by([&] { source.get_future().get(); }), std::errc::operation_canceled);
}

TEST(futures, time_out_no_sooner_than_asked) {
  const promise<> source;
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(source.get_future().wait_for(5ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 5ms);
}

TEST(futures, call_listeners_in_order_even_if_one_throws) {
  const log_capture captured;
  promise<int> source;
  const auto number = source.get_future();
  std::vector<int> seen;
  number.on_complete([&](const result<int>& outcome) { seen.push_back(*outcome); });
  number.on_complete([](const result<int>&) { throw std::runtime_error("no luck"); });
  number.on_complete([&](const result<int>& outcome) { seen.push_back(*outcome + 1); });
  EXPECT_TRUE(seen.empty());
  source.set_value(1);
  number.on_complete([&](const result<int>& outcome) { seen.push_back(*outcome + 2); });
  EXPECT_THAT(seen, ElementsAre(1, 2, 3));
  EXPECT_THAT(captured.lines(), ElementsAre(HasSubstr("listener threw: no luck")));
}

TEST(futures, complete_exactly_once_when_threads_race) {
  std::vector<promise<int>> sources(5000);
  std::atomic<std::size_t> wins = 0;
  std::atomic<std::size_t> heard = 0;
  const auto race = [&](bool cancels) {
    for (promise<int>& source : sources) {
      source.get_future().on_complete([&](const result<int>&) { ++heard; });
      if (cancels ? source.get_future().cancel() : source.set_value(1)) ++wins;
    }
  };
  {
    const std::jthread completer(race, false);
    const std::jthread canceller(race, true);
  }
  EXPECT_EQ(wins, sources.size());
  EXPECT_EQ(heard, 2 * sources.size());
}

using futures_on_loops = both_pollers;
ON_BOTH_POLLERS(futures_on_loops);

TEST_P(futures_on_loops, get_what_a_submitted_function_returns_or_throws) {
  loop_group loops(on_poller());
  EXPECT_EQ(loops.submit([] { return 7; }).get(), 7);
  const error failure = thrown_by([&] { loops.submit([] { throw std::runtime_error("no luck"); }).get(); });
  EXPECT_EQ(failure, errc::exception);
  EXPECT_EQ(failure.message(), "no luck");
}

TEST_P(futures_on_loops, skip_a_call_that_was_cancelled_before_its_start) {
  bool called = false;
  loop_group loops(on_poller());
  held_loop held(loops[0]);
  EXPECT_TRUE(loops.submit([&] { called = true; }).cancel());
  held.release();
  catch_up(loops[0]);
  EXPECT_FALSE(called);
}

TEST_P(futures_on_loops, refuse_to_block_the_loop_that_must_complete_them) {
  loop_group loops(on_poller());
  const auto waits_for_a_task = loops.submit([&] { loops.submit([] {}).get(); });
  const auto waits_for_a_promise = loops.submit([] { promise<>().get_future().wait_for(1h); });
  EXPECT_EQ(thrown_by([&] { waits_for_a_task.get(); }), errc::would_deadlock);
  EXPECT_EQ(thrown_by([&] { waits_for_a_promise.get(); }), errc::would_deadlock);
}

TEST_P(futures_on_loops, refuse_to_block_a_loop_until_its_own_group_has_ended) {
  loop_group loops(on_poller({.threads = 2}));
  const auto waits_for_the_end = loops[1].submit([&] { loops.terminated().wait_for(1s); });
  EXPECT_EQ(thrown_by([&] { waits_for_the_end.get(); }), errc::would_deadlock);
}

TEST_P(futures_on_loops, let_one_loop_wait_for_another) {
  loop_group loops(on_poller({.threads = 2}));
  EXPECT_EQ(loops[0].submit([&] { return loops[1].submit([] { return 7; }).get(); }).get(), 7);
}

TEST_P(futures_on_loops, call_a_listener_on_the_loop_that_added_it_or_in_place_if_that_has_stopped) {
  promise<> early;
  promise<> late;
  std::vector<executor*> callers;
  const auto note_caller = [&](const result<void>&) { callers.push_back(executor::current()); };
  loop_group loops(on_poller());
  loops.execute([&] {
    early.get_future().on_complete(note_caller);
    late.get_future().on_complete(note_caller);
  });
  catch_up(loops[0]);
  early.set_value();
  loops.shutdown().get();
  late.set_value();
  EXPECT_THAT(callers, ElementsAre(&loops[0], nullptr));
}

}  // namespace
}  // namespace sluice::test::future_test
