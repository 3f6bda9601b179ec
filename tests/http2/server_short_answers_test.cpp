// An answer that is there at once needs no channel, and its client cannot tell.

#include "http2/server_stage.hpp"

namespace sluice::test::h2::server_short_answers_test {
namespace {

using http::request;

class an_answer_at_once : public with_router {
 protected:
  an_answer_at_once() {
    routes.get("/kept", keep()).get("/", [](const request& /*asked*/) { return plain("hello"); });
    routes.get("/size/:count", [](const request& asked) {
      return plain(patterned_bytes(std::stoul(asked.parameter("count"))));
    });
  }

  void answer_with(const std::string& path, std::function<response()> make) {
    routes.get(path, [make = std::move(make)](const request& /*asked*/) { return make(); });
  }

  client open_with_no_window() const { return open(magic + initial_window(0) + settings_ack()); }
};
WITH_ROUTER_IN_EACH_PLACE(an_answer_at_once);

TEST_P(an_answer_at_once, arrives_whole_at_any_size_and_in_any_form) {
  answer_with("/source", [] { return response(200, "", source_of("streamed")); });
  answer_with("/close", [] { return plain("last").with("Connection", "close"); });
  answer_with("/trailers", [] {
    response whole = plain("a");
    whole.trailers.add("Sum", "1");
    return whole;
  });
  client peer = open();
  peer.receive(get(1, "/source") + get(3, "/close") + get(5, "/trailers"));
  EXPECT_EQ(peer.answer(1) + ", " + peer.answer(3) + ", " + peer.answer(5), "200 streamed, 200 last, 200 a");
  EXPECT_EQ(peer.stream(5).trailers, (field_list{{"sum", "1"}}));
  unsigned id = 7;
  for (const std::size_t size : {0U, 1U, 4096U, 16'384U, 16'385U, 200'000U}) {
    const seen_stream& seen = peer.says(get(id, "/size/" + std::to_string(size))).stream(id);
    EXPECT_TRUE(seen.has_ended && seen.body == patterned_bytes(size)) << size;
    EXPECT_EQ(seen.fields, (field_list{{"content-length", std::to_string(size)}}));
    EXPECT_EQ(seen.dates, 1U);
    id += 2;
  }
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(an_answer_at_once, and_a_later_one_meet_each_hook_once) {
  int checks = 0;
  routes.before([&](http::request_head& head) -> std::optional<response> {
    ++checks;
    if (head.path() == "/old") head.set_target("/kept");
    return head.path() == "/secret" ? std::optional(plain("no", 403)) : std::nullopt;
  });
  routes.after(
      [](const http::request_head& /*asked*/, http::response_head& head) { head.headers.add("A", "b"); });
  client peer = open();
  peer.receive(get(1) + get(3, "/secret") + get(5, "/old"));
  kept.at(0).send(plain("later"));
  EXPECT_EQ(peer.answer(1) + ", " + peer.answer(3) + ", " + peer.answer(5), "200 hello, 403 no, 200 later");
  for (const unsigned id : {1U, 3U, 5U}) {
    EXPECT_THAT(peer.stream(id).fields, ElementsAre(std::pair("a", "b"), ::testing::Key("content-length")));
  }
  EXPECT_EQ(checks, 3);
}

TEST_P(an_answer_at_once, that_cannot_be_sent_is_logged_and_resets_only_its_stream) {
  answer_with("/length", [] { return plain("a").with("Content-Length", "2"); });
  answer_with("/upgrade", [] { return response(101); });
  client peer = open();
  peer.says(get(1, "/length") + get(3, "/upgrade") + get(5)).after();
  EXPECT_EQ(peer.answer(1) + ", " + peer.answer(3) + ", " + peer.answer(5),
            "INTERNAL_ERROR, INTERNAL_ERROR, 200 hello");
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("Content-Length is 2"), HasSubstr("no upgrade")));
}

TEST_P(an_answer_at_once, waits_for_its_window_until_it_is_reset_or_has_stalled) {
  client peer = open_with_no_window();
  peer.receive(for_streams(1, 6, [](unsigned id) { return get(id); }));
  EXPECT_EQ(peer.says(grant(1, 2)).answer(1), "200 he...");
  EXPECT_EQ(peer.says(grant(1, 3)).answer(1), "200 hello");
  EXPECT_EQ(peer.says(reset(3) + grant(3, 5)).answer(3), "200...");
  EXPECT_EQ(peer.after(59s).answer(5), "200...");
  peer.after(17s);
  for (const unsigned id : {5U, 7U, 9U, 11U}) EXPECT_EQ(peer.answer(id), "200... CANCEL") << id;
  EXPECT_EQ(peer.says(get(13) + grant(13, 5)).answer(13), "200 hello");
}

TEST_P(an_answer_at_once, is_finished_before_the_connection_goes_away) {
  client peer = open_with_no_window();
  peer.receive(get(1));
  http2::go_away(peer.channel());
  peer.answer_last_ping();
  EXPECT_TRUE(peer.is_open());
  EXPECT_EQ(peer.says(grant(1, 5)).answer(1), "200 hello");
  EXPECT_EQ(peer.goaways().back(), "1 NO_ERROR");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(an_answer_at_once, that_waits_among_others_ends_with_its_connection) {
  client peer = open_with_no_window();
  peer.receive(get(1) + get(3, "/kept") + get(5) + get(7) + get(9, "/kept") + get(11));
  peer.receive_reset();
  EXPECT_TRUE(has_failed(kept.at(0).done()) && has_failed(kept.at(1).done()));
  EXPECT_EQ(peer.channel().state(), channel_state::closed);
}

TEST_P(an_answer_at_once, that_waits_takes_nothing_more_of_its_request) {
  for (const std::string& more : {data(1, "a"), last_data(1), trailers(1, {{"t", "v"}})}) {
    client peer = open_with_no_window();
    peer.receive(get(1));
    EXPECT_THAT(peer.says(more).goaways(), ElementsAre("1 STREAM_CLOSED"));
    EXPECT_EQ(peer.answer(1), "200...");
  }
}

TEST_P(an_answer_at_once, is_dropped_if_its_route_aborts_the_connection) {
  channel connection;
  answer_with("/abort", [&] { return connection.abort(), plain("late"); });
  client peer = open();
  connection = peer.channel();
  peer.receive(get(1, "/abort") + get(3, "/kept"));
  EXPECT_EQ(peer.answer(1), "");
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST_P(an_answer_at_once, opens_no_channel_where_the_codec_has_the_router) {
  client peer = open();
  peer.receive(get(1, "/kept") + get(3) + get(5, "/none") + head(7) + get(9, "/kept"));
  const std::uint64_t opened_between = kept.at(1).channel().id() - kept.at(0).channel().id() - 1;
  EXPECT_EQ(opened_between, GetParam() == placing::in_the_codec ? 0U : 3U);
}

}  // namespace
}  // namespace sluice::test::h2::server_short_answers_test
