// A secure channel after its handshake: how it ends, and what gets past it.

#include "support/coroutines.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::channel_stream_test {
namespace {

std::string corrupted(std::string record) {
  record.back() = static_cast<char>(record.back() ^ 1);
  return record;
}

using secure_ending = secured;
IN_SETTINGS(secure_ending, server_1_3, client_1_2);

TEST_P(secure_ending, close_notify_is_the_end_of_input_and_a_late_reply_still_goes) {
  connect(collect_lines());
  work_token work = connection().begin_work();
  const std::string request = far.encrypt("request\n");
  near->receive(request + far.close_notify() + "what follows is ignored");
  EXPECT_THAT(seen, ElementsAre("request", "FIN"));
  near->receive_fin();
  near->advance(5s);
  connection().write("reply");
  work.release();
  EXPECT_EQ(arrived(), "reply\n");
  EXPECT_TRUE(far.saw_close_notify);
  EXPECT_THAT(seen, ElementsAre("request", "FIN"));
  EXPECT_EQ(outcome(), std::error_code());
}

TEST_P(secure_ending, the_last_batch_is_completed_before_the_input_ends) {
  connect([&](pipeline& p) { p.add(probe(seen)); });
  seen.clear();
  const std::string last = far.encrypt("last");
  near->receive(last + far.close_notify());
  EXPECT_THAT(seen, ElementsAre("read last", "complete", "input_closed", "flush", "close"));
}

TEST_P(secure_ending, a_pause_holds_back_what_was_decrypted_and_the_end_behind_it) {
  read_pause pause;
  connect([&](pipeline& p) {
    p.add(line_codec()).add(collector(seen).on("one", [&](context& ctx) { pause = ctx.pause_reading(); }));
  });
  const std::string lines = far.encrypt("one\ntwo\n");
  near->receive(lines + far.close_notify());
  near->receive_fin();
  EXPECT_THAT(seen, ElementsAre("one"));
  pause.release();
  EXPECT_EQ(outcome(), std::error_code());
  EXPECT_THAT(seen, ElementsAre("one", "two", "FIN"));
}

TEST_P(secure_ending, a_stream_that_is_cut_anywhere_is_an_error_and_no_end_of_input) {
  for (const std::size_t kept : {0U, 3U, 5U, 12U}) {
    connect([&](pipeline& p) { repeat_bytes(p.add(probe(seen))); });
    near->receive(far.encrypt("whole"));
    near->receive(far.close_notify().substr(0, kept));
    near->receive_fin();
    EXPECT_EQ(outcome(), tls::errc::cut);
    EXPECT_THAT(only(seen, "input_closed"), IsEmpty());
    EXPECT_EQ(arrived(), "whole");
    EXPECT_FALSE(far.saw_close_notify);
    EXPECT_TRUE(was_reset());
  }
}

TEST_P(secure_ending, a_handler_that_takes_the_error_accepts_the_cut_as_the_end) {
  connect(collect_lines());
  near->receive_fin();
  EXPECT_THAT(seen, ElementsAre(HasSubstr("error: read TLS"), "FIN"));
}

TEST_P(secure_ending, a_coroutine_reads_all_that_came_before_a_cut_and_then_gets_the_error) {
  connect(serving([&](text_stream& client) -> task<> {
    while (auto line = co_await client.read()) {
      seen.push_back(*line);
      co_await sleep_for(1s);
    }
    seen.emplace_back("FIN");
  }));
  near->receive(far.encrypt("one\ntwo\nthree\n"));
  near->receive_fin();
  near->advance(5s);
  EXPECT_THAT(seen, ElementsAre("one", "two", "three"));
  EXPECT_EQ(outcome(), tls::errc::cut);
}

TEST_P(secure_ending, a_failed_channel_sends_its_replies_but_no_close_notify) {
  connect([](pipeline& p) { p.add(cork()); });
  connection().write("complete");
  connection().fail(error(errc::malformed, "go on"));
  EXPECT_EQ(arrived(), "complete");
  EXPECT_FALSE(far.saw_close_notify);
  EXPECT_TRUE(was_reset());
}

TEST_P(secure_ending, a_channel_that_fails_while_its_close_is_on_the_way_sends_no_close_notify) {
  connect([&](pipeline& p) {
    p.add(probe(seen).on("close", [](context& ctx) { ctx.fail(error(errc::malformed, "finish")); }));
    p.add(write_limiter({.bytes_per_second = 100, .burst = 10}));
  });
  connection().write(std::string(50, 'x'));
  connection().close();
  near->advance(5s);
  EXPECT_EQ(arrived(), std::string(50, 'x'));
  EXPECT_FALSE(far.saw_close_notify);
  EXPECT_EQ(outcome(), errc::malformed);
}

TEST_P(secure_ending, a_source_that_throws_leaves_no_clean_end) {
  connect();
  connection().write(source([](std::size_t /*most*/) -> bytes { throw error(errc::truncated, "read"); }));
  connection().close();
  EXPECT_EQ(arrived(), "");
  EXPECT_FALSE(far.saw_close_notify);
  EXPECT_EQ(outcome(), errc::truncated);
}

TEST_P(secure_ending, a_close_does_not_wait_for_ever_on_the_peer) {
  connect();
  connection().close();
  arrived();
  EXPECT_TRUE(far.saw_close_notify);
  near->advance(3s);
  EXPECT_EQ(outcome(), std::error_code());

  connect();
  near->set_peer_reading(false);
  connection().close();
  near->advance(31s);
  EXPECT_EQ(outcome(), std::errc::timed_out);
}

TEST_P(secure_ending, a_corrupt_record_is_the_cause_whatever_the_handlers_do_with_what_came_before) {
  std::optional<tracked_write> reply;
  const auto write = [](context& ctx) { ctx.write("reply"); };
  const auto track_and_close = [&](context& ctx) {
    reply = ctx.channel().write_tracked("reply");
    ctx.close();
  };
  for (const action& answer : {action(write), action(track_and_close)}) {
    connect([&](pipeline& p) { p.add(probe(seen).on("read", answer)); });
    std::string wire = far.encrypt("good");
    wire += corrupted(far.encrypt("bad"));
    near->receive(wire + far.encrypt("after"));
    EXPECT_EQ(outcome(), tls::errc::protocol);
    EXPECT_THAT(only(seen, "error"), ElementsAre(HasSubstr("read TLS")));
    EXPECT_THAT(only(seen, "read good"), ElementsAre("read good"));
    EXPECT_EQ(arrived(), "");
    EXPECT_TRUE(far.has_failed);
    EXPECT_TRUE(was_reset());
  }
  EXPECT_EQ(code_of(reply->done()), tls::errc::protocol);
}

TEST_P(secure_ending, a_record_that_is_replayed_or_not_encrypted_is_refused) {
  for (const bool replays : {true, false}) {
    connect(collect_lines());
    const std::string record = far.encrypt("once\n");
    near->receive(record);
    near->receive(replays ? record : std::string("\x15\x03\x03\x00\x02\x01\x00", 7));
    EXPECT_THAT(seen, ElementsAre("once", HasSubstr("error: read TLS")));
    EXPECT_TRUE(was_reset());
  }
}

using secure_flow = secured;
IN_SETTINGS(secure_flow, server_1_3);

TEST_P(secure_flow, a_peer_that_does_not_read_pauses_the_channel) {
  connect(repeat_bytes);
  near->set_peer_reading(false);
  const std::string content = patterned_bytes(400'000);
  for (const std::string& record : records_in(far.encrypt(content))) near->receive(record);
  EXPECT_FALSE(connection().is_writable());
  EXPECT_LT(connection().queued_bytes(), 100'000U);
  near->set_peer_reading(true);
  EXPECT_TRUE(arrived() == content);
}

TEST_P(secure_flow, the_limit_aborts_the_channel_but_spares_one_large_message) {
  connect(no_handlers, {.write_limit = 200'000});
  near->set_peer_reading(false);
  connection().write(std::string(1'000'000, 'x'));
  for (int count = 0; count < 150; ++count) connection().write(std::string(1000, 'x'));
  near->run();
  EXPECT_TRUE(connection().is_open());
  for (int count = 0; count < 100; ++count) connection().write(std::string(1000, 'x'));
  EXPECT_EQ(outcome(), errc::write_limit);
}

TEST_P(secure_flow, a_tracked_write_completes_when_sent_and_a_cancelled_one_leaves_the_stream_whole) {
  connect();
  near->set_peer_reading(false);
  write_progress last{};
  const tracked_write first = connection().write_tracked("one", [&](write_progress now) { last = now; });
  near->run();
  const tracked_write second = connection().write_tracked("two");
  connection().write("three");
  near->run();
  EXPECT_FALSE(first.cancel());
  EXPECT_TRUE(second.cancel());
  EXPECT_FALSE(first.done().is_done());
  near->set_peer_reading(true);
  EXPECT_EQ(arrived(), "onethree");
  EXPECT_EQ(code_of(first.done()), std::error_code());
  EXPECT_GT(last.total, 3U);
  EXPECT_EQ(last.sent, last.total);
}

TEST_P(secure_flow, an_endless_source_is_read_only_as_fast_as_it_is_sent) {
  std::size_t made = 0;
  open();
  connection().write(source([&](std::size_t most) {
    return made > 10'000'000 ? bytes() : (made += most, bytes::copy_of(std::string(most, 'x')));
  }));
  near->advance(1s);
  EXPECT_LT(made, 200'000U);
  near->receive(far.answer());
  const std::string finished = far.answer(near->sent());
  near->set_peer_reading(false);
  near->receive(finished);
  EXPECT_LT(made, 300'000U);
}

TEST_P(secure_flow, no_other_message_gets_past_in_either_direction) {
  open();
  connection().write(42);
  EXPECT_EQ(outcome(), errc::unhandled_message);
  EXPECT_FALSE(near->next_written<int>());

  connect();
  connection().write(42);
  EXPECT_EQ(outcome(), errc::unhandled_message);
  EXPECT_FALSE(near->next_written<int>());

  connect(collect_lines());
  near->receive(42);
  EXPECT_EQ(outcome(), errc::unhandled_message);
  EXPECT_FALSE(near->next_read<int>());
}

TEST_P(secure_flow, removing_the_codec_lets_nothing_out_in_the_clear) {
  connect([&](pipeline& p) {
    p.add(cork()).add(probe(seen).on("error", [](context& ctx) { ctx.write("secret"); }));
  });
  connection().write("secret");
  near->pipeline().remove("tls");
  connection().write("secret");
  EXPECT_FALSE(near->sent().contains("secret"));
  EXPECT_EQ(outcome(), std::errc::operation_not_permitted);
}

}  // namespace
}  // namespace sluice::test::channel_stream_test
