// How heads and bodies map to frames, and which are refused (RFC 9113, section 8).

#include "http2/server_stage.hpp"

namespace sluice::test::h2::server_messages_test {
namespace {

TEST(http2_requests, have_a_host_joined_cookies_and_their_version) {
  bare_codec server;
  const opened_stream& asked =
      server.open(get(1, "/p?q", {{"cookie", "a=1"}, {"x", ""}, {"host", "A"}, {"cookie", "b=2"}}));
  EXPECT_THAT(asked.seen, ElementsAre("GET /p?q"));
  EXPECT_EQ(asked.request->headers.text(), "host: a\r\nx: \r\ncookie: a=1; b=2\r\n");
  EXPECT_EQ(asked.request->version, http::version::http_2);
  EXPECT_FALSE(asked.request->has_body);

  const field_list without_authority{
      {":method", "OPTIONS"}, {":scheme", "http"}, {":path", "*"}, {"host", "b"}};
  const opened_stream& next = server.open(header_frames(3, packed(without_authority)));
  EXPECT_THAT(next.seen, ElementsAre("OPTIONS *"));
  EXPECT_EQ(next.request->headers.text(), "host: b\r\n");
}

TEST(http2_requests, have_a_body_unless_the_head_ends_the_stream) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1) + data(1, "") + last_data(1));
  EXPECT_TRUE(asked.request->has_body);
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "end"));
}

TEST(http2_requests, may_have_any_byte_in_a_field_or_a_target_that_http_1_allows_there) {
  const auto build = http2::serve([](pipeline& p) {
    p.add([](context& ctx, http::request_head /*asked*/) { ctx.write(response(204)); });
  });
  client peer(build);
  unsigned id = 1;
  const auto compare = [&](const std::string& target, const std::string& name, const std::string& value) {
    client old(build, "GET " + target + " HTTP/1.1\r\nHost: a\r\n" + name + ": " + value + "\r\n\r\n");
    const bool is_taken = old.sent().starts_with("HTTP/1.1 204");
    EXPECT_EQ(peer.says(get(id, target, {{name, value}})).answer(id), is_taken ? "204" : "PROTOCOL_ERROR")
        << target << ' ' << name << ": " << value;
    id += 2;
  };
  for (int code = 0; code < 256; ++code) {
    const std::string text{'a', static_cast<char>(code), 'b'};
    compare("/" + text, "x", "v");
    compare("/", "x", text);
    if (code != ':' && (code < 'A' || code > 'Z')) compare("/", text, "v");
  }
}

TEST(http2_requests, do_not_depend_on_how_the_bytes_are_split) {
  const std::string block = request_block("PUT", "/p");
  const std::string wire = opening() + frame(kind::headers, padded, 1, "\2" + block.substr(0, 9) + "  ") +
                           frame(kind::continuation, end_headers, 1, block.substr(9)) + data(1, "ab") +
                           frame(unknown_kind, 0xff, 1, "?") + frame(kind::priority, 0, 9, big_endian(0, 5)) +
                           frame(kind::data, padded, 1, "\3cd   ") + trailers(1, {{"t", "v"}});
  for (std::size_t step = 1; step <= wire.size(); step += 1 + step / 8) {
    bare_codec server({.start = ""});
    for (std::size_t at = 0; at < wire.size(); at += step) server.peer.receive(wire.substr(at, step));
    EXPECT_THAT(server.streams.at(0).seen, ElementsAre("PUT /p", "endt: v\r\n"));
    EXPECT_EQ(server.streams.at(0).body, "abcd");
  }
}

TEST(http2_requests, that_are_malformed_are_reset_unseen_and_spoil_no_other) {
  const field_list bad_fields{{"Upper", "a"},
                              {"connection", "close"},
                              {"transfer-encoding", "chunked"},
                              {"te", "gzip"},
                              {":status", "200"},
                              {":path", "/again"},
                              {"a", "b\r\nc: d"},
                              {"a", {"b\0", 2}},
                              {"a b", "c"},
                              {"a", " b"},
                              {"", "a"},
                              {"content-length", "x"}};
  std::vector<std::string> blocks{packed({{":method", "GET"}, {":scheme", "http"}, {":path", "/"}}),
                                  packed({{":method", "GET"}, {":scheme", "http"}, {":authority", "a"}}),
                                  request_block("GET", ""),
                                  request_block("GET", "/a b"),
                                  request_block("GET", "a"),
                                  request_block("G T", "/"),
                                  request_block("CONNECT", "/")};
  for (const auto& each : bad_fields)
    blocks.push_back(request_block("GET", "/", {{"cookie", "spoilt"}, each}));
  bare_codec server;
  unsigned id = 1;
  for (const std::string& each : blocks) {
    EXPECT_EQ(server.peer.says(header_frames(id, each)).answer(id), "PROTOCOL_ERROR") << each;
    id += 2;
  }
  EXPECT_THAT(server.streams, IsEmpty());
  EXPECT_EQ(server.open(get(id)).request->headers.text(), "host: a\r\n");
}

TEST(http2_requests, with_a_bad_host_or_target_get_400_unseen) {
  const auto with = [](const std::string& scheme, const std::string& authority, const std::string& path) {
    return packed({{":method", "GET"}, {":scheme", scheme}, {":authority", authority}, {":path", path}});
  };
  bare_codec server;
  server.peer.receive(get(1, "/", {{"host", "other"}}) + header_frames(3, with("http", "user@a", "/")) +
                      header_frames(5, with("other", "a", "*")) +
                      header_frames(7, with("other", "a", "http://b/")) + connect(9, "no-port"));
  for (unsigned id = 1; id <= 9; id += 2) {
    EXPECT_EQ(server.peer.stream(id).statuses, "400") << id;
    EXPECT_TRUE(server.peer.stream(id).has_ended) << id;
  }
  EXPECT_THAT(server.streams, IsEmpty());
}

TEST(http2_requests, with_malformed_trailers_get_no_end) {
  bare_codec server;
  server.peer.receive(post(1) + trailers(1, {{":path", "/"}}) + post(3) +
                      header_frames(3, packed({{"t", "v"}}), 0));
  for (const opened_stream& each : server.streams) {
    EXPECT_THAT(each.seen, ElementsAre("POST /", "error", "inactive"));
    EXPECT_EQ(http2::reset_code_of(each.failure.value()), reset_code::protocol_error);
  }
  EXPECT_EQ(server.peer.answer(1) + " " + server.peer.answer(3), "PROTOCOL_ERROR PROTOCOL_ERROR");
}

TEST(http2_responses, have_lower_names_one_date_and_no_fields_of_a_connection) {
  bare_codec server;
  server.open(get(1)).write(plain("a")
                                .with("X-Y", "Z")
                                .with("Connection", "keep-alive")
                                .with("Keep-Alive", "1")
                                .with("Proxy-Connection", "a")
                                .with("Upgrade", "a")
                                .with("Transfer-Encoding", "chunked")
                                .with("Date", "own"));
  EXPECT_EQ(server.peer.stream(1).fields, (field_list{{"x-y", "Z"}, {"content-length", "1"}}));
  EXPECT_EQ(server.peer.stream(1).dates, 1U);
}

TEST(http2_responses, may_have_a_head_of_many_frames_but_fail_with_one_that_cannot_be_sent) {
  bare_codec server;
  const std::string large(50'000, '~');
  server.open(get(1)).write(plain("a").with("x", large));
  EXPECT_EQ(server.peer.answer(1), "200 a");
  EXPECT_TRUE(server.peer.stream(1).fields.at(0).second == large);
  server.open(get(3)).write(plain("a").with("x", std::string(1024 * kib, '~')));
  EXPECT_EQ(server.peer.answer(3), "INTERNAL_ERROR");
  EXPECT_EQ(code_of(server.streams[1].failure), errc::too_long);
}

TEST(http2_responses, that_say_close_stop_the_request_and_keep_the_connection) {
  bare_codec server;
  server.open(post(1)).write(plain(std::string(100 * kib, 'a')).with("Connection", "close"));
  EXPECT_TRUE(server.peer.answer(1) == "200 " + std::string(100 * kib, 'a') + " NO_ERROR");
  EXPECT_EQ(server.streams[0].own.state(), channel_state::closed);
  EXPECT_FALSE(code_of(server.streams[0].own.closed()));
  server.open(last_data(1, "late") + get(3)).write(plain("b").with("Connection", "close"));
  EXPECT_EQ(server.peer.answer(3), "200 b");
  EXPECT_TRUE(server.peer.is_open());
}

TEST(http2_responses, may_end_before_their_request_which_is_still_delivered) {
  bare_codec server;
  const opened_stream& asked = server.open(post(1));
  asked.write(plain("early"));
  EXPECT_EQ(server.peer.answer(1), "200 early");
  server.peer.receive(last_data(1, "late"));
  EXPECT_EQ(asked.body, "late");
  EXPECT_THAT(asked.seen, ElementsAre("POST /", "end", "FIN", "inactive"));
}

TEST(http2_responses, that_differ_from_their_declared_length_never_end) {
  const std::vector<std::function<void(const opened_stream&)>> mistakes{
      [](const opened_stream& to) { to.write("a", http::body_end()); },
      [](const opened_stream& to) { to.write("ab", "c", http::body_end()); },
      [](const opened_stream& to) { to.write("abc"); },
      [](const opened_stream& to) { to.write(source_of("a"), http::body_end()); },
      [](const opened_stream& to) { to.write(source_of("abc"), http::body_end()); },
      [](const opened_stream& to) { to.write("ab", http::body_end(), "c"); }};
  for (const auto& write_body : mistakes) {
    bare_codec server;
    const opened_stream& asked = server.open(get(1));
    asked.write(open_head({{"Content-Length", "2"}}));
    write_body(asked);
    const seen_stream& got = server.peer.after().stream(1);
    EXPECT_FALSE(got.has_ended) << got.summary();
    EXPECT_LE(got.body.size(), 2U);
    EXPECT_EQ(got.reset, "INTERNAL_ERROR");
    EXPECT_EQ(code_of(asked.failure), std::errc::invalid_argument);
  }
}

TEST(http2_responses, that_are_out_of_place_fail_only_their_stream) {
  bare_codec server;
  server.open(get(1)).write("no head");
  server.open(get(3)).write(http::body_end());
  server.open(get(5)).write(response(101));
  server.open(get(7)).write(response(99));
  server.open(get(9)).write(42);
  server.open(get(11)).write(plain("first"), plain("second"));
  server.peer.after();
  for (unsigned id = 1; id <= 9; id += 2) EXPECT_EQ(server.peer.answer(id), "INTERNAL_ERROR") << id;
  EXPECT_EQ(server.peer.answer(11), "200 first");
  for (const opened_stream& each : server.streams) EXPECT_TRUE(each.failure.has_value());
  EXPECT_TRUE(server.peer.is_open());
}

TEST(http2_responses, hold_only_their_bodies_for_a_hold) {
  bare_codec server;
  const opened_stream& asked = server.open(get(1));
  write_hold hold = asked.own.hold_writes();
  asked.write(open_head(), "a", http::body_end());
  EXPECT_EQ(server.peer.answer(1), "200...");
  hold.release();
  EXPECT_EQ(server.peer.answer(1), "200 a");
}

TEST(http2_tunnels, half_close_in_either_direction) {
  bare_codec server;
  const opened_stream& first = server.open(connect(1) + last_data(1, "a"));
  EXPECT_EQ(first.body, "");
  const work_token work = first.own.begin_work();
  first.write(response(200));
  server.peer.run();
  EXPECT_EQ(first.body, "a");
  EXPECT_THAT(first.seen, ElementsAre("CONNECT a:1", "FIN"));
  first.write("b");
  first.own.close();
  EXPECT_EQ(server.peer.answer(1), "200 b");

  const opened_stream& second = server.open(connect(3));
  second.write(response(200), "c");
  second.own.shutdown_output();
  EXPECT_EQ(server.peer.answer(3), "200 c");
  server.peer.receive(last_data(3, "d"));
  EXPECT_EQ(second.body, "d");
  EXPECT_THAT(second.seen, ElementsAre("CONNECT a:1", "FIN", "inactive"));
}

TEST(http2_tunnels, close_only_when_their_output_has_had_window) {
  bare_codec server({.start = magic + initial_window(1) + settings_ack()});
  for (const unsigned id : {1U, 3U}) server.open(connect(id) + last_data(id)).write(response(200), "ab");
  EXPECT_EQ(server.peer.answer(1), "200 a...");
  EXPECT_EQ(server.streams[0].own.state(), channel_state::closing);
  EXPECT_EQ(server.peer.says(grant(1, 1) + reset(3)).answer(1), "200 ab");
  EXPECT_EQ(server.streams[0].own.state(), channel_state::closed);
  EXPECT_FALSE(code_of(server.streams[0].own.closed()));
  EXPECT_EQ(code_of(server.streams[1].own.closed()), std::errc::connection_reset);
}

TEST(http2_tunnels, may_be_opened_before_their_request_is_delivered) {
  bare_codec server;
  server.then = [](context& ctx, const std::string& note) {
    if (note == "active") ctx.write(response(200));
  };
  EXPECT_EQ(server.open(connect(1) + data(1, "a")).body, "a");
}

TEST(http2_tunnels, that_are_cut_get_no_fin) {
  bare_codec server;
  for (const unsigned id : {1U, 3U, 5U}) server.open(connect(id)).write(response(200), "a");
  server.streams[0].own.fail(http2::reset_error(reset_code::connect_error));
  EXPECT_EQ(server.peer.after().answer(1), "200 a... CONNECT_ERROR");
  server.peer.says(reset(3, 0)).receive_fin();
  for (const std::size_t index : {1U, 2U})
    EXPECT_THAT(server.streams[index].seen, ElementsAre("CONNECT a:1", "error", "inactive"));
}

}  // namespace
}  // namespace sluice::test::h2::server_messages_test
