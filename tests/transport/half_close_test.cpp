// One direction ends while the other goes on.

#include <sluice/codec/line_codec.hpp>

#include "support/test_server.hpp"

namespace sluice::test::half_close_test {
namespace {

using namespace std::chrono_literals;

class half_close : public both_pollers {};
ON_BOTH_POLLERS(half_close);

/// Leaves each request for the test to answer.
pipeline_builder defer_replies_to(mailbox<work_token>& requests) {
  return
      [&](pipeline& p) { p.add([&](context& ctx, bytes /*request*/) { requests.put(ctx.begin_work()); }); };
}

TEST_P(half_close, requests_that_arrive_with_the_fin_are_answered) {
  test_server server(on_poller(), echo_lines);
  auto [far, near] = server.connect();
  {
    const loop_stall stall(near.loop());
    far.send("one\ntwo\n");
    far.send_fin();
  }
  EXPECT_EQ(far.read_to_end(), "one\ntwo\n");
  EXPECT_TRUE(far.saw_fin());
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(half_close, a_large_reply_waits_for_a_slow_reader_without_spinning) {
  const std::string reply = patterned_bytes(more_than_a_socket_holds);
  for (const bool pauses : {true, false}) {
    SCOPED_TRACE(pauses ? "the FIN waits behind the pause" : "the FIN is read at once");
    test_server server(
        on_poller(), [&](pipeline& p) { p.add([&](context& ctx, bytes /*request*/) { ctx.write(reply); }); },
        {.pause_when_unwritable = pauses});
    auto [far, near] = server.connect();
    far.send("?");
    far.send_fin();
    std::string received = far.read(1000);
    EXPECT_FALSE(is_spinning(near.loop()));
    EXPECT_GT(near.queued_bytes(), 0U);
    received += far.read_to_end();
    EXPECT_TRUE(received == reply);
    EXPECT_TRUE(far.saw_fin());
  }
}

TEST_P(half_close, a_handler_can_still_reply_when_it_learns_of_the_fin) {
  struct counter : reader<bytes> {
    void on_read(context& /*ctx*/, bytes data) override { total += data.size(); }
    void on_input_closed(context& ctx) override { ctx.write(std::to_string(total)); }
    std::size_t total = 0;
  };
  test_server server(on_poller(), [](pipeline& p) { p.add(counter()); });
  peer far(server.local_address());
  far.send(std::string(1'000'000, 'x'));
  far.send_fin();
  EXPECT_EQ(far.read_to_end(), "1000000");
}

TEST_P(half_close, the_fin_waits_behind_paused_input) {
  test_server server(on_poller(), echo_lines);
  auto [far, near] = server.connect();
  read_pause pause = near.pause_reading();
  run_some_turns(near.loop());
  far.send("one\ntwo\n");
  far.send_fin();
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_TRUE(near.is_open());
  pause.release();
  EXPECT_EQ(far.read_to_end(), "one\ntwo\n");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(half_close, a_fin_inside_a_line_sends_the_whole_replies_and_then_a_reset) {
  test_server server(on_poller(), echo_lines);
  auto [far, near] = server.connect();
  far.send("whole\ncut");
  far.send_fin();
  EXPECT_EQ(far.read_to_end(), "whole\n");
  EXPECT_TRUE(far.saw_reset());
  EXPECT_EQ(error_of(near.closed()).leftover(), "cut");
}

TEST_P(half_close, shutdown_output_sends_the_queue_and_fin_and_goes_on_reading) {
  mailbox<std::string> lines;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add(line_decoder()).add([&](context& /*ctx*/, bytes line) { lines.put(line.to_string()); });
  });
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  near.write(sent);
  near.shutdown_output();
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_fin());

  far.send("still heard\n");
  EXPECT_EQ(lines.take(), "still heard");
  EXPECT_TRUE(near.is_open());
  EXPECT_FALSE(near.is_writable());
  far.close();
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(half_close, a_work_token_keeps_the_channel_open_for_a_late_reply) {
  mailbox<work_token> requests;
  test_server server(on_poller(), defer_replies_to(requests));
  auto [far, near] = server.connect();
  far.send("?");
  far.send_fin();
  work_token work = requests.take();
  ASSERT_TRUE(outcome_of(work.input_closed()));
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_FALSE(work.is_cancelled());

  work.channel().write("late");
  work.release();
  EXPECT_EQ(far.read_to_end(), "late");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(half_close, the_channel_closes_only_after_the_last_token) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  work_token first = near.begin_work();
  work_token second = near.begin_work();
  far.send_fin();
  ASSERT_TRUE(outcome_of(first.input_closed()));
  first.release();
  run_some_turns(near.loop());
  EXPECT_TRUE(near.is_open());
  second.release();
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(half_close, work_without_output_is_cancelled_after_its_timeout_with_a_reset) {
  test_server server(on_poller(), discard_input, {.work_timeout = 50ms});
  auto [far, near] = server.connect();
  const work_token work = near.begin_work();
  const auto start = std::chrono::steady_clock::now();
  far.send_fin();
  EXPECT_EQ(error_of(near.closed()), std::errc::timed_out);
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_TRUE(work.is_cancelled());
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(half_close, a_reset_cancels_work_in_progress) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const work_token work = near.begin_work();
  far.reset();
  EXPECT_EQ(error_of(work.input_closed()), std::errc::connection_reset);
  EXPECT_TRUE(work.is_cancelled());
}

}  // namespace
}  // namespace sluice::test::half_close_test
