#include <gtest/gtest.h>

#include <atomic>
#include <sstream>
#include <thread>

#include <sluice/codec/line_codec.hpp>
#include <sluice/handler/channel_group.hpp>

#include "support/held_loop.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::channel_group_threads_test {
namespace {

class a_group_across_loops : public both_pollers {};
ON_BOTH_POLLERS(a_group_across_loops);

TEST_P(a_group_across_loops, gives_all_members_one_order_that_keeps_each_senders) {
  constexpr std::size_t count = 500;
  const channel_group room;
  test_server server(on_poller({.threads = 2}), discard_input);
  std::array pairs{server.connect(), server.connect(), server.connect()};
  for (const connected_pair& each : pairs) room.add(each.near);

  const auto send_as = [&](int sender) {
    for (std::size_t number = 0; number < count; ++number) {
      room.broadcast(std::to_string(sender) + " " + std::to_string(number) + "\n");
    }
  };
  const std::array on_loops{server.loops()[0].submit([&] { send_as(0); }),
                            server.loops()[1].submit([&] { send_as(1); })};
  send_as(2);
  for (const future<void>& each : on_loops) value_of(each);
  const future<void> closed = room.close_all();

  const std::string heard = pairs[0].far.read_to_end();
  EXPECT_TRUE(pairs[1].far.read_to_end() == heard && pairs[2].far.read_to_end() == heard);
  std::array<std::size_t, 3> next{};
  std::istringstream words(heard);
  for (std::size_t sender = 0, number = 0; words >> sender >> number;) ASSERT_EQ(number, next.at(sender)++);
  EXPECT_EQ(next, (std::array{count, count, count}));
  for (connected_pair& each : pairs) each.far.close();
  value_of(closed);
}

TEST_P(a_group_across_loops, shares_large_messages_while_members_come_and_go) {
  const channel_group room;
  test_server server(on_poller({.threads = 2}), discard_input);
  std::array pairs{server.connect(), server.connect()};
  for (const connected_pair& each : pairs) room.add(each.near);
  const std::jthread visitors([&] {
    for (int count = 0; count < 30; ++count) room.add(server.connect().near);
  });
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const std::string data = patterned_bytes(10'000, seed);
    server.loops().execute([&room, data] { room.broadcast(data); });
    for (connected_pair& each : pairs) ASSERT_TRUE(each.far.read(data.size()) == data);
  }
}

TEST_P(a_group_across_loops, costs_a_loop_one_task_for_many_broadcasts_and_members) {
  const channel_group room;
  test_server server(on_poller({.max_queued_tasks = 8}), discard_input);
  std::array pairs{server.connect(), server.connect()};
  catch_up(server.loops()[0]);
  held_loop busy(server.loops()[0]);
  for (const connected_pair& each : pairs) room.add(each.near);
  for (int count = 0; count < 100; ++count) room.broadcast("x");
  int room_for_tasks = 0;
  while (server.loops().try_execute([] {})) ++room_for_tasks;
  EXPECT_GE(room_for_tasks, 6);
  busy.release();
  for (connected_pair& each : pairs) EXPECT_EQ(each.far.read(100), std::string(100, 'x'));
}

TEST_P(a_group_across_loops, loses_nothing_to_a_loop_whose_task_queue_is_full) {
  for (const auto policy : {rejection_policy::refuse, rejection_policy::run_in_caller}) {
    const channel_group room;
    test_server server(on_poller({.max_queued_tasks = 4, .when_full = policy}), discard_input);
    connected_pair pair = server.connect();
    held_loop busy(server.loops()[0]);
    for (int count = 0; count < 8; ++count) (void)server.loops().try_execute([] {});
    room.add(pair.near);
    room.broadcast("hello");
    const future<void> delivered = room.delivered();
    EXPECT_FALSE(delivered.is_done());
    busy.release();
    value_of(delivered);
    pair.near.close();
    EXPECT_EQ(pair.far.read_to_end(), "hello");
  }
}

TEST_P(a_group_across_loops, refuses_a_broadcast_at_its_backlog_limit_and_recovers) {
  const channel_group room({.high_water_mark = 5000, .max_backlog = 10'000});
  test_server server(on_poller(), discard_input);
  connected_pair pair = server.connect();
  room.add(pair.near);
  value_of(room.delivered());

  held_loop busy(server.loops()[0]);
  room.broadcast(std::string(4000, 'a'));
  EXPECT_FALSE(room.is_behind());
  room.broadcast(std::string(20'000, 'b'));
  EXPECT_TRUE(room.is_behind());
  EXPECT_EQ(code_thrown_by([&] { room.broadcast("refused"); }), errc::queue_full);
  busy.release();
  value_of(room.delivered());
  EXPECT_FALSE(room.is_behind());
  room.broadcast("c");
  EXPECT_TRUE(pair.far.read(24'001) == std::string(4000, 'a') + std::string(20'000, 'b') + "c");
}

TEST_P(a_group_across_loops, pauses_a_sender_while_another_loop_is_behind) {
  const channel_group room({.high_water_mark = 2000});
  std::atomic<int> taken = 0;
  test_server server(on_poller({.threads = 2}), [&](pipeline& p) {
    p.add(line_codec()).add([&](context& ctx, bytes line) {
      ++taken;
      room.broadcast_from(ctx.channel(), std::move(line));
    });
  });
  connected_pair sender = server.connect();
  connected_pair listener = server.connect();
  ASSERT_NE(&sender.near.loop(), &listener.near.loop());
  room.add(listener.near);

  std::string text;
  for (int count = 0; count < 500; ++count) text += std::string(99, 'x') + "\n";
  held_loop busy(listener.near.loop());
  sender.far.send(text);
  ASSERT_TRUE(eventually([&] { return room.is_behind(); }));
  run_some_turns(sender.near.loop());
  EXPECT_LE(taken, 22);
  busy.release();
  EXPECT_TRUE(listener.far.read(text.size()) == text);
}

TEST_P(a_group_across_loops, is_empty_and_usable_after_its_loops_have_ended) {
  const channel_group room;
  {
    test_server server(on_poller({.threads = 2}), discard_input);
    const std::array pairs{server.connect(), server.connect()};
    for (const connected_pair& each : pairs) room.add(each.near);
  }
  EXPECT_EQ(room.size(), 0);
  room.broadcast("to nobody");
  EXPECT_TRUE(room.delivered().is_done());
}

}  // namespace
}  // namespace sluice::test::channel_group_threads_test
