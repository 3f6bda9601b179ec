// What a client cannot make a server hold, do or wait for.

#include "http2/server_stage.hpp"

namespace sluice::test::h2::server_limits_test {
namespace {

using ::testing::EndsWith;

std::string times(std::size_t count, const std::string& text) {
  std::string all;
  while (count-- != 0) all += text;
  return all;
}

std::string gets(unsigned first, unsigned count) {
  return for_streams(first, count, [](unsigned id) { return get(id); });
}

TEST(http2_limits, refuse_a_stream_too_many_and_send_away_a_client_that_knows_the_limit) {
  bare_codec server({.start = magic + initial_window(default_window)});
  EXPECT_EQ(server.peer.says(gets(1, 129)).answer(257), "REFUSED_STREAM");
  EXPECT_EQ(server.streams.size(), 128U);
  server.streams[0].write(plain("a"));
  server.open(settings_ack() + get(259));
  EXPECT_THAT(server.peer.says(get(261)).goaways(), ElementsAre("259 PROTOCOL_ERROR"));
}

TEST(http2_limits, count_channels_that_outlast_their_streams) {
  bare_codec server({.multiplexing = {.max_streams = 2}});
  std::vector<read_pause> pauses;
  server.then = [&](context& ctx, const std::string& note) {
    if (note != "POST /") return;
    ctx.write(plain("a"));
    pauses.push_back(ctx.pause_reading());
  };
  const auto answer_to = [&](unsigned id) {
    return server.peer.says(post(id) + last_data(id, "unread")).answer(id);
  };
  for (const unsigned id : {1U, 3U, 5U, 7U}) EXPECT_EQ(answer_to(id), "200 a");
  EXPECT_EQ(answer_to(9), "REFUSED_STREAM");
  pauses.pop_back();
  EXPECT_EQ(answer_to(11), "200 a");
}

TEST(http2_limits, answer_a_large_head_with_431_and_a_long_target_with_414) {
  bare_codec server;
  const auto with_size = [](std::size_t size) {
    constexpr std::size_t of_the_rest =
        5 * 32 + std::string_view(":methodGET:schemehttp:authoritya:path/x").size();
    return field_list{{"x", std::string(size - of_the_rest, 'v')}};
  };
  server.peer.receive(get(1, "/", with_size(32 * kib + 1)) + get(3, "/" + std::string(8 * kib, 'p')) +
                      get(5, "/" + std::string(40 * kib, 'p')) + head(7, "/", with_size(40 * kib)) +
                      post(9, "/", with_size(40 * kib)));
  EXPECT_THAT(server.peer.answer(1), StartsWith("431 "));
  EXPECT_THAT(server.peer.answer(3), StartsWith("414 "));
  EXPECT_THAT(server.peer.answer(5), StartsWith("414 "));
  EXPECT_EQ(server.peer.answer(7), "431");
  EXPECT_THAT(server.peer.answer(9), EndsWith("\n NO_ERROR"));
  EXPECT_THAT(server.streams, IsEmpty());
  EXPECT_THAT(server.open(get(11, "/", with_size(32 * kib))).seen, ElementsAre("GET /"));
}

TEST(http2_limits, answer_large_trailers_with_431) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1) + trailers(1, {{"x", std::string(32 * kib, 'v')}}));
  EXPECT_EQ(server.peer.stream(1).statuses, "431");
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "failed 431", "inactive"));
}

TEST(http2_limits, reset_a_head_that_a_few_bytes_blow_up) {
  bare_codec server;
  std::string remembered = packed({{"x", std::string(4000, 'v')}});
  remembered[0] = '\x40';
  server.peer.receive(header_frames(1, request_block("GET", "/") + remembered + std::string(10'000, '\xbe')));
  EXPECT_EQ(server.peer.answer(1), "ENHANCE_YOUR_CALM");
  const opened_stream& next = server.open(header_frames(3, request_block("GET", "/") + '\xbe'));
  EXPECT_EQ(next.request->headers.find("x").value().size(), 4000U);
}

TEST(http2_limits, end_endless_continuation_frames) {
  bare_codec server;
  server.peer.receive(frame(kind::headers, 0, 1) + times(100, frame(kind::continuation, 0, 1)));
  EXPECT_THAT(server.peer.goaways(), ElementsAre("1 ENHANCE_YOUR_CALM"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http2_limits, end_a_connection_whose_control_frames_are_not_read) {
  for (const std::string& provoking : {ping(), initial_window(largest_window / 2), data(3, "abcd")}) {
    bare_codec server({.multiplexing = {.initial_window = 4, .max_window = 4, .max_queued_frames = 50}});
    server.peer.receive(get(1) + post(3));
    for (int round = 0; round < 10; ++round) server.peer.receive(times(40, provoking));
    server.peer.set_peer_reading(false);
    server.streams[0].write(plain(std::string(512 * kib, 'x')));
    EXPECT_TRUE(server.peer.says(times(40, provoking)).is_open());
    EXPECT_FALSE(server.peer.says(times(40, provoking)).is_open());
    server.peer.set_peer_reading(true);
    EXPECT_THAT(server.peer.goaways(), ElementsAre("3 ENHANCE_YOUR_CALM"));
  }
}

TEST(http2_limits, take_no_more_streams_after_fast_resets_but_finish_the_open_ones) {
  const std::vector<std::function<std::string(unsigned)>> ways{
      [](unsigned id) { return get(id) + reset(id); },
      [](unsigned id) { return get(id) + grant(id, largest_window); },
      [](unsigned id) { return post(id, "/", {{"content-length", "1"}}) + last_data(id, "ab"); },
      [](unsigned id) { return get(id, "/", {{"Malformed", "a"}}); }};
  for (const auto& waste : ways) {
    bare_codec server({.multiplexing = {.reset_burst = 10}});
    const opened_stream& honest = server.open(get(1));
    EXPECT_THAT(server.peer.says(for_streams(3, 5, waste)).goaways(), IsEmpty());
    for (unsigned id = 13; id < 100; id += 2) server.peer.receive(waste(id));
    EXPECT_THAT(server.peer.goaways(), ElementsAre(EndsWith("ENHANCE_YOUR_CALM")));
    EXPECT_LE(server.streams.size(), 12U);
    honest.write(plain("a"));
    EXPECT_EQ(server.peer.answer(1), "200 a");
    EXPECT_EQ(server.peer.sent_end(), output_end::fin);
  }
}

TEST(http2_limits, stop_fast_resets_within_one_read) {
  bare_codec server({.multiplexing = {.reset_burst = 10}});
  server.peer.receive(for_streams(1, 1000, [](unsigned id) { return get(id) + reset(id); }));
  EXPECT_EQ(server.streams.size(), 11U);
  EXPECT_THAT(server.peer.goaways(), ElementsAre("21 ENHANCE_YOUR_CALM"));
}

TEST(http2_limits, allow_resets_at_their_rate_and_any_of_streams_that_are_over) {
  bare_codec server({.multiplexing = {.reset_burst = 2, .resets_per_second = 1}});
  for (unsigned id = 1; id < 40; id += 4) {
    server.open(get(id)).write(plain("a"));
    server.peer.after(1s).receive(reset(id) + get(id + 2) + reset(id + 2));
  }
  EXPECT_THAT(server.peer.goaways(), IsEmpty());
}

/// The server looks at the time this often.
constexpr duration look = 7500ms;

/// Expects that `has_happened` comes to hold after `timeout`, and not before.
template <class Condition>
void expect_after(client& peer, duration timeout, Condition has_happened) {
  peer.advance(timeout - 1ms);
  EXPECT_FALSE(has_happened());
  peer.advance(look + 1s);
  EXPECT_TRUE(has_happened());
}

TEST(http2_timeouts, close_an_idle_connection_whatever_pings_it_sends) {
  bare_codec server;
  server.peer.after(70s);
  server.open(get(1)).write(plain("a"));
  server.peer.after(40s).receive(ping());
  expect_after(server.peer, 35s, [&] { return server.peer.sent_end() == output_end::fin; });
  EXPECT_THAT(server.peer.goaways(), ElementsAre("1 NO_ERROR"));
}

TEST(http2_timeouts, end_a_connection_whose_preface_or_head_takes_too_long) {
  for (const std::string& start : {std::string(magic), opening() + get(1).substr(0, 20)}) {
    bare_codec server({.start = start});
    server.peer.after(20s).receive(std::string(1, '\0'));
    expect_after(server.peer, 10s, [&] { return server.peer.sent_end() == output_end::fin; });
    EXPECT_THAT(server.peer.goaways(), ElementsAre(EndsWith("ENHANCE_YOUR_CALM")));
  }
}

TEST(http2_timeouts, do_not_take_the_trailers_of_a_stream_that_was_reset_for_a_stalled_head) {
  bare_codec server;
  const std::string end = trailers(3, {{"t", "v"}});
  server.peer.receive(get(1) + post(3) + end.substr(0, 10));
  server.streams[1].own.abort();
  EXPECT_TRUE(server.peer.says(end.substr(10)).after(10min).is_open());
}

TEST(http2_timeouts, answer_a_stalled_body_with_408_or_a_reset) {
  bare_codec server;
  server.peer.receive(post(1) + post(3));
  server.streams[1].write(open_head());
  server.peer.after(50s).receive(data(1, "a") + data(3, "a"));
  server.peer.after(30s).receive(data(1, ""));
  expect_after(server.peer, 30s, [&] { return server.peer.stream(1).statuses == "408"; });
  EXPECT_EQ(server.peer.stream(1).reset, "NO_ERROR");
  EXPECT_EQ(server.peer.answer(3), "200... INTERNAL_ERROR");
  for (const opened_stream& each : server.streams)
    EXPECT_THAT(each.seen, ElementsAre("POST /", "failed 408", "inactive"));
  EXPECT_TRUE(server.peer.is_open());
}

TEST(http2_timeouts, do_not_run_during_a_pause_before_a_go_ahead_or_while_a_handler_works) {
  bare_codec server;
  server.peer.receive(post(1) + post(3, "/", {{"expect", "100-continue"}}) + get(5) + get(7));
  read_pause pause = server.streams[0].own.pause_reading();
  server.streams[3].write(open_head(), "a");
  server.peer.after(10min);
  for (const opened_stream& each : server.streams) EXPECT_EQ(each.seen.size(), 1U);
  pause.release();
  server.streams[1].write(http::go_ahead{0});
  expect_after(server.peer, 60s, [&] {
    return server.peer.stream(1).statuses + server.peer.stream(3).statuses == "408100 408";
  });
}

TEST(http2_timeouts, do_not_run_while_the_connection_is_paused) {
  bare_codec server;
  server.peer.receive(post(1) + get(3).substr(0, 20));
  const read_pause pause = server.peer.channel().pause_reading();
  EXPECT_TRUE(server.peer.after(10min).is_open());
  EXPECT_EQ(server.peer.answer(1), "");
}

TEST(http2_timeouts, reset_a_response_whose_window_stays_closed_but_not_a_slow_one) {
  bare_codec server({.start = magic + initial_window(0)});
  server.open(get(1)).write(plain("abcdef"));
  for (int round = 0; round < 3; ++round) server.peer.after(50s).receive(grant(1, 1));
  expect_after(server.peer, 60s, [&] { return server.peer.answer(1) == "200 abc... CANCEL"; });
  EXPECT_EQ(server.streams[0].failure.value(), std::errc::timed_out);
  EXPECT_TRUE(server.peer.is_open());
}

TEST(http2_timeouts, abort_a_connection_whose_window_stays_closed_to_data_or_to_an_end) {
  for (const std::string rest : {"more", ""}) {
    bare_codec server({.start = magic + initial_window(largest_window)});
    const opened_stream& asked = server.open(get(1));
    asked.write(open_head(), std::string(default_window, 'x'));
    server.peer.after(10min);
    asked.write(rest, http::body_end());
    expect_after(server.peer, 60s, [&] { return server.peer.sent_end() == output_end::reset; });
  }
}

TEST(http2_timeouts, abort_a_connection_that_is_not_read) {
  bare_codec server;
  server.peer.set_peer_reading(false);
  server.open(get(1)).write(plain(std::string(1024 * kib, 'x')));
  expect_after(server.peer, 60s, [&] { return server.peer.sent_end() == output_end::reset; });
  EXPECT_EQ(server.streams[0].own.state(), channel_state::closed);
}

}  // namespace
}  // namespace sluice::test::h2::server_limits_test
