#include <gmock/gmock.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

#include <sluice/loop/loop_group.hpp>
#include <sluice/loop/loop_local.hpp>

#include "base/process_limits.hpp"
#include "base/thread_name.hpp"
#include "loop/loop_core.hpp"
#include "support/both_pollers.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::group_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;

std::size_t current_index() { return executor::current()->index(); }

using groups = both_pollers;
ON_BOTH_POLLERS(groups);

TEST_P(groups, list_their_loops) {
  loop_group loops(on_poller({.threads = 3}));
  std::vector<std::size_t> indexes;
  for (const event_loop& loop : loops) {
    EXPECT_EQ(loop.parent(), &loops);
    EXPECT_EQ(loop.poller(), GetParam());
    indexes.push_back(loop.index());
  }
  EXPECT_THAT(indexes, ElementsAre(0, 1, 2));
  EXPECT_EQ(thrown_by([&] { loops[3]; }), std::errc::invalid_argument);
}

TEST_P(groups, deal_tasks_and_timers_round_robin) {
  promise<std::size_t> timer_ran_on;
  loop_group loops(on_poller({.threads = 3}));
  for (const std::size_t expected : {0U, 1U, 2U, 0U}) EXPECT_EQ(loops.submit(&current_index).get(), expected);
  loops.schedule(0s, [&] { timer_ran_on.set_from(current_index); });
  EXPECT_EQ(timer_ran_on.get_future().get(), 1U);
  EXPECT_EQ(&loops.next(), &loops[2]);
}

TEST_P(groups, follow_a_chooser_and_check_its_answer) {
  std::size_t from_the_end = 1;
  loop_group loops(
      on_poller({.threads = 3, .chooser = [&](std::size_t size) { return size - from_the_end; }}));
  EXPECT_EQ(loops.submit(&current_index).get(), 2U);
  EXPECT_EQ(loops.next().index(), 2U);
  from_the_end = 0;
  EXPECT_EQ(thrown_by([&] { loops.next(); }), std::errc::invalid_argument);
}

TEST_P(groups, name_threads_after_group_and_index) {
  loop_group web(on_poller({.threads = 2, .name = "web"}));
  EXPECT_EQ(web[1].name(), "web-1");
  EXPECT_EQ(web[1].submit(&detail::thread_name).get(), "web-1");

  loop_group wordy(on_poller({.name = "a-name-too-long-for-a-thread"}));
  EXPECT_EQ(wordy.submit(&detail::thread_name).get(), "a-name-too-lo-0");
}

TEST_P(groups, without_a_name_get_different_ones) {
  const loop_group first(on_poller());
  const loop_group second(on_poller());
  EXPECT_THAT(first[0].name(), MatchesRegex("sluice[0-9]+-0"));
  EXPECT_NE(first[0].name(), second[0].name());
}

TEST_P(groups, start_a_thread_on_first_use_and_run_the_hook_there_first) {
  std::vector<std::string> events;
  const auto hook = [&](executor& loop) { events.push_back(loop.in_loop() ? loop.name() : "elsewhere"); };
  {
    loop_group loops(on_poller({.threads = 3, .name = "web", .on_thread_start = hook}));
    for (int i = 0; i < 2; ++i) loops[1].execute([&] { events.emplace_back("task"); });
  }
  EXPECT_THAT(events, ElementsAre("web-1", "task", "task"));
}

TEST_P(groups, log_a_hook_that_throws_and_go_on) {
  const log_capture captured(log_level::error);
  loop_group loops(on_poller({.on_thread_start = [](executor&) { throw std::runtime_error("no luck"); }}));
  catch_up(loops[0]);
  EXPECT_THAT(captured.lines(), ElementsAre(HasSubstr("on_thread_start threw: no luck")));
}

TEST_P(groups, give_each_loop_its_own_local_value_until_it_ends) {
  const auto alive = std::make_shared<int>();
  const loop_local<std::pair<int, std::shared_ptr<int>>> local([&] { return std::pair(10, alive); });
  const auto count = [&] { return ++local->first; };
  loop_group loops(on_poller({.threads = 2}));
  for (const int expected : {11, 11, 12, 12}) EXPECT_EQ(loops.submit(count).get(), expected);
  EXPECT_EQ(alive.use_count(), 3);
  loops.shutdown().get();
  EXPECT_EQ(alive.use_count(), 1);
}

std::string complaint_about(const loop_options& options) {
  return thrown_by([&] { const loop_group loops(options); }).message();
}

TEST(group_options, that_are_invalid_are_named_in_the_error) {
  EXPECT_THAT(complaint_about({.threads = static_cast<std::size_t>(-1)}), HasSubstr("threads"));
  EXPECT_THAT(complaint_about({.io_ratio = 0}), HasSubstr("io_ratio"));
  EXPECT_THAT(complaint_about({.io_ratio = 101}), HasSubstr("io_ratio"));
  EXPECT_THAT(complaint_about({.io_uring = {.receive_buffers = 3}}), HasSubstr("receive_buffers"));
  EXPECT_THAT(complaint_about({.io_uring = {.receive_buffer_size = 0}}), HasSubstr("receive_buffer_size"));
  EXPECT_THAT(complaint_about({.io_uring = {.completion_entries = 1}}), HasSubstr("completion entries"));
}

TEST(group_options, give_each_loop_its_share_of_a_quarter_of_the_memory_limit_for_writes) {
  const loop_group loops(3);
  for (event_loop& loop : loops) {
    EXPECT_EQ(detail::loop_core::of(loop).options().write_budget, detail::memory_limit() / 12);
  }
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs while these change the environment.
class group_size : public ::testing::Test {
 protected:
  static void set_variable(const char* value) { setenv("SLUICE_THREADS", value, 1); }
  void SetUp() override { unsetenv("SLUICE_THREADS"); }
  void TearDown() override { unsetenv("SLUICE_THREADS"); }
};
// NOLINTEND(concurrency-mt-unsafe)

TEST_F(group_size, is_the_number_of_usable_cores_by_default) {
  EXPECT_EQ(loop_group().size(), detail::usable_cores());
  set_variable("");
  EXPECT_EQ(loop_group().size(), detail::usable_cores());
}

TEST_F(group_size, comes_from_the_environment_unless_the_program_gives_one) {
  set_variable(" 5 ");
  EXPECT_EQ(loop_group().size(), 5U);
  EXPECT_EQ(loop_group(3).size(), 3U);
}

TEST_F(group_size, that_makes_no_sense_is_an_error_that_names_the_variable) {
  for (const char* value : {"0", "-1", "many", "2.5", "99999"}) {
    set_variable(value);
    EXPECT_THAT(complaint_about({}), HasSubstr("SLUICE_THREADS")) << value;
  }
}

}  // namespace
}  // namespace sluice::test::group_test
