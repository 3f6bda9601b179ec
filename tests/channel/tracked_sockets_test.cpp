#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "support/test_server.hpp"

namespace sluice::test::tracked_sockets_test {
namespace {

using tracked_sockets = both_pollers;
ON_BOTH_POLLERS(tracked_sockets);

TEST_P(tracked_sockets, progress_rises_to_the_total_and_a_stalled_loop_rests) {
  std::vector<std::size_t> progress;
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::string data = patterned_bytes(more_than_a_socket_holds);
  near.write("head");
  const tracked_write large = near.write_tracked(data, [&](write_progress now) {
    EXPECT_EQ(now.total, data.size());
    progress.push_back(now.sent);
  });
  const tracked_write cancelled = near.write_tracked("never");
  const tracked_write last = near.write_tracked("tail");
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_FALSE(large.done().is_done() || large.cancel());
  EXPECT_TRUE(cancelled.cancel());

  EXPECT_TRUE(far.read(data.size() + 8) == "head" + data + "tail");
  value_of(last.done());
  ASSERT_TRUE(large.done().is_done());
  ASSERT_GT(progress.size(), 1U);
  EXPECT_EQ(std::ranges::adjacent_find(progress, std::greater_equal()), progress.end());
  EXPECT_EQ(progress.back(), data.size());
}

TEST_P(tracked_sockets, a_held_loop_rests) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  write_hold hold = near.hold_writes();
  near.write("1");
  const tracked_write write = near.write_tracked("2");
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_FALSE(write.done().is_done());
  hold.release();
  EXPECT_EQ(far.read(2), "12");
}

TEST_P(tracked_sockets, a_reset_fails_one_that_is_partly_sent) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const tracked_write write = near.write_tracked(patterned_bytes(more_than_a_socket_holds));
  far.read(1);
  far.reset();
  EXPECT_EQ(error_of(write.done()).code(), error_of(near.closed()).code());
}

TEST_P(tracked_sockets, a_cancel_that_races_with_the_loop_tells_the_truth) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  std::string expected;
  for (int round = 0; round < 2000; ++round) {
    const std::string text = std::to_string(round) + ",";
    const tracked_write write = near.write_tracked(text);
    for (int pause = 0; pause < round % 4; ++pause) std::this_thread::yield();
    const bool was_cancelled = write.cancel();
    if (!was_cancelled) expected += text;
    ASSERT_NE(outcome_of(write.done()).has_value(), was_cancelled);
  }
  near.close();
  EXPECT_EQ(far.read_to_end(), expected);
}

TEST_P(tracked_sockets, those_that_race_with_a_close_succeed_exactly_if_they_are_sent) {
  test_server server(on_poller(), discard_input);
  for (int round = 0; round < 50; ++round) {
    connected_pair ends = server.connect();
    std::vector<tracked_write> writes;
    {
      const std::jthread closer([&] { ends.near.close(); });
      for (int count = 0; count < 50; ++count) writes.push_back(ends.near.write_tracked("x"));
    }
    const auto sent = std::ranges::count_if(
        writes, [](const tracked_write& write) { return outcome_of(write.done()).has_value(); });
    ASSERT_EQ(std::ssize(ends.far.read_to_end()), sent);
  }
}

}  // namespace
}  // namespace sluice::test::tracked_sockets_test
