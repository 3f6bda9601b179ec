// Bytes arrive whole and in order, whatever the load.

#include <sys/socket.h>

#include <atomic>
#include <future>
#include <vector>

#include <sluice/codec/line_codec.hpp>

#include "support/test_server.hpp"

namespace sluice::test::streaming_test {
namespace {

class streaming : public both_pollers {};
ON_BOTH_POLLERS(streaming);

/// Echoes a different stream on each of several connections at once, and checks every byte.
void expect_exact_echoes(test_server& server, std::size_t connections, std::size_t size) {
  std::vector<std::future<bool>> runs;
  for (std::size_t seed = 0; seed < connections; ++seed) {
    runs.push_back(std::async(std::launch::async, [far = server.connect().far, seed, size]() mutable {
      const std::string sent = patterned_bytes(size, seed);
      auto sending = std::async(std::launch::async, [&] {
        far.send(sent);
        far.send_fin();
      });
      const bool intact = far.read_to_end() == sent;
      sending.get();
      return intact && far.saw_fin();
    }));
  }
  for (auto& run : runs) EXPECT_TRUE(run.get());
}

TEST_P(streaming, a_bulk_echo_returns_every_byte) {
  test_server server(on_poller({.threads = 2}), echo_bytes);
  expect_exact_echoes(server, 4, 2 * more_than_a_socket_holds);
}

// On io_uring, each run of small messages goes back to the ring, and each large one leaves it.
TEST_P(streaming, bulk_and_small_messages_in_turn_keep_their_order) {
  test_server server(on_poller(), echo_bytes);
  peer far = server.connect().far;
  for (std::size_t round = 0; round < 24; ++round) {
    const std::string bulk = patterned_bytes(30'000 + (4'000 * round), round);
    ASSERT_TRUE(far.exchange(bulk) == bulk) << "in round " << round;
    for (std::size_t small = 0; small < round % 6; ++small) ASSERT_EQ(far.exchange("small"), "small");
  }
  far.send(patterned_bytes(100'000));
  far.send_fin();
  EXPECT_TRUE(far.read_to_end() == patterned_bytes(100'000));
}

TEST_P(streaming, a_channel_stops_sending_for_the_turn_once_256_kib_have_gone) {
  test_server server(on_poller(), echo_bytes);
  connected_pair both = server.connect();
  constexpr std::size_t total = 4 << 20;
  std::vector<std::uint64_t> progress{0};
  const auto write = [&] {
    return both.near.write_tracked(std::string(total, 'x'),
                                   [&](write_progress so_far) { progress.push_back(so_far.sent); });
  };
  const future<void> done = both.near.loop().submit(write).get().done();
  EXPECT_EQ(both.far.read(total).size(), total);
  done.get();
  for (std::size_t turn = 1; turn < progress.size(); ++turn)
    EXPECT_LT(progress[turn] - progress[turn - 1], 512U << 10);
  EXPECT_EQ(progress.back(), total);
}

TEST_P(streaming, the_smallest_water_marks_and_one_send_a_turn_lose_no_byte) {
  test_server server(on_poller(), echo_bytes,
                     {.high_water_mark = 1, .low_water_mark = 0, .send_attempts = 1});
  expect_exact_echoes(server, 2, more_than_a_socket_holds);
}

TEST_P(streaming, a_tiny_buffer_ring_loses_no_byte) {
  test_server server(on_poller({.io_uring = {.receive_buffers = 1, .receive_buffer_size = 500}}), echo_bytes);
  expect_exact_echoes(server, 8, 200'000);
}

TEST_P(streaming, an_overflowing_completion_queue_loses_no_byte) {
  const io_uring_options cramped{
      .receive_buffer_size = 1024, .submission_entries = 2, .completion_entries = 2};
  test_server server(on_poller({.io_uring = cramped}), echo_bytes);
  expect_exact_echoes(server, 8, 200'000);
}

TEST_P(streaming, a_burst_of_connections_far_larger_than_the_rings_is_served_whole) {
  const io_uring_options cramped{.receive_buffers = 2, .submission_entries = 2, .completion_entries = 2};
  test_server server(on_poller({.io_uring = cramped}), echo_bytes);
  std::vector<peer> peers;
  {
    const loop_stall stall(server.loops()[0]);
    for (int i = 0; i < 100; ++i) {
      peers.emplace_back(server.local_address()).send(std::to_string(i));
      peers.back().send_fin();
    }
  }
  for (std::size_t i = 0; i < peers.size(); ++i) EXPECT_EQ(peers[i].read_to_end(), std::to_string(i));
}

TEST_P(streaming, small_and_large_writes_keep_their_order_in_gathered_sends) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(3 * more_than_a_socket_holds);
  value_of(near.loop().submit([&, near = near] {
    std::string_view rest = sent;
    for (std::size_t i = 0; !rest.empty(); ++i) {
      const std::string_view piece = rest.substr(0, i % 2 == 0 ? 5000 : i % 100);
      near.write(piece);
      rest.remove_prefix(piece.size());
    }
  }));
  EXPECT_TRUE(far.read(sent.size()) == sent);
}

TEST_P(streaming, bytes_behind_urgent_data_are_delivered) {
  test_server server(on_poller(), echo_bytes);
  auto [far, near] = server.connect();
  {
    const loop_stall stall(near.loop());
    far.send("before ");
    ASSERT_EQ(::send(far.number(), "!", 1, MSG_OOB), 1);
    far.send("after");
    far.await_acknowledgement();
  }
  EXPECT_EQ(far.read(12), "before after");
}

TEST_P(streaming, one_fast_peer_starves_no_other_peer_task_or_timer) {
  std::atomic<std::size_t> taken = 0;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add(line_codec()).add([&](context& ctx, bytes line) {
      line == "ping" ? ctx.write(std::move(line)) : (void)++taken;
    });
  });
  peer fast = server.connect().far;
  const std::jthread flood([&](const std::stop_token& stop) {
    // Short lines cost the loop far more than the sender, so the socket is never empty.
    std::string lines;
    while (lines.size() < 65536) lines += "a line that needs no answer\n";
    while (!stop.stop_requested()) fast.send(lines);
  });
  ASSERT_TRUE(eventually([&] { return taken > 10'000; }));

  auto [polite, near] = server.connect();
  for (int i = 0; i < 3; ++i) EXPECT_EQ(polite.exchange("ping\n"), "ping\n");
  run_some_turns(near.loop());
}

TEST_P(streaming, an_idle_connection_uses_no_cpu) {
  test_server server(on_poller(), echo_bytes);
  auto [far, near] = server.connect();
  ASSERT_EQ(far.exchange("hello"), "hello");
  EXPECT_FALSE(is_spinning(near.loop()));
}

}  // namespace
}  // namespace sluice::test::streaming_test
