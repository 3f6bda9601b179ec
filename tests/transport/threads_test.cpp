// Writes and closes from threads other than the channel's loop.

#include <gmock/gmock.h>

#include <array>
#include <atomic>
#include <mutex>
#include <sstream>
#include <vector>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::threads_test {
namespace {

class threaded_writes : public both_pollers {};
ON_BOTH_POLLERS(threaded_writes);

constexpr std::size_t writers = 4;

std::string numbered(std::size_t writer, std::size_t sequence) {
  return std::to_string(writer) + " " + std::to_string(sequence) + "\n";
}

/// Checks that each writer's lines are whole and count up from zero, and returns how many each had.
std::array<std::size_t, writers> count_in_order(const std::string& text) {
  std::array<std::size_t, writers> counts{};
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t writer = std::stoul(line);
    if (line + "\n" != numbered(writer, counts.at(writer)++)) throw std::runtime_error("misplaced: " + line);
  }
  EXPECT_TRUE(text.empty() || text.back() == '\n');
  return counts;
}

TEST_P(threaded_writes, each_threads_writes_arrive_whole_and_in_order) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  constexpr std::size_t lines = 2000;
  {
    std::vector<std::jthread> threads;
    for (std::size_t writer = 0; writer < writers; ++writer) {
      threads.emplace_back([near = near, writer] {
        for (std::size_t i = 0; i < lines; ++i) near.write(numbered(writer, i));
      });
    }
  }
  near.close();
  EXPECT_THAT(count_in_order(far.read_to_end()), ::testing::Each(lines));
}

TEST_P(threaded_writes, the_loops_own_writes_do_not_overtake_earlier_ones_from_other_threads) {
  test_server server(on_poller({.threads = 2}), discard_input);
  auto [far, near] = server.connect();
  std::mutex turn;
  std::size_t written = 0;
  const auto write_some = [&, near = near] {
    for (int i = 0; i < 10; ++i) {
      const std::scoped_lock lock(turn);
      near.write(numbered(0, written++));
    }
  };
  for (int round = 0; round < 100; ++round) {
    const std::array on_loops{server.loops()[0].submit(write_some), server.loops()[1].submit(write_some)};
    write_some();
    for (const future<void>& each : on_loops) value_of(each);
  }
  near.close();
  EXPECT_EQ(count_in_order(far.read_to_end())[0], written);
}

TEST_P(threaded_writes, a_handlers_close_keeps_an_earlier_write_from_another_thread) {
  test_server server(on_poller(), [](pipeline& p) {
    p.add([](context& ctx, bytes /*request*/) {
      std::thread([near = ctx.channel()] { near.write("first "); }).join();
      ctx.write("second ");
      std::thread([near = ctx.channel()] { near.write("third"); }).join();
      ctx.close();
    });
  });
  peer far(server.local_address());
  far.send("?");
  EXPECT_EQ(far.read_to_end(), "first second third");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(threaded_writes, writes_on_their_way_to_the_loop_count_towards_the_water_mark) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  {
    const loop_stall stall(near.loop());
    near.write(std::string(100'000, 'x'));
    EXPECT_GE(near.queued_bytes(), 100'000U);
    EXPECT_FALSE(near.is_writable());
  }
  far.read(100'000);
  EXPECT_TRUE(outcome_of(near.writable()));
}

TEST_P(threaded_writes, a_close_that_races_with_writers_keeps_all_that_was_written_before_it) {
  const log_capture quiet(log_level::off);
  test_server server(on_poller(), discard_input);
  for (int round = 0; round < 10; ++round) {
    auto [far, near] = server.connect();
    std::array<std::atomic<std::size_t>, writers> written{};
    std::vector<std::jthread> threads;
    for (std::size_t writer = 0; writer < writers; ++writer) {
      threads.emplace_back([near = near, writer, &count = written[writer]] {
        for (; count < 2000 && near.state() != channel_state::closed; ++count) {
          near.write(numbered(writer, count));
          std::this_thread::yield();
        }
      });
    }
    ASSERT_TRUE(eventually([&] { return written.back() > 0; }));
    std::array<std::size_t, writers> before_close{};
    std::ranges::copy(written, before_close.begin());
    near.close();

    const auto arrived = count_in_order(far.read_to_end());
    for (std::size_t writer = 0; writer < writers; ++writer) EXPECT_GE(arrived[writer], before_close[writer]);
    far.close();
  }
}

TEST_P(threaded_writes, a_thread_may_go_on_writing_while_the_group_is_destroyed) {
  const log_capture quiet(log_level::off);
  channel kept;
  std::jthread writer;
  {
    test_server server(on_poller(), discard_input);
    auto [far, near] = server.connect();
    kept = near;
    writer = std::jthread([near = near](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        (void)outcome_of(near.writable());
        near.write("more");
        near.flush();
      }
    });
    ASSERT_EQ(far.read(4), "more");
  }
  EXPECT_EQ(kept.state(), channel_state::closed);
  EXPECT_TRUE(kept.closed().is_done());
}

}  // namespace
}  // namespace sluice::test::threads_test
