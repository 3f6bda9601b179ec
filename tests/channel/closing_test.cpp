#include <gtest/gtest.h>

#include <chrono>

#include <sluice/codec/line_codec.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"

namespace sluice::test::closing_test {
namespace {

using namespace std::literals;
using testing::embedded_channel;
using testing::output_end;

bool is_closed(const embedded_channel& peer) { return peer.channel().state() == channel_state::closed; }

TEST(close, sends_what_is_queued_and_held_and_a_last_word_and_then_fin) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add(cork()).add(probe(calls).on("close", [](context& ctx) { ctx.write(" bye"); })).add(cork());
  });
  peer.set_peer_reading(false);
  peer.channel().write("reply");
  peer.channel().close();
  EXPECT_EQ(peer.sent_end(), output_end::none);
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent(), "reply bye");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(close, discards_input_until_the_peer_closes_whatever_was_paused) {
  journal seen;
  embedded_channel peer(
      [&](pipeline& p) { p.add(line_decoder()).add(collector(seen).on("quit", &context::close)); });
  peer.receive("quit\nsame read\npart");
  const read_pause pause = peer.channel().pause_reading();
  peer.receive("later\n");
  EXPECT_FALSE(is_closed(peer));
  peer.receive_fin();
  EXPECT_EQ(seen, journal{"quit"});
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

TEST(close, waits_two_seconds_for_a_peer_that_has_everything) {
  embedded_channel peer(no_handlers);
  peer.channel().close();
  peer.advance(1999ms);
  peer.receive("chatter does not extend it");
  EXPECT_FALSE(is_closed(peer));
  peer.advance(10ms);
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(close, gives_up_after_thirty_seconds_without_progress) {
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  peer.channel().write("stuck");
  peer.channel().close();
  peer.advance(30s - 1ms);
  EXPECT_FALSE(is_closed(peer));
  peer.advance(10ms);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::timed_out);
}

TEST(close, counts_its_two_seconds_from_when_the_peer_got_everything) {
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  peer.channel().write("slow");
  peer.channel().close();
  peer.advance(29s);
  peer.set_peer_reading(true);
  peer.advance(1999ms);
  EXPECT_FALSE(is_closed(peer));
  peer.advance(300ms);
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

TEST(close, from_inside_a_write_lets_that_write_finish) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("write", &context::close)); });
  peer.channel().write("last");
  EXPECT_EQ(peer.sent(), "last");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(close, a_later_write_is_an_error_that_spares_the_earlier_ones) {
  embedded_channel peer(no_handlers);
  peer.channel().write("early");
  peer.channel().close();
  peer.channel().write("late");
  EXPECT_EQ(code_of(peer.next_error()), errc::closed);
  EXPECT_EQ(peer.sent(), "early");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(close, a_write_with_no_handler_left_to_tell_is_logged) {
  const log_capture log(log_level::warning);
  embedded_channel peer(no_handlers);
  peer.receive_fin();
  peer.channel().write("late");
  EXPECT_EQ(only(log.lines(), "begin_work()").size(), 1U);
}

TEST(abort, drops_the_queue_and_resets_at_once_also_during_a_close) {
  embedded_channel peer(no_handlers);
  peer.channel().write("dropped");
  peer.channel().close();
  peer.channel().abort();
  EXPECT_EQ(peer.sent(), "");
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(peer.channel().closed()), errc::aborted);
}

TEST(abort, works_from_every_call_of_a_handler) {
  for (const char* call : {"active", "read", "complete", "write", "input_closed", "flush", "close"}) {
    SCOPED_TRACE(call);
    journal calls;
    embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on(call, &context::abort)); });
    peer.receive("in");
    peer.channel().write("out");
    peer.receive_fin();
    EXPECT_EQ(peer.sent_end(), output_end::reset);
    EXPECT_EQ(journal(calls.end() - 2, calls.end()), (journal{"inactive", "removed"}));
  }
}

TEST(fail, sends_complete_replies_and_ends_with_a_reset_and_no_last_word) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)).add(cork()); });
  peer.set_peer_reading(false);
  peer.channel().write("reply");
  peer.channel().fail(error(errc::malformed, "parse"));
  peer.channel().close();
  peer.receive_fin();
  EXPECT_EQ(peer.sent_end(), output_end::none);
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent(), "reply");
  EXPECT_NE(peer.sent_end(), output_end::fin);
  peer.advance(1s);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(only(calls, "close"), journal());
}

TEST(shutdown_output, sends_the_queue_and_fin_and_reads_on_until_the_peers_fin) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(cork()).add(collector(seen)); });
  peer.channel().write("request");
  peer.channel().shutdown_output();
  EXPECT_EQ(peer.sent(), "request");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
  EXPECT_FALSE(peer.channel().is_writable());
  peer.advance(1h);
  peer.receive("reply");
  peer.channel().write("more");
  peer.receive_fin();
  EXPECT_EQ(seen, (journal{"reply", "error: write: the channel is closed", "FIN"}));
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

TEST(peer_fin, queued_replies_are_sent_before_the_channel_closes) {
  journal seen;
  embedded_channel peer(
      [&](pipeline& p) { p.add(collector(seen).on("FIN", [](context& ctx) { ctx.write("total"); })); });
  peer.set_peer_reading(false);
  peer.receive_fin();
  EXPECT_FALSE(is_closed(peer));
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent(), "total");
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

TEST(peer_reset, is_an_error_and_not_an_end_of_input) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  peer.receive_reset();
  EXPECT_EQ(calls,
            (journal{"added", "active", "error read: connection reset by peer", "inactive", "removed"}));
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::connection_reset);
}

TEST(work_tokens, keep_the_channel_open_after_fin_until_the_last_is_gone) {
  embedded_channel peer(no_handlers);
  work_token one = peer.channel().begin_work();
  work_token other = peer.channel().begin_work();
  peer.receive_fin();
  one = std::move(other);
  peer.run();
  EXPECT_FALSE(one.is_cancelled());
  one.channel().write("late reply");
  one.release();
  EXPECT_EQ(peer.sent(), "late reply");
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

TEST(work_tokens, tell_their_holders_of_the_fin_whether_they_ask_before_or_after) {
  embedded_channel peer(no_handlers);
  const work_token token = peer.channel().begin_work();
  const future<void> early = token.input_closed();
  EXPECT_FALSE(early.is_done());
  peer.receive_fin();
  for (const future<void>& fin : {early, token.input_closed()}) EXPECT_EQ(code_of(fin), std::error_code());
}

TEST(work_tokens, neither_time_out_nor_close_before_fin) {
  embedded_channel peer(no_handlers);
  work_token token = peer.channel().begin_work();
  peer.advance(1h);
  token.release();
  peer.run();
  EXPECT_TRUE(peer.channel().is_open());
}

TEST(work_tokens, are_cancelled_after_sixty_seconds_without_output) {
  embedded_channel peer(no_handlers);
  const work_token token = peer.channel().begin_work();
  peer.receive_fin();
  peer.advance(59s);
  peer.channel().write("progress");
  peer.advance(60s - 1ms);
  EXPECT_FALSE(token.is_cancelled());
  peer.advance(10ms);
  EXPECT_TRUE(token.is_cancelled());
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(peer.channel().closed()), std::errc::timed_out);
}

TEST(work_tokens, learn_of_an_end_without_fin) {
  embedded_channel peer(no_handlers);
  const work_token token = peer.channel().begin_work();
  const future<void> fin = token.input_closed();
  peer.receive_reset();
  EXPECT_TRUE(token.is_cancelled());
  EXPECT_EQ(code_of(fin), std::errc::connection_reset);
}

}  // namespace
}  // namespace sluice::test::closing_test
