// What a server's codec sends, and when it goes on reading.

#include <sluice/http/date.hpp>

#include "http/served.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::test::served::responses_test {
namespace {

const std::string ok = "HTTP/1.1 200 OK\r\n";
const std::string in_chunks = ok + "Transfer-Encoding: chunked\r\n\r\n";
const std::string old_get = "GET / HTTP/1.0\r\n\r\n";

http::response_head streaming(http::headers fields = {}) {
  return {.headers = std::move(fields), .has_body = true};
}

template <class... Messages>
std::string sent_for(const std::string& request, Messages&&... messages) {
  bare_codec server;
  server.peer.receive(request);
  return server.write(std::forward<Messages>(messages)...).text();
}

/// The messages must be reported, and end the channel with a reset.
template <class... Messages>
std::string sent_before_failure(Messages&&... messages) {
  bare_codec server;
  server.peer.receive(get("/"));
  server.write(std::forward<Messages>(messages)...);
  EXPECT_TRUE(server.peer.next_error());
  EXPECT_TRUE(server.peer.was_reset());
  return server.peer.text();
}

TEST(http_responses, get_their_reason_their_length_and_one_date) {
  EXPECT_EQ(sent_for(get("/"), http::response::json("{}", 201).with("X", "y")),
            "HTTP/1.1 201 Created\r\nContent-Type: application/json\r\nX: y\r\nContent-Length: 2\r\n\r\n{}");
  EXPECT_EQ(sent_for(get("/"), http::response_head{.status = 299}),
            "HTTP/1.1 299 \r\nContent-Length: 0\r\n\r\n");

  bare_codec server;
  server.peer.receive(get("/") + get("/"));
  const std::string dated = server.write(http::response(204)).sent();
  EXPECT_TRUE(http::parse_date(dated.substr(dated.find("Date: ") + 6, 29)));
  EXPECT_EQ(server.write(http::response(204).with("date", "own")).sent(),
            "HTTP/1.1 204 No Content\r\ndate: own\r\n\r\n");
}

TEST(http_responses, are_whole_at_every_size_around_that_which_is_copied) {
  for (const std::size_t size : {2047U, 2048U, 100'000U}) {
    const std::string body = patterned_bytes(size);
    EXPECT_TRUE(answers_in(sent_for(old_get, plain(body, 431))) == journal{"431 " + body}) << size;
  }
}

TEST(http_responses, to_head_have_the_length_and_never_the_body) {
  const std::string head = head_of("HEAD /");
  const std::string counted = ok + "Content-Length: 4\r\n\r\n";
  EXPECT_EQ(sent_for(head, plain("body")), counted);
  EXPECT_EQ(sent_for(head, http::response(200, "", file_holding("body"))), counted);
  EXPECT_EQ(sent_for(head, http::response().with("Content-Length", "4")), counted);
  EXPECT_EQ(sent_for(head + get("/"), streaming(), "body", source_of({"x"}), http::body_end{{{"T", "v"}}},
                     plain("body")),
            ok + "\r\n" + counted + "body");
  EXPECT_TRUE(sent_for(head_of("HEAD /", "Content-Length: 1\r\n"), http::refusal{0, http::status_error(413)})
                  .ends_with("\r\n\r\n"));
}

TEST(http_responses, with_1xx_204_or_304_have_no_body) {
  EXPECT_EQ(sent_for(get("/"), plain("body", 103), plain("body", 204).with("Content-Length", "4")),
            "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n");
  EXPECT_EQ(sent_for(get("/"), plain("body", 304)), "HTTP/1.1 304 Not Modified\r\n\r\n");
  EXPECT_EQ(
      sent_for(get("/"), http::response_head{304, {{"Content-Length", "4"}}, true}, "body", http::body_end()),
      "HTTP/1.1 304 Not Modified\r\nContent-Length: 4\r\n\r\n");
}

TEST(http_responses, of_unknown_length_go_in_chunks_with_their_trailers) {
  EXPECT_EQ(
      sent_for(get("/"), streaming({{"Transfer-Encoding", "chunked"}}), "0123456789", "", file_holding("ab"),
               file_holding(""), source_of({"c", "d"}), "e", http::body_end{{{"T", "v"}}}),
      in_chunks + "a\r\n0123456789\r\n2\r\nab\r\n1\r\nc\r\n1\r\nd\r\n1\r\ne\r\n0\r\nT: v\r\n\r\n");
  http::response whole = plain("ab");
  whole.trailers.add("T", "v");
  EXPECT_EQ(sent_for(get("/"), std::move(whole)), in_chunks + "2\r\nab\r\n0\r\nT: v\r\n\r\n");
}

TEST(http_responses, with_a_file_or_a_declared_length_are_counted) {
  const std::string counted = ok + "Content-Length: 4\r\n\r\nabcd";
  EXPECT_EQ(sent_for(get("/"), http::response(200, "", file_holding("-abcd-").slice(1, 4))), counted);
  EXPECT_EQ(sent_for(get("/"), http::response(200, "", source_of({"ab", "cd"})).with("Content-Length", "4")),
            counted);
  EXPECT_EQ(sent_for(get("/"), streaming({{"Content-Length", "4"}}), "a", file_holding("b"),
                     source_of({"cd"}), http::body_end{{{"T", "v"}}}),
            counted);
}

TEST(http_responses, keep_their_order_behind_a_source_that_waits_for_the_client) {
  bare_codec server;
  const std::string piece(100'000, 'x');
  server.peer.says(get("/") + get("/") + "?").set_peer_reading(false);
  server.write(http::response(200, "", source_of({piece, piece})), plain("next")).set_peer_reading(true);
  EXPECT_TRUE(server.peer.answers() == (journal{"200 " + piece + piece, "200 next"}));
}

TEST(http_responses, that_contradict_their_own_framing_fail_the_channel) {
  EXPECT_EQ(sent_before_failure(plain("abc").with("Content-Length", "2")), "");
  EXPECT_EQ(sent_before_failure(plain("a").with("Content-Length", "1").with("Content-Length", "1")), "");
  EXPECT_EQ(sent_before_failure(plain("a").with("Transfer-Encoding", "gzip")), "");
  EXPECT_EQ(sent_before_failure(plain("", 1000)), "");
  EXPECT_EQ(sent_before_failure(plain("", 101)), "");
  EXPECT_EQ(sent_before_failure("a body with no head"), "");
  EXPECT_THAT(answers_in(sent_before_failure(plain("a"), plain("unasked"))), ElementsAre("200 a"));
  EXPECT_THAT(answers_in(sent_before_failure(streaming(), "a", plain("b"))), ElementsAre("200 a..."));
}

TEST(http_responses, whose_body_is_too_long_too_short_or_broken_never_look_whole) {
  const auto counted = [] { return streaming({{"Content-Length", "2"}}); };
  for (const std::string& sent :
       {sent_before_failure(counted(), "a", "bc"), sent_before_failure(counted(), "a", http::body_end()),
        sent_before_failure(counted(), source_of({"a"}), http::body_end()),
        sent_before_failure(counted(), source_of({"a", "bc"}), http::body_end()),
        sent_before_failure(http::response(200, "", source_of({"a"}, true)))}) {
    EXPECT_THAT(answers_in(sent), ElementsAre("200 a..."));
  }
  bare_codec server;
  server.peer.receive(old_get);
  server.write(streaming(), "a").channel().close();
  EXPECT_TRUE(server.peer.was_reset());
}

TEST(http_connections, end_after_a_request_that_says_close) {
  bare_codec server;
  server.peer.receive(get("/1") + head_of("GET /2", "Connection: TE, Close\r\n") + get("/3"));
  EXPECT_TRUE(server.write(http::response(204)).is_open());
  EXPECT_THAT(server.write(http::response(204)).text(),
              ::testing::EndsWith("Content\r\nConnection: close\r\n\r\n"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
  EXPECT_THAT(server.seen, ElementsAre("GET /1", "GET /2"));
}

TEST(http_connections, read_nothing_after_a_response_that_says_close_has_begun) {
  bare_codec server;
  server.peer.receive(get("/1"));
  server.write(streaming({{"Connection", "close"}})).receive(get("/2"));
  EXPECT_EQ(server.write(http::body_end()).sent_end(), output_end::fin);
  EXPECT_THAT(server.seen, ElementsAre("GET /1"));
}

TEST(http_connections, of_http_1_0_stay_open_only_if_asked_and_get_no_chunks_or_1xx) {
  EXPECT_EQ(sent_for(old_get, http::response(103), plain("a")),
            ok + "Content-Length: 1\r\nConnection: close\r\n\r\na");
  bare_codec server;
  server.peer.receive(times(2, "GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n"));
  EXPECT_EQ(server.write(plain("a")).text(), ok + "Content-Length: 1\r\nConnection: keep-alive\r\n\r\na");
  EXPECT_EQ(server.write(streaming(), "a", source_of({"b"}), http::body_end{{{"T", "v"}}}).text(),
            ok + "Connection: close\r\n\r\nab");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_connections, answer_all_requests_after_a_half_close) {
  bare_codec server;
  server.peer.says(get("/1") + post("/2", "x") + "\r\n").receive_fin();
  EXPECT_TRUE(server.write(plain("1"), streaming(), "2").is_open());
  EXPECT_THAT(server.write(http::body_end()).answers(), ElementsAre("200 1", "200 2"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_connections, pause_at_128_unanswered_requests) {
  bare_codec server;
  server.peer.says(times(130, get("/"))).receive_fin();
  for (std::size_t answered = 0; answered < 130; ++answered) {
    ASSERT_EQ(server.seen.size(), std::min<std::size_t>(130, 128 + answered));
    server.write(plain("a"));
  }
  EXPECT_EQ(server.peer.answers(), journal(130, "200 a"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_refusals, wait_for_the_earlier_responses) {
  bare_codec malformed;
  EXPECT_EQ(malformed.peer.says(get("/1") + "?\r\n").sent(), "");
  EXPECT_THAT(malformed.write(streaming(), "1", http::body_end()).statuses(), ElementsAre("200", "400"));

  bare_codec refused;
  refused.peer.receive(get("/1") + get("/2") + get("/3"));
  refused.write(http::refusal{1, http::status_error(429, "slow down")},
                http::refusal{2, http::status_error(400)});
  EXPECT_THAT(refused.write(plain("1")).answers(), ElementsAre("200 1", "429 slow down\n"));
  EXPECT_EQ(refused.peer.sent_end(), output_end::fin);
}

TEST(http_refusals, of_an_answered_request_only_close) {
  bare_codec server;
  server.peer.receive(get("/1") + get("/2"));
  EXPECT_THAT(server.write(plain("1"), http::refusal{0, http::status_error(413)}).answers(),
              ElementsAre("200 1"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_refusals, in_the_middle_of_the_response_reset) {
  bare_codec server;
  server.peer.receive(chunked_head("/"));
  EXPECT_THAT(server.write(streaming(), "a").says("?\r\n").answers(), ElementsAre("200 a..."));
  EXPECT_TRUE(server.peer.was_reset());
}

TEST(http_refusals, stay_the_only_answer_when_another_thread_has_one_on_its_way) {
  struct late_answer final : observer<http::request_failed> {
    void on_event(context& ctx, const http::request_failed& /*failure*/) override {
      std::jthread([to = ctx.channel()] { to.write(plain("late")); }).join();
    }
  };
  bare_codec server;
  server.peer.pipeline().add(late_answer());
  EXPECT_THAT(server.peer.says(chunked_head("/") + "?\r\n").statuses(), ElementsAre("400"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_expect, gets_one_100_when_a_handler_asks_and_the_earlier_responses_are_out) {
  bare_codec server;
  server.peer.receive(get("/") + post_head("/", 1, expecting));
  EXPECT_EQ(server.write(http::go_ahead{1}).sent(), "");
  EXPECT_THAT(server.write(plain("1"), http::go_ahead{1}).answers(), ElementsAre("200 1", "100"));
  server.peer.receive("x");
  EXPECT_TRUE(server.write(plain("2")).is_open());
}

TEST(http_expect, gets_no_100_if_the_client_does_not_wait) {
  for (const std::string& input :
       {post_head("/", 2), post_head("/", 0, expecting), post_head("/", 2, expecting) + "x",
        std::string("POST / HTTP/1.0\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n")}) {
    EXPECT_EQ(sent_for(input, http::go_ahead{0}), "") << input;
  }
}

TEST(http_expect, that_gets_a_final_answer_instead_ends_the_connection) {
  bare_codec server;
  server.peer.receive(post_head("/", 1, expecting));
  EXPECT_THAT(server.write(http::response(403)).text(), HasSubstr("Connection: close"));
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_switches, hand_the_bytes_of_the_same_read_to_the_next_protocol) {
  EXPECT_EQ(sent_for(get("/") + head_of("GET /", upgrading) + get("/early"), http::response(204),
                     http::response::switching(101, echo_bytes).with("Upgrade", "echo")),
            "HTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 101 Switching Protocols\r\nUpgrade: echo\r\n\r\n" +
                get("/early"));
  EXPECT_EQ(sent_for(head_of("CONNECT a:1") + "\r\nearly", http::response::switching(200, echo_bytes)),
            ok + "\r\n\r\nearly");
}

TEST(http_switches, keep_the_bytes_and_the_fin_for_a_handler_that_replaces_the_codec_later) {
  bare_codec server;
  server.peer.says(head_of("CONNECT a:1") + "early").receive_fin();
  EXPECT_EQ(server.write(http::response(200), "first").text(), ok + "\r\nfirst");
  server.peer.pipeline().remove("codec");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
  EXPECT_THAT(server.seen, ElementsAre("CONNECT a:1", "early"));
}

TEST(http_switches, that_are_declined_go_on_with_http_after_an_upgrade_but_not_after_connect) {
  bare_codec upgrade;
  upgrade.peer.receive(head_of("GET /1", upgrading) + get("/2"));
  EXPECT_THAT(upgrade.seen, ElementsAre("GET /1"));
  upgrade.write(plain("no"));
  EXPECT_THAT(upgrade.seen, ElementsAre("GET /1", "GET /2"));

  bare_codec tunnel;
  tunnel.peer.receive(head_of("CONNECT a:1") + get("/2"));
  EXPECT_EQ(tunnel.write(http::response(403)).sent_end(), output_end::fin);
  EXPECT_THAT(tunnel.seen, ElementsAre("CONNECT a:1"));
}

}  // namespace
}  // namespace sluice::test::served::responses_test
