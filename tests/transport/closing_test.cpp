// What the peer sees of close, fail and abort.

#include <gmock/gmock.h>

#include <atomic>

#include <sluice/codec/line_codec.hpp>

#include "support/test_server.hpp"

namespace sluice::test::closing_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class closing : public both_pollers {};
ON_BOTH_POLLERS(closing);

TEST_P(closing, close_sends_everything_queued_and_then_fin) {
  test_server server(on_poller(), discard_input, {.linger = never_due});
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  near.write(sent);
  near.close();
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_fin());
  EXPECT_EQ(near.state(), channel_state::closing);
  far.close();
  EXPECT_TRUE(outcome_of(near.closed()));
  EXPECT_EQ(near.state(), channel_state::closed);
}

TEST_P(closing, unread_input_does_not_destroy_the_last_reply_even_during_a_pause) {
  const std::string reply = patterned_bytes(more_than_a_socket_holds);
  std::atomic<int> reads = 0;
  read_pause pause;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add([&](context& ctx, bytes /*request*/) {
      ++reads;
      pause = ctx.pause_reading();
      ctx.write(reply);
      ctx.close();
    });
  });
  auto [far, near] = server.connect();
  far.send(std::string(8 * more_than_a_socket_holds, 'x'));  // It returns only if the server reads on.
  EXPECT_TRUE(far.read_to_end() == reply);
  EXPECT_TRUE(far.saw_fin());
  EXPECT_EQ(reads, 1);
}

TEST_P(closing, close_waits_for_the_peers_fin_only_for_the_linger_time) {
  test_server server(on_poller(), discard_input, {.close_timeout = never_due, .linger = 50ms});
  auto [far, near] = server.connect();
  const auto start = std::chrono::steady_clock::now();
  near.write("bye");
  near.close();
  EXPECT_TRUE(outcome_of(near.closed()));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_EQ(far.read_to_end(), "bye");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(closing, close_gives_up_with_a_reset_on_a_peer_that_stops_reading) {
  test_server server(on_poller(), discard_input, {.close_timeout = 50ms, .linger = never_due});
  auto [far, near] = server.connect();
  const auto start = std::chrono::steady_clock::now();
  near.write(patterned_bytes(more_than_a_socket_holds));
  near.close();
  EXPECT_EQ(error_of(near.closed()), std::errc::timed_out);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_LT(far.read_to_end().size(), more_than_a_socket_holds);
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(closing, a_reset_ends_a_close_that_is_still_sending) {
  test_server server(on_poller(), discard_input, {.close_timeout = never_due});
  auto [far, near] = server.connect();
  near.write(patterned_bytes(more_than_a_socket_holds));
  near.close();
  ASSERT_EQ(far.read(1).size(), 1U);
  far.reset();
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
}

TEST_P(closing, a_handler_can_greet_and_close_as_soon_as_it_is_active) {
  struct doorman : handler {
    void on_active(context& ctx) override {
      ctx.write("full");
      ctx.close();
    }
  };
  test_server server(on_poller(), [](pipeline& p) { p.add(doorman()); });
  peer far(server.local_address());
  far.send("a request that nobody reads");
  EXPECT_EQ(far.read_to_end(), "full");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(closing, fail_sends_the_complete_replies_and_then_a_reset) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  near.write(sent);
  near.fail(error(errc::malformed, "parse"));
  near.write("too late");
  near.close();
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_reset());
  EXPECT_EQ(error_of(near.closed()), errc::malformed);
}

TEST_P(closing, a_handler_that_throws_keeps_earlier_replies_and_answers_no_later_request) {
  test_server server(on_poller(), [](pipeline& p) {
    p.add(line_codec()).add([](context& ctx, bytes line) {
      if (line == "bad") throw std::runtime_error("a bad line");
      ctx.write(std::move(line));
    });
  });
  peer far(server.local_address());
  far.send("one\ntwo\nbad\nthree\n");
  EXPECT_EQ(far.read_to_end(), "one\ntwo\n");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(closing, a_failed_write_sends_none_of_itself_and_ends_with_a_reset) {
  test_server server(on_poller(), echo_lines);
  auto [far, near] = server.connect();
  near.write("good");
  near.write("two\nlines");
  near.close();
  EXPECT_EQ(far.read_to_end(), "good\n");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(closing, abort_drops_the_queue_and_resets_without_waiting_for_the_peer) {
  test_server server(on_poller(), discard_input, {.close_timeout = never_due});
  auto [far, near] = server.connect();
  near.write(patterned_bytes(more_than_a_socket_holds));
  ASSERT_EQ(far.read(1).size(), 1U);
  near.abort();
  EXPECT_EQ(error_of(near.closed()), errc::aborted);
  EXPECT_EQ(near.queued_bytes(), 0U);
  EXPECT_LT(far.read_to_end().size(), more_than_a_socket_holds / 2);
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(closing, abort_cuts_a_close_short) {
  test_server server(on_poller(), discard_input, {.close_timeout = never_due});
  auto [far, near] = server.connect();
  near.write(patterned_bytes(more_than_a_socket_holds));
  near.close();
  ASSERT_TRUE(eventually([near = near] { return near.state() == channel_state::closing; }));
  near.abort();
  EXPECT_EQ(error_of(near.closed()), errc::aborted);
}

TEST_P(closing, a_handle_stays_usable_after_the_close_and_after_the_group_is_gone) {
  channel kept;
  address local;
  address remote;
  const auto expect_closed = [&] {
    kept.write("ignored");
    kept.flush();
    kept.shutdown_output();
    kept.close();
    kept.abort();
    kept.pause_reading().release();
    EXPECT_TRUE(kept.begin_work().is_cancelled());
    EXPECT_EQ(kept.state(), channel_state::closed);
    EXPECT_EQ(kept.local_address(), local);
    EXPECT_EQ(kept.remote_address(), remote);
    EXPECT_THAT(kept.to_string(), HasSubstr(local.to_string() + " - " + remote.to_string()));
    EXPECT_TRUE(outcome_of(kept.closed()));
    EXPECT_EQ(error_of(kept.writable()), errc::closed);
  };
  {
    test_server server(on_poller(), discard_input);
    auto [far, near] = server.connect();
    kept = near;
    local = server.local_address();
    remote = far.local_address();
    far.close();
    value_of(kept.closed());
    expect_closed();
  }
  expect_closed();
}

}  // namespace
}  // namespace sluice::test::closing_test
