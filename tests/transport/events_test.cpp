// What handlers and the log are told of a connection.

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include <sluice/codec/line_codec.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::events_test {
namespace {

using ::testing::HasSubstr;

class socket_events : public both_pollers {};
ON_BOTH_POLLERS(socket_events);

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::StartsWith;

/// Read the calls only after the channel has closed.
class call_lister : public reader<bytes> {
 public:
  explicit call_lister(std::vector<std::string>& calls) : calls_(&calls) {}

  void on_added(context& /*ctx*/) override { calls_->emplace_back("added"); }
  void on_active(context& /*ctx*/) override { calls_->emplace_back("active"); }
  void on_read(context& /*ctx*/, bytes data) override { calls_->push_back("read " + data.to_string()); }
  void on_read_complete(context& /*ctx*/) override { calls_->emplace_back("complete"); }
  void on_input_closed(context& /*ctx*/) override { calls_->emplace_back("input closed"); }
  void on_error(context& /*ctx*/, const error& /*failure*/) override { calls_->emplace_back("error"); }
  void on_inactive(context& /*ctx*/) override { calls_->emplace_back("inactive"); }
  void on_removed(context& /*ctx*/) override { calls_->emplace_back("removed"); }

 private:
  std::vector<std::string>* calls_;
};

TEST_P(socket_events, a_clean_connection_tells_each_step_once_and_logs_nothing) {
  const log_capture log;
  std::vector<std::string> calls;
  test_server server(on_poller(), [&](pipeline& p) { p.add(line_decoder()).add(call_lister(calls)); });
  auto [far, near] = server.connect();
  far.send("a\nb\n");
  far.close();
  value_of(near.closed());
  EXPECT_THAT(calls, ElementsAre("added", "active", "read a", "read b", "complete", "input closed",
                                 "inactive", "removed"));
  EXPECT_THAT(log.lines(), ElementsAre());
}

TEST_P(socket_events, a_reply_followed_by_a_reset_is_delivered_before_the_error) {
  std::vector<std::string> calls;
  test_server server(on_poller(), [&](pipeline& p) { p.add(call_lister(calls)); });
  auto [far, near] = server.connect();
  {
    const loop_stall stall(near.loop());
    far.send("denied");
    far.await_acknowledgement();
    far.reset();
  }
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
  EXPECT_THAT(calls,
              ElementsAre("added", "active", "read denied", "complete", "error", "inactive", "removed"));
}

TEST_P(socket_events, a_reply_is_delivered_also_when_a_write_meets_the_reset_first) {
  std::vector<std::string> calls;
  test_server server(on_poller(), [&](pipeline& p) { p.add(call_lister(calls)); });
  auto [far, near] = server.connect();
  near.loop().execute([&far = far, near = near] {
    far.send("denied");
    far.await_acknowledgement();
    far.reset();
    near.write("the rest of an upload");
  });
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
  EXPECT_THAT(calls,
              ElementsAre("added", "active", "read denied", "complete", "error", "inactive", "removed"));
}

// On io_uring, reads that follow bulk are direct, while a small send goes through the ring.
TEST_P(socket_events, a_reset_that_a_write_meets_after_bulk_input_does_not_pass_for_a_fin) {
  journal calls;
  peer* leaving = nullptr;
  const auto reset_and_reply = [&](context& ctx) {
    leaving->reset();
    ctx.write("too late");
  };
  test_server server(
      on_poller(), [&](pipeline& p) { discard_input(p.add(probe(calls).on("read last", reset_and_reply))); });
  auto [far, near] = server.connect();
  leaving = &far;
  {
    const loop_stall stall(near.loop());
    far.send(std::string(40'000, 'x'));
    far.await_acknowledgement();
  }
  run_some_turns(near.loop());
  near.loop().execute([&] { leaving->send("last"); });
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
  EXPECT_THAT(only(calls, "input_closed"), ElementsAre());
}

TEST_P(socket_events, a_reply_before_a_reset_outlasts_a_pause) {
  std::vector<std::string> calls;
  test_server server(on_poller(), [&](pipeline& p) { p.add(call_lister(calls)); });
  auto [far, near] = server.connect();
  read_pause pause = near.pause_reading();
  run_some_turns(near.loop());
  far.send("denied");
  far.await_acknowledgement();
  far.reset();
  EXPECT_FALSE(is_spinning(near.loop()));
  pause.release();
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
  EXPECT_THAT(calls,
              ElementsAre("added", "active", "read denied", "complete", "error", "inactive", "removed"));
}

TEST_P(socket_events, a_connection_that_was_reset_in_the_backlog_still_has_its_address_and_input) {
  mailbox<std::string> heard;
  test_server server(on_poller(), [&](pipeline& p) {
    p.add([&](context& ctx, bytes data) {
      heard.put(data.to_string() + ctx.channel().remote_address().to_string());
    });
  });
  address remote;
  {
    const loop_stall stall(server.loops()[0]);
    peer far(server.local_address());
    remote = far.local_address();
    far.send("from ");
    far.await_acknowledgement();
    far.reset();
  }
  EXPECT_EQ(heard.take(), "from " + remote.to_string());
}

TEST_P(socket_events, a_peers_reset_is_logged_at_debug_level_only) {
  const log_capture log;
  test_server server(on_poller(), echo_lines);
  for (const char* last_words : {"", "a whole line\n", "half a li"}) {
    auto [far, near] = server.connect();
    far.send(last_words);
    far.reset();
    EXPECT_FALSE(outcome_of(near.closed()));
  }
  EXPECT_GE(log.lines().size(), 3U);
  EXPECT_THAT(log.lines(), Each(StartsWith("debug")));
}

TEST_P(socket_events, writing_to_a_peer_that_has_gone_is_routine_and_raises_no_sigpipe) {
  // Whatever started this program may have left the signal ignored.
  const auto inherited = std::signal(SIGPIPE, SIG_DFL);
  const log_capture log;
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const work_token work = near.begin_work();
  far.close();
  value_of(work.input_closed());
  EXPECT_TRUE(eventually([near = near] {
    near.write("anyone there?");
    return !near.is_open();
  }));
  EXPECT_EQ(error_of(near.closed()), std::errc::broken_pipe);
  EXPECT_THAT(log.lines(), Each(StartsWith("debug")));
  (void)std::signal(SIGPIPE, inherited);
}

TEST_P(socket_events, a_message_that_nobody_takes_is_reported_with_its_type_and_the_handlers) {
  const log_capture log(log_level::info);
  test_server server(on_poller(), [](pipeline& p) { p.add("framer", line_codec()); });
  auto [far, near] = server.connect();
  far.send("hello\n");
  EXPECT_EQ(error_of(near.closed()), errc::unhandled_message);
  EXPECT_THAT(log.lines(),
              ElementsAre(AllOf(StartsWith("error"), HasSubstr("sluice::bytes; add one that reads it"),
                                HasSubstr("[framer: "), HasSubstr(far.local_address().to_string()))));
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(socket_events, an_unhandled_error_is_logged_as_one_line_and_fails_only_its_channel) {
  const log_capture log(log_level::info);
  test_server server(on_poller(), [](pipeline& p) {
    p.add([](context& /*ctx*/, bytes data) { throw std::runtime_error("cannot use " + data.to_string()); });
  });
  const connected_pair bystander = server.connect();
  auto [far, near] = server.connect();
  far.send("this\r\n\x1b[2Jtext");
  EXPECT_EQ(error_of(near.closed()), errc::exception);
  ASSERT_THAT(log.lines(), ElementsAre(AllOf(StartsWith("error"), HasSubstr("cannot use this"))));
  EXPECT_EQ(log.lines().front().find_first_of("\r\n\x1b"), std::string::npos);
  EXPECT_TRUE(bystander.near.is_open());
}

TEST_P(socket_events, many_failing_peers_cannot_flood_the_log) {
  const log_capture log(log_level::info, 1);
  test_server server(on_poller(), [](pipeline& /*p*/) {});
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < 50; ++i) EXPECT_EQ(peer(server.local_address()).exchange("?"), "");
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
  EXPECT_FALSE(log.lines().empty());
  EXPECT_LE(std::ssize(log.lines()), 2 * (seconds.count() + 1));
}

}  // namespace
}  // namespace sluice::test::events_test
