// A secure channel until its handshake is done.

#include "support/thrown_by.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::channel_opening_test {
namespace {

using opening = secured;
IN_SETTINGS(opening, server_1_3, client_1_3, server_1_2, client_1_2);

TEST_P(opening, later_handlers_become_active_after_the_handshake) {
  open([&](pipeline& p) {
    p.add(probe(seen).on("active", [](context& ctx) { EXPECT_TRUE(ctx.channel().get(tls::negotiated)); }));
  });
  EXPECT_THAT(seen, ElementsAre("added"));
  shake_hands(*near, far);
  ASSERT_GE(seen.size(), 2U);
  EXPECT_EQ(seen[1], "active");
}

TEST_P(opening, early_writes_of_every_kind_arrive_in_order_before_the_close) {
  const std::string content = patterned_bytes(200'000);
  std::optional<tracked_write> tracked;
  open([&](pipeline& p) {
    p.channel().write("one");
    p.channel().flush();
    tracked = p.channel().write_tracked("two");
    p.channel().write(file_holding(content));
    p.channel().write("three");
    p.channel().close();
  });
  EXPECT_FALSE(tracked->done().is_done());
  shake_hands(*near, far);
  EXPECT_TRUE(arrived() == "onetwo" + content + "three");
  EXPECT_TRUE(far.saw_close_notify);
  EXPECT_EQ(near->sent_end(), output_end::fin);
  EXPECT_EQ(code_of(tracked->done()), std::error_code());
  near->receive_fin();
  EXPECT_EQ(outcome(), std::error_code());
}

TEST_P(opening, an_early_half_close_waits_for_the_handshake_and_input_goes_on) {
  open(collect_lines());
  connection().shutdown_output();
  EXPECT_EQ(near->sent_end(), output_end::none);
  shake_hands(*near, far);
  EXPECT_TRUE(far.saw_close_notify);
  const std::string reply = far.encrypt("reply\n");
  near->receive(reply + far.close_notify());
  near->receive_fin();
  EXPECT_THAT(seen, ElementsAre("reply", "FIN"));
  EXPECT_EQ(outcome(), std::error_code());
}

TEST_P(opening, neither_a_pause_nor_a_mass_of_early_writes_stalls_the_handshake) {
  const std::string content = patterned_bytes(300'000);
  open();
  const read_pause pause = connection().pause_reading();
  connection().write(std::string_view(content));
  EXPECT_FALSE(connection().is_writable());
  shake_hands(*near, far);
  EXPECT_TRUE(arrived() == content);
  EXPECT_TRUE(connection().is_writable());
  near->receive(far.encrypt("waits"));
  EXPECT_FALSE(near->next_read<bytes>());
}

TEST_P(opening, any_split_of_the_handshake_and_the_records_gives_the_same_messages) {
  for (const std::size_t piece : {1U, 2U, 5U, 7U, 100U}) {
    open(collect_lines());
    const auto trickle = [&](std::string_view wire) {
      for (std::size_t at = 0; at < wire.size(); at += piece) near->receive(wire.substr(at, piece));
    };
    for (std::string wire; !(wire = far.answer(near->sent())).empty();) trickle(wire);
    trickle(far.encrypt("one\ntw"));
    trickle(far.encrypt("o\n"));
    trickle(far.close_notify());
    EXPECT_THAT(seen, ElementsAre("one", "two", "FIN")) << piece;
  }
}

using giving_up = secured;
IN_SETTINGS(giving_up, server_1_3, client_1_3);

TEST_P(giving_up, a_handshake_times_out_after_ten_seconds_and_fails_what_waited_for_it) {
  open();
  const tracked_write tracked = connection().write_tracked("secret");
  connection().close();
  near->advance(9999ms);
  EXPECT_EQ(near->sent_end(), output_end::none);
  near->advance(1s);
  EXPECT_EQ(outcome(), std::errc::timed_out);
  EXPECT_EQ(code_of(tracked.done()), std::errc::timed_out);
  EXPECT_TRUE(was_reset());
  EXPECT_FALSE(near->sent().contains("secret"));
}

TEST_P(giving_up, a_finished_handshake_does_not_time_out) {
  connect();
  near->advance(1h);
  EXPECT_TRUE(connection().is_open());
}

TEST_P(giving_up, a_close_with_nothing_written_does_not_wait_for_the_handshake) {
  open();
  connection().close();
  EXPECT_EQ(near->sent_end(), output_end::fin);
  near->receive(far.answer(near->sent()));
  near->receive_fin();
  EXPECT_EQ(outcome(), std::error_code());
}

TEST_P(giving_up, a_peer_that_leaves_fails_the_channel_and_no_later_handler_becomes_active) {
  open([&](pipeline& p) { p.add(probe(seen)); });
  near->receive_fin();
  EXPECT_EQ(outcome(), std::errc::connection_reset);
  EXPECT_THAT(seen, ElementsAre("added", HasSubstr("error handshake"), "removed"));
}

TEST_P(giving_up, a_handler_that_answers_the_error_with_a_close_does_not_hide_the_cause) {
  open([&](pipeline& p) { p.add(collector(seen).on("error", [](context& ctx) { ctx.close(); })); });
  near->receive("this is not TLS at all");
  EXPECT_EQ(outcome(), tls::errc::protocol);
  EXPECT_TRUE(was_reset());
}

TEST_P(giving_up, early_writes_count_towards_the_limit) {
  open(no_handlers, {.high_water_mark = 1000, .low_water_mark = 500, .write_limit = 5000});
  for (int count = 0; count < 60; ++count) connection().write(std::string(100, 'x'));
  EXPECT_EQ(outcome(), errc::write_limit);
}

TEST_P(giving_up, a_failure_sends_the_early_writes_but_no_close_notify) {
  open();
  connection().write("sorry");
  connection().fail(error(errc::malformed, "go on"));
  shake_hands(*near, far);
  EXPECT_EQ(arrived(), "sorry");
  EXPECT_FALSE(far.saw_close_notify);
  EXPECT_EQ(outcome(), errc::malformed);
}

using first_flight = secured;
IN_SETTINGS(first_flight, server_1_3);

TEST_P(first_flight, data_and_close_notify_that_come_with_the_last_handshake_message_are_delivered) {
  open(collect_lines());
  near->receive(far.answer());
  std::string wire = far.answer(near->sent());
  wire += far.encrypt("hello\n");
  near->receive(wire + far.close_notify());
  EXPECT_THAT(seen, ElementsAre("hello", "FIN"));
}

using either_way = secured;
IN_SETTINGS(either_way, server_1_3);

pipeline_builder or_plain_then(const pipeline_builder& add_later) {
  return [=](pipeline& p) { add_later(p.add("tls", tls::codec::or_plain(serving_context()))); };
}

TEST_P(either_way, a_client_that_speaks_tls_gets_it_however_slowly_it_begins) {
  open_plain(or_plain_then(collect_lines()));
  connection().write("greeting");
  const std::string hello = far.answer();
  near->receive(hello.substr(0, 3));
  near->advance(2s);
  near->receive(hello.substr(3));
  shake_hands(*near, far);
  near->receive(far.encrypt("secure\n"));
  EXPECT_THAT(seen, ElementsAre("secure"));
  EXPECT_EQ(arrived(), "greeting\n");
}

TEST_P(either_way, a_client_that_speaks_plain_text_loses_no_byte) {
  for (const std::string text : {"GET /\n", "\x16\x03 not a hello\n", "\x16\n"}) {
    open_plain(or_plain_then(collect_lines()));
    connection().write("greeting");
    for (const char byte : text) near->receive(std::string(1, byte));
    EXPECT_THAT(seen, ElementsAre(text.substr(0, text.size() - 1)));
    EXPECT_EQ(near->sent(), "greeting\n");
    EXPECT_FALSE(connection().get(tls::negotiated));
    EXPECT_EQ(near->pipeline().find<tls::codec>(), nullptr);
  }
}

TEST_P(either_way, a_silent_client_is_greeted_in_plain_text) {
  open_plain(or_plain_then(no_handlers));
  connection().write("greeting");
  connection().close();
  near->advance(999ms);
  EXPECT_EQ(near->sent(), "");
  near->advance(10ms);
  EXPECT_EQ(near->sent(), "greeting");
  EXPECT_EQ(near->sent_end(), output_end::fin);
}

TEST_P(either_way, input_that_ends_before_it_is_told_apart_is_plain_text) {
  open_plain(or_plain_then([&](pipeline& p) { p.add(probe(seen)); }));
  near->receive("\x16");
  near->receive_fin();
  EXPECT_THAT(seen, ElementsAre("added", "active", "read \x16", "complete", "input_closed", "flush", "close",
                                "inactive", "removed"));
  EXPECT_EQ(outcome(), std::error_code());
}

TEST(a_tls_timeout, of_zero_is_refused_at_once_and_not_in_each_handshake) {
  tls::server_options serving = serving_options();
  serving.handshake_timeout = {};
  EXPECT_EQ(thrown_by([&] { tls::server_context{serving}; }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { tls::client_context({.handshake_timeout = {}}); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { tls::codec::or_plain(serving_context(), {}); }), std::errc::invalid_argument);
}

TEST_P(opening, a_codec_cannot_serve_two_channels) {
  const auto shared = std::make_shared<tls::codec>(make_codec());
  const auto build = [&](pipeline& p) { repeat_bytes(p.add(shared)); };
  open_plain(build);
  EXPECT_THROW(embedded_channel{build}, error);
  shake_hands(*near, far);
  EXPECT_THROW(embedded_channel{build}, error);
  near->receive(far.encrypt("only for the first"));
  EXPECT_EQ(arrived(), "only for the first");
}

TEST_P(opening, a_codec_tells_a_shutdown_that_a_record_is_arriving) {
  open_plain([&](pipeline& p) { repeat_bytes(p.add(make_codec())); });
  shake_hands(*near, far);
  const handler& codec = *near->pipeline().find<tls::codec>();
  const std::string record = far.encrypt("one record");
  for (const char each : record.substr(0, record.size() - 1)) {
    const std::size_t before = codec.partial_input();
    near->receive(std::string(1, each));
    EXPECT_GT(codec.partial_input(), before);
  }
  near->receive(record.substr(record.size() - 1));
  EXPECT_EQ(codec.partial_input(), 0U);
}

}  // namespace
}  // namespace sluice::test::channel_opening_test
