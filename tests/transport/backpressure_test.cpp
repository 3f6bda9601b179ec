// Water marks, pauses and the limits on queued output.

#include <atomic>
#include <future>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/codec/line_codec.hpp>

#include "support/test_server.hpp"

namespace sluice::test::backpressure_test {
namespace {

class backpressure : public both_pollers {};
ON_BOTH_POLLERS(backpressure);

constexpr std::size_t kib = 1024;

/// Sends until the socket stays full while the loop runs, or `data` is used up. Returns how much went.
std::size_t send_until_stalled(peer& far, event_loop& loop, std::string_view data) {
  std::size_t sent = 0;
  for (int refusals = 0; refusals < 5 && sent < data.size();) {
    const std::size_t taken = far.try_send(data.substr(sent));
    sent += taken;
    refusals = taken == 0 ? refusals + 1 : 0;
    if (taken == 0) run_some_turns(loop);
  }
  return sent;
}

void write_in_pieces_on_the_loop(const channel& near, std::size_t size) {
  value_of(near.loop().submit([&] {
    const std::string piece(16 * kib, 'x');
    for (std::size_t written = 0; written < size; written += piece.size()) near.write(piece);
  }));
}

TEST_P(backpressure, a_peer_that_never_reads_costs_bounded_memory_and_loses_nothing) {
  test_server server(on_poller(), echo_bytes);
  auto [far, near] = server.connect();
  const std::string offered = patterned_bytes(8 * more_than_a_socket_holds);
  std::size_t sent = 0;
  // A delayed acknowledgement also stalls the sender, before the server is full.
  ASSERT_TRUE(eventually([&] {
    sent += send_until_stalled(far, near.loop(), std::string_view(offered).substr(sent));
    return !near.is_writable();
  }));
  EXPECT_LT(sent, offered.size());
  EXPECT_LT(near.queued_bytes(), (64 + 256 + 4) * kib);  // The high water mark, one read, bookkeeping.
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_TRUE(far.read(sent) == offered.substr(0, sent));
}

TEST_P(backpressure, requests_that_were_already_read_wait_while_the_channel_is_unwritable) {
  const std::string reply(32 * kib, 'x');
  std::atomic<std::size_t> answered = 0;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add(line_decoder()).add([&](context& ctx, bytes /*request*/) {
      ++answered;
      ctx.write(reply);
    });
  });
  auto [far, near] = server.connect();
  constexpr std::size_t requests = 200;
  far.send(std::string(requests, '\n'));
  ASSERT_TRUE(eventually([near = near] { return !near.is_writable(); }));
  run_some_turns(near.loop());
  EXPECT_LT(answered, requests / 2);
  EXPECT_LT(near.queued_bytes(), 128 * kib);
  EXPECT_EQ(far.read(requests * reply.size()).size(), requests * reply.size());
}

TEST_P(backpressure, a_reset_frees_a_channel_that_is_paused_for_its_output) {
  test_server server(on_poller(), echo_bytes);
  auto [far, near] = server.connect();
  send_until_stalled(far, near.loop(), std::string(8 * more_than_a_socket_holds, 'x'));
  far.reset();
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
}

TEST_P(backpressure, with_the_pause_off_a_peer_can_write_everything_before_it_reads) {
  test_server server(on_poller(), [](pipeline& p) {
    p.channel().set_pause_when_unwritable(false);
    echo_bytes(p);
  });
  const std::string sent = patterned_bytes(8 * more_than_a_socket_holds);
  EXPECT_TRUE(peer(server.local_address()).exchange(sent) == sent);
}

TEST_P(backpressure, a_client_reads_while_it_is_unwritable_so_two_channels_cannot_deadlock) {
  const std::string sent = patterned_bytes(8 * more_than_a_socket_holds);
  std::string received;
  test_server server(on_poller(), echo_bytes);
  const auto collect = [&](pipeline& p) {
    p.add([&](context& /*ctx*/, bytes data) { received += data.view(); });
  };
  const channel client =
      value_of(client_bootstrap(server.loops()).pipeline(collect).connect(server.local_address()));
  client.write(sent);
  client.shutdown_output();
  value_of(client.closed());
  EXPECT_TRUE(received == sent);
}

TEST_P(backpressure, reading_resumes_only_when_every_pause_is_released) {
  std::atomic<std::size_t> received = 0;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add([&](context& /*ctx*/, bytes data) { received += data.size(); });
  });
  auto [far, near] = server.connect();
  read_pause first = near.pause_reading();
  read_pause second = near.pause_reading();
  run_some_turns(near.loop());
  const std::string offered(8 * more_than_a_socket_holds, 'x');
  const std::size_t sent = send_until_stalled(far, near.loop(), offered);
  EXPECT_LT(sent, offered.size());
  first.release();
  run_some_turns(near.loop());
  EXPECT_EQ(received, 0U);
  second.release();
  EXPECT_TRUE(eventually([&] { return received == sent; }));
}

TEST_P(backpressure, writability_changes_above_the_high_mark_and_below_the_low_one) {
  struct watcher : handler {
    explicit watcher(mailbox<std::pair<bool, std::size_t>>& to) : changes(&to) {}
    void on_writability_changed(context& ctx) override {
      changes->put({ctx.is_writable(), ctx.channel().queued_bytes()});
    }
    mailbox<std::pair<bool, std::size_t>>* changes;
  };
  mailbox<std::pair<bool, std::size_t>> changes;
  test_server server(on_poller(), [&](pipeline& p) { p.add(watcher(changes)); });
  auto [far, near] = server.connect();
  write_in_pieces_on_the_loop(near, more_than_a_socket_holds);
  const auto [writable_when_full, high] = changes.take();
  EXPECT_FALSE(writable_when_full);
  EXPECT_GT(high, 64 * kib);
  EXPECT_LT(high, 82 * kib);
  run_some_turns(near.loop());
  EXPECT_TRUE(changes.empty());

  far.read(more_than_a_socket_holds);
  const auto [writable_when_drained, low] = changes.take();
  EXPECT_TRUE(writable_when_drained);
  EXPECT_LT(low, 32 * kib);
}

TEST_P(backpressure, a_thread_that_waits_for_writable_keeps_the_queue_small) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(2 * more_than_a_socket_holds);
  auto producer = std::async(std::launch::async, [&, near = near] {
    std::size_t most_queued = 0;
    for (std::size_t offset = 0; offset < sent.size(); offset += 4 * kib) {
      value_of(near.writable());
      near.write(std::string_view(sent).substr(offset, 4 * kib));
      most_queued = std::max(most_queued, near.queued_bytes());
    }
    near.close();
    return most_queued;
  });
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_LT(producer.get(), 128 * kib);
}

TEST_P(backpressure, a_wait_for_writable_ends_with_the_error_that_closes_the_channel) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  near.write(std::string(more_than_a_socket_holds, 'x'));
  const future<void> writable = near.writable();
  run_some_turns(near.loop());
  EXPECT_FALSE(writable.is_done());
  far.reset();
  EXPECT_EQ(error_of(writable), std::errc::connection_reset);
}

TEST_P(backpressure, a_write_past_the_cap_aborts_the_channel_and_leaves_no_hole) {
  test_server server(on_poller(), discard_input, {.write_limit = 256 * kib});
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  for (const bool on_the_loop : {true, false}) {
    auto [far, near] = server.connect();
    const auto write_all = [&, near = near] {
      for (std::size_t offset = 0; offset < sent.size(); offset += kib) near.write(sent.substr(offset, kib));
    };
    on_the_loop ? value_of(near.loop().submit(write_all)) : write_all();
    EXPECT_EQ(error_of(near.closed()), errc::write_limit);
    EXPECT_TRUE(sent.starts_with(far.read_to_end()));
    EXPECT_TRUE(far.saw_reset());
  }
}

TEST_P(backpressure, the_largest_message_does_not_count_towards_the_cap) {
  test_server server(on_poller(), discard_input, {.write_limit = 256 * kib});
  const std::string body = patterned_bytes(more_than_a_socket_holds);
  auto [far, near] = server.connect();
  near.write("head");
  near.write(body);
  near.write("tail");
  run_some_turns(near.loop());
  near.write("more");
  near.close();
  EXPECT_TRUE(far.read_to_end() == "head" + body + "tailmore");
}

TEST_P(backpressure, past_the_loops_budget_the_largest_stalled_queue_is_aborted_first) {
  constexpr std::size_t unit = more_than_a_socket_holds;
  test_server server(on_poller({.write_budget = 4 * unit}), discard_input);
  connected_pair large = server.connect();
  connected_pair small = server.connect();
  large.near.write(std::string(3 * unit, 'x'));
  run_some_turns(large.near.loop());
  EXPECT_TRUE(large.near.is_open());

  small.near.write(std::string(2 * unit, 'x'));
  EXPECT_EQ(error_of(large.near.closed()), errc::write_limit);
  EXPECT_EQ(small.far.read(2 * unit).size(), 2 * unit);
}

TEST_P(backpressure, queues_that_have_drained_or_closed_leave_the_loops_budget) {
  constexpr std::size_t size = more_than_a_socket_holds;
  test_server server(on_poller({.write_budget = size + (size / 4)}), discard_input);
  for (const bool drains : {true, false, true}) {
    auto [far, near] = server.connect();
    write_in_pieces_on_the_loop(near, size);
    run_some_turns(near.loop());
    if (drains) far.read(size);
    near.abort();
    EXPECT_EQ(error_of(near.closed()), errc::aborted);
  }
}

}  // namespace
}  // namespace sluice::test::backpressure_test
