// A server's connection: how it is chosen, its pings, and how it ends.

#include <sluice/sluice.hpp>

#include "http2/server_stage.hpp"
#include "support/thrown_by.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::h2::server_connection_test {
namespace {

constexpr const char* old_request = "PUT / HTTP/1.1\r\nHost: a\r\n\r\n";
const std::string notice = std::to_string(largest_window) + " NO_ERROR";

/// It answers with the version, and with what ALPN has chosen.
pipeline_builder either_version() {
  return http2::serve([](pipeline& p) {
    p.add([](context& ctx, http::request_head asked) {
      const std::optional<tls::session> secure = ctx.channel().get(tls::negotiated);
      ctx.write(plain((asked.version == http::version::http_2 ? "new" : "old") +
                      (secure ? ":" + secure->protocol : "")));
    });
  });
}

TEST(http2_choice, goes_by_the_preface_however_it_is_split) {
  const auto split = [](const std::string& wire, std::size_t at, client& peer) -> client& {
    return peer.says(wire.substr(0, at)).says(wire.substr(at));
  };
  const std::string wire = opening() + get(1);
  for (std::size_t at = 1; at < wire.size(); ++at) {
    client peer(either_version(), "");
    EXPECT_EQ(split(wire, at, peer).answer(1), "200 new") << at;
  }
  for (const std::string old : {old_request, "PRIME / HTTP/1.1\r\nHost: a\r\n\r\n"}) {
    for (std::size_t at = 1; at < old.size(); ++at) {
      client peer(either_version(), "");
      EXPECT_THAT(split(old, at, peer).sent(), ::testing::EndsWith("\r\n\r\nold")) << at;
    }
  }
}

TEST(http2_choice, sends_nothing_first_and_closes_a_silent_connection) {
  client peer(either_version(), "");
  EXPECT_TRUE(peer.after(74s).is_open());
  EXPECT_EQ(peer.after(2s).sent_end(), output_end::fin);
  EXPECT_EQ(peer.sent(), "");
}

std::string answer_over_tls(std::string_view offered, const std::string& request) {
  testing::embedded_channel near([](pipeline& p) { either_version()(p.add(tls::codec(serving_context()))); });
  tls_peer far;
  SSL_set_alpn_protos(far.native(), reinterpret_cast<const unsigned char*>(offered.data()),
                      static_cast<unsigned>(offered.size()));
  shake_hands(near, far);
  near.receive(far.encrypt(request));
  const std::string wire = far.early_text + far.decrypt(near.sent());
  if (wire.starts_with("HTTP/1.1 ")) return wire.substr(wire.find("\r\n\r\n") + 4);
  transcript heard;
  heard.add(wire);
  return heard.goaways.empty() ? heard.streams[1].body : heard.goaways[0];
}

TEST(http2_choice, goes_by_alpn_and_without_that_by_the_preface) {
  EXPECT_EQ(answer_over_tls("\10http/1.1\2h2", opening() + get(1)), "new:h2");
  EXPECT_EQ(answer_over_tls("\10http/1.1", old_request), "old:http/1.1");
  EXPECT_EQ(answer_over_tls("", opening() + get(1)), "new:");
  EXPECT_EQ(answer_over_tls("", old_request), "old:");
  EXPECT_EQ(answer_over_tls("\2h2", old_request), "0 PROTOCOL_ERROR");
}

TEST(http2_connection, answers_a_broken_rule_with_goaway_and_cuts_its_streams) {
  const field_list cases{{data(0, "a"), "PROTOCOL_ERROR"},
                         {data(9, "a"), "PROTOCOL_ERROR"},
                         {get(2), "PROTOCOL_ERROR"},
                         {last_data(1, "a"), "STREAM_CLOSED"},
                         {frame(kind::ping, 0, 0, "short"), "FRAME_SIZE_ERROR"},
                         {frame(unknown_kind, 0, 0, std::string(largest_frame + 1, 'x')), "FRAME_SIZE_ERROR"},
                         {frame(kind::continuation, end_headers, 1), "PROTOCOL_ERROR"},
                         {frame(kind::push_promise, end_headers, 1, big_endian(2)), "PROTOCOL_ERROR"},
                         {grant(0, largest_window), "FLOW_CONTROL_ERROR"},
                         {initial_window(largest_window + 1), "FLOW_CONTROL_ERROR"},
                         {header_frames(3, "\x80"), "COMPRESSION_ERROR"}};
  for (const auto& [wire, code] : cases) {
    bare_codec server;
    const opened_stream& asked = server.open(get(1));
    EXPECT_THAT(server.peer.says(wire + get(11)).goaways(), ElementsAre(::testing::EndsWith(code)));
    EXPECT_EQ(server.peer.sent_end(), output_end::fin);
    EXPECT_EQ(server.streams.size(), 1U);
    EXPECT_THAT(asked.seen, ElementsAre("GET /", "error", "inactive"));
    EXPECT_THAT(asked.failure.value().message(), HasSubstr(code));
    EXPECT_THAT(server.log.lines(), IsEmpty());
  }
}

TEST(http2_connection, refuses_a_wrong_preface) {
  for (const std::string& start : {std::string("PRI * HTTP/2.0\r\n\r\nXX\r\n\r\n"), magic + ping()}) {
    client peer(either_version(), start);
    EXPECT_THAT(peer.goaways(), ElementsAre("0 PROTOCOL_ERROR"));
    EXPECT_EQ(peer.sent_end(), output_end::fin);
  }
}

TEST(http2_connection, takes_no_bytes_from_others) {
  bare_codec server;
  server.peer.channel().write("raw");
  EXPECT_EQ(code_of(server.peer.next_error()), errc::unhandled_message);
}

TEST(http2_connection, refuses_options_that_cannot_work) {
  for (const http2::options& bad : {http2::options{.max_streams = 0},
                                    {.max_streams = 1 << 20},
                                    {.initial_window = 0},
                                    {.max_window = 1},
                                    {.max_queued_frames = 0},
                                    {.reset_burst = 0},
                                    {.ping_timeout = {}}}) {
    EXPECT_EQ(thrown_by([&] { http2::serve(http::router(), {}, bad); }), std::errc::invalid_argument);
    EXPECT_EQ(thrown_by([&] { http2::server_codec(no_handlers, {}, bad); }), std::errc::invalid_argument);
  }
  EXPECT_EQ(thrown_by([] { http2::serve(pipeline_builder()); }), std::errc::invalid_argument);
}

TEST(http2_pings, are_answered_and_give_the_round_trips_time) {
  bare_codec server;
  EXPECT_THAT(server.peer.says(ping("abcdefgh")).heard().ping_answers, ElementsAre("abcdefgh"));
  const future<duration> trip = http2::ping(server.open(get(1)).own);
  server.peer.after(3s).receive(frame(kind::ping, ack, 0, "not ours"));
  EXPECT_FALSE(trip.is_done());
  server.peer.answer_last_ping();
  EXPECT_EQ(trip.get(), 3s);
  EXPECT_TRUE(server.peer.after(10min).is_open());
}

TEST(http2_pings, abort_a_connection_that_is_silent_but_not_one_that_is_busy) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1));
  const future<duration> trip = http2::ping(server.peer.channel());
  for (int round = 0; round < 4; ++round) server.peer.after(14s).receive(data(1, "a"));
  EXPECT_TRUE(server.peer.after(14s).is_open());
  EXPECT_EQ(server.peer.after(16s).sent_end(), output_end::reset);
  EXPECT_TRUE(has_failed(trip));
  EXPECT_EQ(asked.failure.value(), std::errc::connection_reset);
  EXPECT_TRUE(has_failed(http2::ping(server.peer.channel())));
}

TEST(http2_going_away, closes_an_idle_connection_at_once) {
  bare_codec server;
  server.open(get(1)).write(plain("a"));
  server.peer.run();
  http2::go_away(server.peer.channel());
  EXPECT_THAT(server.peer.goaways(), ElementsAre("1 NO_ERROR"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http2_going_away, takes_requests_for_one_round_trip_and_answers_all_that_it_took) {
  bare_codec server;
  const opened_stream& first = server.open(post(1));
  http2::go_away(first.own);
  EXPECT_THAT(server.peer.goaways(), ElementsAre(notice));
  const opened_stream& on_its_way = server.open(get(3));
  server.peer.receive(frame(kind::ping, ack, 0, server.peer.heard().pings.at(0)) + get(5));
  EXPECT_THAT(server.peer.says(post(7) + data(7, "a")).goaways(), ElementsAre(notice, "3 NO_ERROR"));
  EXPECT_EQ(server.streams.size(), 2U);
  on_its_way.write(plain("b"));
  EXPECT_TRUE(server.peer.says(last_data(1, "a")).is_open());
  first.write(plain(first.body));
  EXPECT_EQ(server.peer.answer(1) + ", " + server.peer.answer(3), "200 a, 200 b");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http2_going_away, waits_for_a_head_that_has_begun_but_not_for_the_ping) {
  bare_codec server;
  const std::string request = get(3);
  server.open(get(1) + request.substr(0, 20));
  http2::go_away(server.peer.channel());
  server.streams[0].write(plain("a"));
  EXPECT_THAT(server.peer.goaways(), ElementsAre(notice, "3 NO_ERROR"));
  server.open(request.substr(20)).write(plain("b"));
  EXPECT_EQ(server.peer.answer(3), "200 b");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

struct goaway_notes : observer<http2::going_away> {
  explicit goaway_notes(std::optional<http2::going_away>& into) : seen(&into) {}
  void on_event(context& /*ctx*/, const http2::going_away& event) override { *seen = event; }

  std::optional<http2::going_away>* seen;
};

TEST(http2_going_away, by_the_client_is_an_event_and_lets_its_streams_finish) {
  std::optional<http2::going_away> seen;
  bare_codec server;
  server.peer.pipeline().add(goaway_notes(seen));
  server.open(get(1) + goaway(11, "why")).write(plain("a"));
  EXPECT_EQ(seen.value().code, reset_code::enhance_your_calm);
  EXPECT_EQ(seen->reason, "why");
  EXPECT_EQ(server.peer.answer(1), "200 a");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http2_connection, that_is_closed_sends_what_is_ready_and_cuts_the_rest) {
  bare_codec server;
  server.peer.receive(get(1) + get(3));
  server.streams[0].write(plain("whole"));
  server.streams[1].write(open_head());
  server.peer.channel().close();
  EXPECT_EQ(server.peer.answer(1) + ", " + server.peer.answer(3), "200 whole, 200...");
  EXPECT_THAT(server.peer.goaways(), ElementsAre("3 NO_ERROR"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
  EXPECT_EQ(code_of(server.streams[1].own.closed()), std::errc::connection_reset);
}

TEST(http2_connection, that_fails_cuts_its_streams_without_waiting_for_the_socket) {
  bare_codec server;
  server.peer.set_peer_reading(false);
  const opened_stream& asked = server.open(get(1) + ping());
  server.peer.channel().fail(error(errc::malformed, "test"));
  server.peer.run();
  EXPECT_EQ(code_of(asked.own.closed()), std::errc::connection_reset);
}

TEST(http2_connection, answers_whole_requests_after_the_clients_fin_and_fails_cut_ones) {
  bare_codec server;
  server.peer.receive(get(1) + post(3) + data(3, "a") + post(5));
  server.streams[2].write(plain("early"));
  server.peer.receive_fin();
  EXPECT_THAT(server.streams[1].seen, ElementsAre("POST /", "error", "inactive"));
  EXPECT_THAT(server.streams[2].seen, ElementsAre("POST /", "inactive"));
  EXPECT_TRUE(server.peer.after(59s).is_open());
  server.streams[0].write(plain("late"));
  EXPECT_EQ(server.peer.answer(1) + ", " + server.peer.answer(3) + ", " + server.peer.answer(5),
            "200 late, CANCEL, 200 early NO_ERROR");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http2_connection, cancels_a_handler_that_stays_silent_after_the_clients_fin) {
  bare_codec server;
  const opened_stream& asked = server.open(get(1));
  server.peer.receive_fin();
  EXPECT_EQ(server.peer.after(70s).sent_end(), output_end::reset);
  EXPECT_EQ(asked.own.state(), channel_state::closed);
}

}  // namespace
}  // namespace sluice::test::h2::server_connection_test
