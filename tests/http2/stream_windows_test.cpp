// Flow control is backpressure, in both directions.

#include "http2/server_stage.hpp"

namespace sluice::test::h2::stream_windows_test {
namespace {

/// Windows that never grow.
terms fixed_at(std::size_t window) {
  return {.multiplexing = {.initial_window = window, .max_window = window, .window_reserve = 0}};
}

terms with_clients_window(std::size_t window) {
  return {.start = magic + initial_window(window) + grant(0, largest_window / 2) + settings_ack()};
}

TEST(http2_input, is_announced_with_its_limits) {
  bare_codec server;
  EXPECT_EQ(server.peer.heard().settings,
            (std::map<unsigned, unsigned>{{3, 128}, {4, 256 * kib}, {6, 32 * kib}, {9, 1}}));
  EXPECT_EQ(default_window + server.peer.stream(0).granted, 64 * 1024 * kib);
  EXPECT_EQ(server.peer.heard().settings_answers, 1U);
}

TEST(http2_input, is_granted_exactly_what_is_delivered_a_quarter_of_a_window_at_a_time) {
  bare_codec server(fixed_at(1000));
  EXPECT_EQ(server.peer.says(post(1) + filler(1, 249)).stream(1).granted, 0U);
  EXPECT_EQ(server.peer.says(filler(1, 1)).stream(1).granted, 250U);
  EXPECT_EQ(server.peer.says(filler(1, 1000)).stream(1).granted, 1250U);
}

TEST(http2_input, is_neither_delivered_nor_granted_during_a_pause) {
  const std::string text = patterned_bytes(first_window);
  bare_codec server;
  const opened_stream& asked = server.open(post(1));
  read_pause pause = asked.own.pause_reading();
  EXPECT_EQ(server.peer.says(data(1, text)).after(10min).stream(1).granted, 0U);
  EXPECT_EQ(asked.body.size(), 0U);
  pause.release();
  EXPECT_EQ(server.peer.stream(1).granted, first_window);
  EXPECT_TRUE(asked.body == text);
}

TEST(http2_input, is_granted_only_as_far_as_a_slow_reader_has_come) {
  bare_codec server;
  read_pause pause;
  server.then = [&](context& ctx, const std::string& /*note*/) { pause = ctx.pause_reading(); };
  const opened_stream& asked = server.open(post(1) + filler(1, first_window));
  while (asked.body.size() != first_window) {
    ASSERT_TRUE(pause);
    pause.release();
    const std::size_t granted = server.peer.stream(1).granted;
    EXPECT_LE(granted, asked.body.size());
    EXPECT_LT(asked.body.size() - granted, 64 * kib);
  }
}

TEST(http2_input, keeps_its_end_behind_what_waits_also_when_the_connection_has_gone) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1));
  read_pause pause = asked.own.pause_reading();
  asked.write(plain("early"));
  server.peer.says(data(1, "a") + trailers(1, {{"t", "v"}})).receive_reset();
  EXPECT_THAT(asked.seen, ElementsAre("POST /"));
  pause.release();
  server.peer.run();
  EXPECT_EQ(asked.body, "a");
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "endt: v\r\n", "FIN", "inactive"));
}

TEST(http2_input, of_one_byte_frames_is_joined_during_a_pause) {
  const std::string text = patterned_bytes(4000);
  bare_codec server;
  const opened_stream& asked = server.open(post(1));
  read_pause pause = asked.own.pause_reading();
  std::string wire;
  for (const char each : text) wire += data(1, {&each, 1});
  server.peer.receive(wire);
  unsigned pieces = 0;
  server.then = [&](context& /*ctx*/, const std::string& /*note*/) { ++pieces; };
  pause.release();
  server.peer.run();
  EXPECT_TRUE(asked.body == text);
  EXPECT_LT(pieces, 20U);
}

TEST(http2_input, gets_its_padding_back_and_no_more) {
  for (const std::string payload :
       {"", "a", "0123456789012345678901234567890123456789012345678901234567890123456789"}) {
    bare_codec server(fixed_at(1000));
    const opened_stream& asked = server.open(post(1));
    const std::string body = '\x63' + payload + std::string(0x63, '\0');
    for (std::size_t sent = body.size(); sent <= 100 * body.size(); sent += body.size()) {
      ASSERT_LE(sent, 1000 + server.peer.stream(1).granted);
      ASSERT_LE(server.peer.says(frame(kind::data, padded, 1, body)).stream(1).granted, sent);
    }
    EXPECT_EQ(asked.body.size(), 100 * payload.size());
  }
}

TEST(http2_input, beyond_the_window_resets_its_stream) {
  bare_codec server(fixed_at(1000));
  const opened_stream& asked = server.open(post(1));
  const read_pause pause = asked.own.pause_reading();
  EXPECT_EQ(server.peer.says(filler(1, 1000)).answer(1), "");
  EXPECT_EQ(server.peer.says(last_data(1, "a")).answer(1), "FLOW_CONTROL_ERROR");
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "error", "inactive"));
}

TEST(http2_input, that_is_read_fast_has_the_largest_window_after_two_round_trips) {
  bare_codec server;
  server.open(post(1));
  std::size_t sent = 0;
  for (int trip = 0; trip < 2; ++trip) {
    const std::size_t window = first_window + server.peer.stream(1).granted - sent;
    server.peer.receive(filler(1, window));
    sent += window;
  }
  const std::size_t window = first_window + server.peer.stream(1).granted - sent;
  EXPECT_GT(window, 12 * 1024 * kib);
  EXPECT_LE(window, 16 * 1024 * kib);
}

TEST(http2_input, grows_only_out_of_the_reserve_which_ended_streams_give_back) {
  bare_codec server(
      {.multiplexing = {.initial_window = 1000, .max_window = 100'000, .window_reserve = 8000}});
  const auto growth_of = [&](unsigned id) {
    return server.peer.says(post(id) + filler(id, 1000)).stream(id).granted - 1000;
  };
  EXPECT_EQ(growth_of(1), 4000U);
  EXPECT_EQ(growth_of(3), 2000U);
  EXPECT_EQ(growth_of(5), 1000U);
  server.peer.receive(reset(1) + reset(3) + reset(5));
  EXPECT_EQ(growth_of(7), 4000U);
}

TEST(http2_input, that_is_sent_before_a_small_window_is_known_is_taken) {
  bare_codec server({.multiplexing = {.initial_window = 1000}, .start = magic + initial_window(1000)});
  const opened_stream& asked = server.open(post(1) + filler(1, 600) + settings_ack());
  upload(server.peer, 1, std::string(200'000, 'y'), 1000 - 600);
  EXPECT_EQ(asked.body.size(), 200'600U);
  EXPECT_EQ(server.peer.answer(1), "");
}

TEST(http2_input, flows_beside_127_stalled_streams) {
  constexpr std::size_t window = 1000;
  bare_codec server(fixed_at(window));
  server.peer.receive(for_streams(1, 128, [](unsigned id) { return post(id); }));
  std::vector<read_pause> pauses;
  for (std::size_t index = 1; index < 128; ++index)
    pauses.push_back(server.streams.at(index).own.pause_reading());
  server.peer.receive(for_streams(3, 127, [](unsigned id) { return filler(id, window); }));
  for (std::size_t sent = window; sent <= 300 * window; sent += window) {
    ASSERT_LE(sent, window + server.peer.stream(1).granted);
    ASSERT_LE(127 * window + sent, default_window + server.peer.stream(0).granted);
    server.peer.receive(filler(1, window));
  }
  EXPECT_EQ(server.streams[0].body.size(), 300 * window);
}

TEST(http2_input, of_streams_that_are_reset_leaks_no_window) {
  bare_codec server({.multiplexing = {.max_streams = 4, .initial_window = 20'000, .window_reserve = 0}});
  std::size_t sent = 0;
  for (unsigned id = 1; id < 100; id += 2) {
    ASSERT_LE(sent + 20'000, default_window + server.peer.stream(0).granted);
    const opened_stream& asked = server.open(post(id));
    const read_pause pause = asked.own.pause_reading();
    server.peer.receive(filler(id, 10'000));
    id % 4 == 1 ? server.peer.receive(reset(id)) : asked.own.abort();
    server.peer.receive(filler(id, 10'000));
    sent += 20'000;
    ASSERT_LE(default_window + server.peer.stream(0).granted, sent + 80'000);
  }
}

TEST(http2_output, keeps_to_the_window_and_turns_unwritable_while_that_is_closed) {
  const std::string text = patterned_bytes(200 * kib);
  bare_codec server(with_clients_window(10));
  const opened_stream& asked = server.open(get(1));
  asked.write(open_head(), text);
  EXPECT_EQ(server.peer.stream(1).body, text.substr(0, 10));
  EXPECT_FALSE(asked.own.is_writable());
  EXPECT_TRUE(server.peer.channel().is_writable());
  const future<void> room = asked.own.writable();
  EXPECT_EQ(server.peer.says(grant(1, 1)).stream(1).body.size(), 11U);
  EXPECT_FALSE(room.is_done());
  EXPECT_TRUE(server.peer.says(grant(1, text.size())).stream(1).body == text);
  EXPECT_TRUE(room.is_done());
}

TEST(http2_output, keeps_to_the_connections_window) {
  bare_codec server({.start = magic + initial_window(largest_window)});
  for (const unsigned id : {1U, 3U}) server.open(get(id)).write(plain(std::string(50'000, 'x')));
  const auto total = [&] { return server.peer.stream(1).body.size() + server.peer.stream(3).body.size(); };
  EXPECT_EQ(total(), default_window);
  server.peer.receive(grant(0, 100'000 - default_window));
  EXPECT_EQ(total(), 100'000U);
  EXPECT_TRUE(server.peer.stream(1).has_ended && server.peer.stream(3).has_ended);
}

TEST(http2_output, follows_settings_in_the_middle_of_a_body_also_below_zero) {
  const std::string text = patterned_bytes(100'000);
  bare_codec server(with_clients_window(0));
  server.open(get(1)).write(plain(text));
  const auto size_after = [&](const std::string& wire) {
    return server.peer.says(wire).stream(1).body.size();
  };
  EXPECT_EQ(server.peer.answer(1), "200...");
  EXPECT_EQ(size_after(initial_window(100)), 100U);
  EXPECT_EQ(size_after(initial_window(40)), 100U);
  EXPECT_EQ(size_after(grant(1, 60)), 100U);
  EXPECT_EQ(size_after(grant(1, 1)), 101U);
  EXPECT_EQ(size_after(initial_window(50'000) + initial_window(41)), 102U);
  EXPECT_TRUE(server.peer.says(initial_window(100'000)).answer(1) == "200 " + text);
}

TEST(http2_output, reads_a_source_only_as_fast_as_the_window_and_the_socket_allow) {
  for (const bool is_socket_full : {false, true}) {
    std::size_t made = 0;
    bare_codec server(with_clients_window(is_socket_full ? largest_window / 2 : 0));
    server.peer.set_peer_reading(!is_socket_full);
    server.open(get(1)).write(response(200, "", source([&](std::size_t most) {
                                         return (made += most) < 16 * 1024 * kib
                                                    ? bytes::wrap(std::string(most, 'x'))
                                                    : bytes();
                                       })));
    server.peer.run();
    EXPECT_GT(made, 0U);
    EXPECT_LT(made, 1024 * kib);
  }
}

TEST(http2_output, flows_beside_127_stalled_streams) {
  const std::string text = patterned_bytes(100 * kib);
  const bytes shared = bytes::copy_of(text);
  bare_codec server(with_clients_window(0));
  server.peer.receive(for_streams(1, 128, [](unsigned id) { return get(id); }));
  for (const opened_stream& each : server.streams) each.write(response(200, "", shared.share()));
  EXPECT_TRUE(server.peer.says(grant(255, text.size())).answer(255) == "200 " + text);
  EXPECT_EQ(server.peer.answer(1), "200...");
}

TEST(http2_output, of_large_responses_takes_turns_and_lets_a_small_one_pass) {
  bare_codec server({.start = magic + initial_window(largest_window)});
  for (const unsigned id : {1U, 3U, 5U}) server.open(get(id)).write(plain(std::string(2048 * kib, 'x')));
  server.open(get(7)).write(plain("small"));
  EXPECT_EQ(server.peer.says(grant(0, 64 * kib)).answer(7), "200 small");
  server.peer.receive(grant(0, 3000 * kib));
  for (const unsigned id : {1U, 3U, 5U})
    EXPECT_NEAR(static_cast<double>(server.peer.stream(id).body.size()), 1040.0 * kib, 250.0 * kib) << id;
}

TEST(http2_output, goes_by_the_clients_priorities) {
  bare_codec server({.start = magic + initial_window(largest_window)});
  server.peer.receive(get(1, "/", {{"priority", "u=5"}}) + get(3, "/", {{"priority", "u=1"}}));
  for (const opened_stream& each : server.streams) each.write(plain(std::string(100 * kib, 'x')));
  EXPECT_EQ(server.peer.stream(3).body.size(), default_window);
}

TEST(http2_output, that_fills_the_socket_keeps_no_input_waiting) {
  bare_codec server;
  server.peer.set_peer_reading(false);
  const opened_stream& large = server.open(get(1));
  large.write(plain(std::string(4096 * kib, 'x')));
  server.open(get(3) + reset(1)).write(plain("small"));
  EXPECT_EQ(large.own.state(), channel_state::closed);
  server.peer.set_peer_reading(true);
  EXPECT_EQ(server.peer.answer(3), "200 small");
  EXPECT_LT(server.peer.stream(1).body.size(), 1024 * kib);
}

}  // namespace
}  // namespace sluice::test::h2::stream_windows_test
