// How a connection ends: by a close from either side, by a failure, or by the peer's silence.

#include <sluice/handler/rate_limit.hpp>

#include "support/test_server.hpp"
#include "support/thrown_by.hpp"
#include "websocket/wired.hpp"

namespace sluice::test::closing_test {
namespace {

using namespace wire;

TEST(websocket_closing, sends_1000_behind_earlier_writes_and_then_fin) {
  connection ours;
  ours.write("last");
  ours.peer.channel().close();
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, "last"}, close_with(1000)));
  EXPECT_EQ(ours.sent_end(), output_end::fin);
}

TEST(websocket_closing, from_inside_a_read_keeps_the_replies_and_delivers_no_more) {
  connection ours({.then = [](pipeline& p) {
    p.add([](context& ctx, websocket::message whole) {
      whole.view() == "quit" ? ctx.close() : ctx.write(std::move(whole));
    });
  }});
  EXPECT_THAT(ours.answer_to({{text, "a"}, {text, "b"}, {text, "quit"}, {text, "c"}}),
              ElementsAre(frame{text, "a"}, frame{text, "b"}, close_with(1000)));
}

TEST(websocket_closing, with_a_written_close_sends_its_code_behind_what_later_handlers_hold) {
  connection ours({.then = [](pipeline& p) { p.add(cork()); }});
  ours.write("held");
  ours.write(websocket::close{4001, "κόσμε"});
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, "held"}, close_with(4001, "κόσμε")));
  EXPECT_EQ(ours.sent_end(), output_end::fin);
}

TEST(websocket_closing, with_no_code_sends_an_empty_frame) {
  connection ours;
  ours.write(websocket::close{websocket::close_code::none});
  EXPECT_THAT(ours.sent(), ElementsAre(frame{closing}));
}

TEST(websocket_closing, with_what_may_not_be_sent_is_a_failed_write) {
  for (const websocket::close& farewell : std::vector<websocket::close>{
           {1006}, {999}, {5000}, {1005, "reason"}, {1000, letters(124)}, {1000, "\xff"}}) {
    connection ours;
    ours.write(farewell);
    EXPECT_EQ(ours.next_error(), std::errc::invalid_argument);
    EXPECT_THAT(ours.sent(), IsEmpty());
  }
}

TEST(websocket_closing, only_the_output_reads_on_until_the_peers_close) {
  connection ours({.then = no_handlers});
  ours.peer.channel().shutdown_output();
  EXPECT_THAT(ours.answer_to({{ping}, {text, "late"}, close_with(1000)}), ElementsAre(close_with(1000)));
  EXPECT_EQ(ours.peer.next_read<websocket::message>()->view(), "late");
  EXPECT_THAT(ours.events, ElementsAre("close 1000 ", "end"));
  ours.peer.receive_fin();
  EXPECT_TRUE(outcome_of(ours.peer.channel().closed()));
}

class websocket_shutdown : public both_pollers {};
ON_BOTH_POLLERS(websocket_shutdown);

TEST_P(websocket_shutdown, sends_1001) {
  test_server server(on_poller(), [](pipeline& p) { p.add(websocket::server_codec()); });
  connected_pair ends = server.connect();
  server.loops().shutdown();
  EXPECT_THAT(decode(side::server, ends.far.read_to_end()), ElementsAre(close_with(1001)));
}

TEST(the_peers_close, is_an_event_and_waits_for_replies_that_are_being_worked_on) {
  connection ours;
  work_token work = ours.peer.channel().begin_work();
  EXPECT_THAT(ours.answer_to({close_with(4000, "bye")}), IsEmpty());
  EXPECT_THAT(ours.events, ElementsAre("close 4000 bye", "end"));
  ours.peer.receive_fin();
  ours.write("late");
  work.release();
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, "late"}, close_with(4000)));
  EXPECT_TRUE(outcome_of(ours.peer.channel().closed()));
}

TEST(the_peers_close, ends_the_input_after_the_end_of_its_batch) {
  journal calls;
  connection ours({.then = [&](pipeline& p) { add_echo(p.add("last", probe(calls))); }});
  calls.clear();
  ours.receive({{text, "a"}, {closing}});
  EXPECT_THAT(ours.events, ElementsAre("close 1005 ", "end"));
  calls.resize(2);
  EXPECT_THAT(calls, ElementsAre("last complete", "last input_closed"));
}

TEST(the_peers_close, and_its_errors_wait_behind_messages_that_a_pause_holds) {
  for (const frame& last : {close_with(1000), frame{0xff}}) {
    read_pause pause;
    connection ours({.then = [&](pipeline& p) {
      p.add([&](context& ctx, websocket::message whole) {
        if (whole.view() == "a") pause = ctx.pause_reading();
        ctx.write(std::move(whole));
      });
    }});
    EXPECT_THAT(ours.answer_to({{text, "a"}, {text, "b"}, last}), ElementsAre(frame{text, "a"}));
    EXPECT_THAT(ours.events, IsEmpty());
    pause.release();
    EXPECT_THAT(ours.sent(),
                ElementsAre(frame{text, "b"}, close_with(last.first_byte == closing ? 1000 : 1002)));
  }
}

TEST(a_websocket_that_fails, by_ending_with_no_close_frame_is_an_error_and_no_end_of_input) {
  connection ours;
  ours.peer.receive_fin();
  EXPECT_EQ(ours.next_error(), errc::truncated);
  EXPECT_THAT(ours.events, IsEmpty());
  EXPECT_EQ(ours.sent_end(), output_end::reset);
  EXPECT_EQ(error_of(ours.peer.channel().closed()), errc::truncated);
}

TEST(a_websocket_that_fails, sends_its_complete_replies_and_never_1000) {
  connection ours({.then = [](pipeline& p) {
    p.add([](context& ctx, websocket::message whole) {
      if (!whole.is_text()) throw std::runtime_error("unexpected");
      ctx.write(std::move(whole));
    });
  }});
  EXPECT_THAT(ours.answer_to({{text, "a"}, {binary}, close_with(1000)}), ElementsAre(frame{text, "a"}));
  EXPECT_EQ(ours.sent_end(), output_end::reset);
}

TEST(a_websocket_that_fails, ends_with_the_errors_code_whatever_a_handler_does_about_it) {
  for (const bool closes : {false, true}) {
    journal seen;
    connection ours({.then = [&](pipeline& p) {
      p.add(collector(seen).on("error", [&](context& ctx) {
        ctx.write("sorry");
        if (closes) ctx.close();
      }));
    }});
    EXPECT_THAT(ours.answer_to({{text, "\xff"}}), ElementsAre(frame{text, "sorry"}, close_with(1007)));
    EXPECT_EQ(ours.sent_end(), closes ? output_end::fin : output_end::reset);
  }
}

TEST(a_silent_peer, is_pinged_after_30_s_and_given_up_30_s_later) {
  connection ours;
  ours.peer.advance(30s - 1ms);
  EXPECT_THAT(ours.sent(), IsEmpty());
  ours.peer.advance(10ms);
  EXPECT_THAT(ours.sent(), ElementsAre(frame{ping}));
  ours.peer.advance(30s - 10ms);
  EXPECT_TRUE(ours.peer.channel().is_open());
  ours.peer.advance(20ms);
  EXPECT_EQ(ours.next_error(), std::errc::timed_out);
  EXPECT_THAT(ours.sent(), IsEmpty());
  EXPECT_EQ(error_of(ours.peer.channel().closed()), std::errc::timed_out);
}

TEST(a_silent_peer, that_answers_its_pings_stays) {
  connection ours;
  int pings = 0;
  for (int second = 0; second < 200; ++second) {
    ours.peer.advance(1s);
    if (ours.sent().empty()) continue;
    ++pings;
    ours.receive({{pong}});
  }
  EXPECT_EQ(pings, 5);
  EXPECT_TRUE(ours.peer.channel().is_open());
}

TEST(a_silent_peer, is_not_given_up_while_we_do_not_read) {
  connection ours;
  ours.peer.advance(31s);
  read_pause pause = ours.peer.channel().pause_reading();
  ours.peer.advance(10min);
  pause.release();
  ours.peer.advance(28s);
  EXPECT_TRUE(ours.peer.channel().is_open());
  ours.peer.advance(10s);
  EXPECT_EQ(ours.next_error(), std::errc::timed_out);
}

TEST(a_silent_peer, is_not_given_up_while_the_ping_is_behind_output_that_it_takes) {
  connection ours({.ours = side::client,
                   .then = [](pipeline& p) { p.add_first(write_limiter({.bytes_per_second = 10})); }});
  ours.write(letters(1000));
  ours.peer.advance(110s);
  EXPECT_THAT(ours.sent(), ElementsAre(frame{text, letters(1000)}, frame{ping}));
  ours.peer.advance(30s);
  EXPECT_EQ(ours.next_error(), std::errc::timed_out);
}

TEST(a_silent_peer, is_left_alone_where_pings_or_their_timeout_are_off) {
  connection unwatched({.options = {.ping_after = {}}});
  connection pinged({.options = {.pong_timeout = duration::max()}});
  pinged.peer.advance(100s);
  EXPECT_THAT(unwatched.sent(), IsEmpty());
  EXPECT_EQ(pinged.sent(), frames(3, {ping}));
  EXPECT_TRUE(unwatched.peer.channel().is_open() && pinged.peer.channel().is_open());
  EXPECT_EQ(thrown_by([] { websocket::server_codec({.ping_after = -1s}); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { websocket::server_codec({.pong_timeout = {}}); }), std::errc::invalid_argument);
}

TEST(pings, of_a_peer_that_does_not_read_cost_bounded_memory_and_the_last_is_answered) {
  connection ours(
      {.limits = {.high_water_mark = 1024, .low_water_mark = 512, .pause_when_unwritable = false}});
  ours.peer.set_peer_reading(false);
  for (int read = 0; read < 10; ++read) ours.receive(frames(200, {ping, letters(125)}));
  ours.receive({{ping, "last"}});
  EXPECT_LT(ours.peer.channel().queued_bytes(), 34 << 10);
  ours.peer.set_peer_reading(true);
  EXPECT_EQ(ours.sent().back(), (frame{pong, "last"}));
}

TEST(pings, can_be_written_and_their_pongs_observed) {
  connection ours;
  ours.write(websocket::ping{"7"});
  EXPECT_THAT(ours.answer_to({{pong, "7"}}), ElementsAre(frame{ping, "7"}));
  EXPECT_THAT(ours.events, ElementsAre("pong 7"));
  ours.write(websocket::ping{letters(126)});
  EXPECT_EQ(ours.next_error(), errc::too_long);
}

}  // namespace
}  // namespace sluice::test::closing_test
