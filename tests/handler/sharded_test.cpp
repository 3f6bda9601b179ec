#include <sluice/handler/sharded.hpp>

#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::sharded_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using numbers = std::vector<int>;

auto adding(int number) {
  return [number](numbers& seen) { seen.push_back(number); };
}

numbers content_of(const sharded<numbers>& shards, std::size_t index) {
  const auto answer = std::make_shared<promise<numbers>>();
  const future<numbers> answered = answer->get_future();
  shards.tell(index, {}, 0, [answer](numbers& seen) { answer->set_value(seen); });
  return answered.get();
}

void check_one_order(loop_group& loops) {
  constexpr int each_sends = 50;
  const sharded<numbers> shards(loops);
  std::vector<future<void>> senders;
  for (int turn = 0; turn < each_sends; ++turn) {
    for (int sender = 0; sender < 3; ++sender) {
      senders.push_back(loops[static_cast<std::size_t>(sender)].submit(
          [&, number = (sender * 1000) + turn] { shards.tell_all({}, 0, adding(number)); }));
    }
  }
  for (const future<void>& each : senders) each.get();
  const numbers first = content_of(shards, 0);
  EXPECT_EQ(first.size(), 3U * each_sends);
  EXPECT_EQ(content_of(shards, 1), first);
  EXPECT_EQ(content_of(shards, 2), first);
  for (int sender = 0; sender < 3; ++sender) {
    numbers own = first;
    std::erase_if(own, [&](int number) { return number / 1000 != sender; });
    EXPECT_TRUE(std::ranges::is_sorted(own));
  }
}

TEST(sharded, shows_every_shard_one_order) {
  testing::simulate({.seeds = 20}, [](testing::simulation& /*sim*/) {
    loop_group loops(3);
    check_one_order(loops);
  });
  loop_group loops(3);
  check_one_order(loops);
}

TEST(sharded, runs_a_task_at_once_on_its_own_loop_but_never_inside_another) {
  loop_group loops(1);
  const sharded<numbers> shards(loops);
  const bool ran_at_once = value_of(loops[0].submit([&] {
    bool has_run = false;
    shards.tell(0, {}, 0, [&](numbers& seen) {
      shards.tell(0, {}, 0, adding(2));
      seen.push_back(1);
      has_run = true;
    });
    shards.tell(0, {}, 0, adding(3));
    return has_run;
  }));
  EXPECT_TRUE(ran_at_once);
  EXPECT_THAT(content_of(shards, 0), ElementsAre(1, 2, 3));
}

TEST(sharded, logs_a_task_that_throws_and_goes_on) {
  const log_capture logged(log_level::error);
  loop_group loops(1);
  const sharded<numbers> shards(loops);
  shards.tell(0, {}, 0, [](numbers& /*seen*/) { throw std::runtime_error("broken"); });
  shards.tell(0, {}, 0, adding(1));
  EXPECT_THAT(content_of(shards, 0), ElementsAre(1));
  EXPECT_THAT(logged.lines(), ElementsAre(HasSubstr("broken")));
  EXPECT_EQ(thrown_by([&] { shards.tell(1, {}, 0, adding(1)); }), std::errc::invalid_argument);
}

TEST(sharded, loses_nothing_to_a_bound_on_the_loops_tasks) {
  loop_group loops({.threads = 1, .max_queued_tasks = 1});
  const sharded<numbers> shards(loops);
  {
    const loop_stall stall(loops[0]);
    while (loops[0].try_execute([] {})) continue;
    shards.tell(0, {}, 0, adding(1));
  }
  EXPECT_THAT(content_of(shards, 0), ElementsAre(1));
}

TEST(sharded, drops_a_task_for_a_loop_that_has_ended) {
  loop_group loops(1);
  const sharded<numbers> shards(loops);
  value_of(loops.shutdown());
  const auto held = std::make_shared<int>();
  shards.tell_all({}, 0, [held](numbers& /*seen*/) { ADD_FAILURE(); });
  EXPECT_EQ(held.use_count(), 1);
}

TEST(sharded, pauses_a_sender_while_a_shard_is_behind_and_its_fin_waits_for_the_replies) {
  loop_group others(1);
  const sharded<numbers> shards(others, {.high_water_mark = 2500});
  std::atomic<int> told = 0;
  test_server server({.threads = 1}, [&](pipeline& p) {
    p.add(line_codec()).add([&](context& ctx, bytes line) {
      shards.tell(0, ctx.channel(), 1000,
                  [asker = ctx.channel(), text = line.to_string()](numbers& /*seen*/) { asker.write(text); });
      ++told;
    });
  });
  connected_pair ends = server.connect();
  {
    const loop_stall stall(others[0]);
    ends.far.send("a\nb\nc\nd\ne\n");
    ends.far.send_fin();
    ASSERT_TRUE(eventually([&] { return told >= 3; }));
    run_some_turns(server.loops()[0]);
    EXPECT_EQ(told, 3);
  }
  EXPECT_EQ(ends.far.read_to_end(), "a\nb\nc\nd\ne\n");
}

TEST(sharded, keeps_a_sender_paused_until_every_shard_that_is_behind_has_caught_up) {
  std::atomic<int> told = 0;
  std::atomic<int> served = 0;
  loop_group others(3);
  const sharded<numbers> shards(others, {.high_water_mark = 500});
  test_server server({.threads = 1}, [&](pipeline& p) {
    p.add(line_codec()).add([&](context& ctx, bytes /*line*/) {
      shards.tell_all(ctx.channel(), 1000, [&served](numbers& /*seen*/) { ++served; });
      ++told;
    });
  });
  connected_pair ends = server.connect();
  {
    const loop_stall stall(others[1]);
    {
      const loop_stall first(others[0]);
      const loop_stall last(others[2]);
      ends.far.send("a\nb\nc\n");
      ASSERT_TRUE(eventually([&] { return told >= 1; }));
    }
    for (event_loop* each : {&others[0], &others[2], &server.loops()[0]}) run_some_turns(*each);
    EXPECT_EQ(told, 1);
  }
  EXPECT_TRUE(eventually([&] { return served == 9; }));
}

TEST(sharded, all_answer_behind_the_earlier_calls_or_give_the_exception) {
  loop_group loops(3);
  const sharded<numbers> shards(loops);
  shards.tell(2, {}, 0, adding(7));
  shards.tell_all({}, 0, adding(8));
  EXPECT_THAT(shards.ask_all([](numbers& seen) { return std::exchange(seen, {}); }).get(),
              ElementsAre(numbers{8}, numbers{8}, numbers{7, 8}));
  EXPECT_EQ(error_of(shards.ask_all([](const numbers& seen) { return seen.at(0); })), errc::exception);
}

}  // namespace
}  // namespace sluice::test::sharded_test
