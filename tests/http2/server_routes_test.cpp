// Routes and the stock handlers do on a stream what they do behind HTTP/1.1's codec.

#include <sluice/compression/compressor.hpp>
#include <sluice/http.hpp>
#include <sluice/sluice.hpp>

#include "http/web_visit.hpp"
#include "http2/server_stage.hpp"
#include "support/temporary_file.hpp"

namespace sluice::test::h2::server_routes_test {
namespace {

using compression::format;
using http::request;

task<response> after_a_second(const request& asked) {
  co_await sleep_for(1s);
  co_return plain(asked.body.view());
}

class a_route_on_a_stream : public with_router {
 protected:
  a_route_on_a_stream() {
    routes.any("/", keep()).post("/echo", echo).any("/later", after_a_second);
    routes.any("/now", [](const request& asked) { return plain("got " + asked.body.to_string()); });
  }

  void answer_with(std::function<response()> make) {
    routes.get("/own", [make = std::move(make)](const request& /*asked*/) { return make(); });
  }

  const field_list expecting{{"expect", "100-continue"}};
};
WITH_ROUTER_IN_EACH_PLACE(a_route_on_a_stream);

TEST_P(a_route_on_a_stream, answers_in_each_form_and_in_any_order) {
  std::optional<promise<response>> promised;
  routes.get("/future", [&](const request& /*asked*/) { return promised.emplace().get_future(); });
  client peer = open();
  peer.receive(get(1) + get(3, "/future") + post(5, "/later") + last_data(5, "b") + post(7, "/echo") +
               post(9, "/now") + data(9, "c") + last_data(9, "d") + get(11, "/none"));
  EXPECT_EQ(peer.answer(11), "404 Not Found\n");
  EXPECT_EQ(peer.answer(9), "200 got cd");
  EXPECT_EQ(peer.says(data(7, "e")).answer(7), "200 e...");
  EXPECT_EQ(peer.says(last_data(7, "f")).answer(7), "200 ef");
  EXPECT_EQ(peer.answer(5), "");
  EXPECT_EQ(peer.after(1s).answer(5), "200 b");
  promised->set_value(plain("promised"));
  EXPECT_EQ(peer.answer(3), "200 promised");
  kept.at(0).send(plain("kept"));
  EXPECT_EQ(peer.answer(1), "200 kept");
  EXPECT_EQ(kept.at(0).channel().state(), channel_state::closed);
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(a_route_on_a_stream, sends_no_body_for_head_204_or_304) {
  client peer = open();
  peer.receive(head(1, "/now") + get(3) + get(5) + head(7) + get(9));
  EXPECT_EQ(peer.answer(1), "200");
  EXPECT_EQ(peer.stream(1).fields, (field_list{{"content-length", "4"}}));
  kept.at(0).send(plain("dropped", 204));
  kept.at(1).send(plain("dropped", 304));
  kept.at(2).start({});
  kept.at(3).start({.status = 204});
  EXPECT_TRUE(has_failed(kept.at(2).write("dropped")));
  EXPECT_EQ(peer.answer(3) + peer.answer(5) + peer.answer(7) + peer.answer(9), "204304200204");
  EXPECT_THAT(peer.stream(3).fields, IsEmpty());
  EXPECT_THAT(peer.stream(5).fields, IsEmpty());
}

TEST_P(a_route_on_a_stream, sends_interim_heads_before_the_answer) {
  client peer = open();
  peer.receive(get(1));
  kept.at(0).send(response(103).with("Link", "</a>"));
  EXPECT_EQ(peer.answer(1), "103...");
  EXPECT_EQ(peer.stream(1).fields, (field_list{{"link", "</a>"}}));
  kept.at(0).send(response(102));
  kept.at(0).send(plain("a"));
  EXPECT_EQ(peer.answer(1), "103 102 200 a");
  EXPECT_EQ(peer.stream(1).dates, 1U);
}

TEST_P(a_route_on_a_stream, tells_a_waiting_client_to_go_ahead_only_if_the_body_is_wanted) {
  client peer = open();
  EXPECT_EQ(peer.says(post(1, "/now", expecting)).answer(1), "100...");
  EXPECT_EQ(peer.says(last_data(1, "a")).answer(1), "100 200 got a");
  EXPECT_EQ(peer.says(post(3, "/echo", expecting) + last_data(3, "b")).answer(3), "100 200 b");
  EXPECT_EQ(peer.says(post(5, "/none", expecting)).answer(5), "404 Not Found\n NO_ERROR");
}

TEST_P(a_route_on_a_stream, reads_and_writes_trailers) {
  client peer = open();
  peer.receive(post(1) + data(1, "a") + trailers(1, {{"sum", "1"}}) + get(3) + get(5));
  const future<bytes> body = kept.at(0).read_all();
  peer.run();
  EXPECT_EQ(body.get().view(), "a");
  EXPECT_EQ(kept.at(0).request().trailers.find("Sum"), "1");
  response whole = plain("b");
  whole.trailers.add("Sum", "2");
  kept.at(0).send(std::move(whole));
  kept.at(1).start({});
  kept.at(1).finish({{"Sum", "3"}});
  kept.at(2).start({});
  kept.at(2).finish({{"Connection", "has no place"}});
  EXPECT_EQ(peer.answer(1) + ", " + peer.answer(3) + ", " + peer.answer(5), "200 b, 200, 200");
  EXPECT_EQ(peer.stream(1).trailers, (field_list{{"sum", "2"}}));
  EXPECT_EQ(peer.stream(3).trailers, (field_list{{"sum", "3"}}));
  EXPECT_THAT(peer.stream(5).trailers, IsEmpty());
}

TEST_P(a_route_on_a_stream, sends_large_bodies_files_and_sources_whole) {
  const std::string text = patterned_bytes(700'001);
  client peer = open();
  peer.receive(get(1) + get(3) + get(5) + get(7) + get(9));
  kept.at(0).send(plain(text));
  kept.at(1).send({200, "", file_holding(text)});
  kept.at(2).send({200, "", source_of(text)});
  kept.at(3).start({});
  (void)kept.at(3).write(text.substr(0, 1));
  (void)kept.at(3).write(file_holding(text).slice(1, 300'000));
  (void)kept.at(3).write(source_of(text.substr(300'001, 300'000)));
  (void)kept.at(3).write(text.substr(600'001));
  kept.at(3).finish({{"Sum", "1"}});
  kept.at(4).send({200, "", file_holding("")});
  for (const unsigned id : {1U, 3U, 5U, 7U}) EXPECT_TRUE(peer.answer(id) == "200 " + text) << id;
  EXPECT_EQ(peer.stream(3).fields, (field_list{{"content-length", "700001"}}));
  EXPECT_THAT(peer.stream(5).fields, IsEmpty());
  EXPECT_EQ(peer.stream(7).trailers.size(), 1U);
  EXPECT_EQ(peer.answer(9), "200");
}

TEST_P(a_route_on_a_stream, that_returns_a_source_sends_all_of_it_or_no_success) {
  std::string text;
  bool throws = false;
  answer_with([&] { return response(200, "", source_of(text, throws)); });
  client peer = open();
  unsigned id = 1;
  for (const std::size_t size : {0U, 1U, 16'384U, 16'385U, 40'000U}) {
    text = patterned_bytes(size);
    throws = false;
    EXPECT_TRUE(peer.says(get(id, "/own")).answer(id) == (size == 0 ? "200" : "200 " + text)) << size;
    throws = true;
    const std::string failed = peer.says(get(id + 2, "/own")).after().answer(id + 2);
    EXPECT_TRUE(failed.ends_with("INTERNAL_ERROR") || failed.starts_with("500")) << size;
    id += 4;
  }
}

TEST_P(a_route_on_a_stream, that_fails_gives_500_or_a_reset_and_never_a_short_body) {
  answer_with([]() -> response { throw std::runtime_error("secret"); });
  client peer = open();
  peer.receive(get(1, "/own") + get(3) + get(5) + get(7) + get(9));
  EXPECT_EQ(peer.answer(1), "500 Internal Server Error\n");
  kept.at(0).send({200, "", source_of("a", true)});
  kept.at(1).start({});
  (void)kept.at(1).write("b");
  kept.at(2).start({});
  kept.clear();
  peer.after();
  EXPECT_EQ(peer.answer(3), "200 a... INTERNAL_ERROR");
  EXPECT_EQ(peer.answer(5), "200 b... INTERNAL_ERROR");
  EXPECT_EQ(peer.answer(7), "200... INTERNAL_ERROR");
  EXPECT_EQ(peer.answer(9), "500 Internal Server Error\n");
  EXPECT_EQ(peer.says(get(11, "/now")).answer(11), "200 got ");
}

TEST_P(a_route_on_a_stream, is_cancelled_when_its_client_goes_away) {
  const std::vector<std::function<void(client&)>> ways{
      [](client& peer) { peer.receive(reset(1) + reset(3)); },
      [](client& peer) { peer.receive(reset(1, 0) + reset(3, 0)); },
      [](client& peer) { peer.receive_reset(); }, [](client& peer) { peer.receive(frame(kind::data, 0, 0)); },
      [](client& peer) {
        peer.receive_fin();
        peer.receive_reset();
        peer.advance(1s);
      }};
  for (const auto& go_away : ways) {
    client peer = open();
    peer.receive(get(1) + post(3) + data(3, "a"));
    const future<bytes> body = kept.at(1).read_all();
    go_away(peer);
    EXPECT_TRUE(has_failed(kept.at(0).done()));
    EXPECT_TRUE(has_failed(body));
    kept.at(0).send(plain("too late"));
    kept.clear();
    EXPECT_EQ(peer.stream(1).statuses, "");
  }
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(a_route_on_a_stream, never_runs_with_a_body_of_the_wrong_length) {
  client peer = open();
  const field_list two{{"content-length", "2"}};
  peer.receive(post(1, "/now", two) + last_data(1, "a") + post(3, "/now", two) + last_data(3, "abc") +
               post(5, "/now", two) + data(5, "a") + trailers(5, {{"t", "v"}}) + get(7, "/now", two));
  for (const unsigned id : {1U, 3U, 5U, 7U}) EXPECT_EQ(peer.answer(id), "PROTOCOL_ERROR") << id;
}

TEST_P(a_route_on_a_stream, refuses_a_large_body_and_stops_only_that_request) {
  client peer = open();
  peer.receive(post(1, "/now", {{"content-length", "2000000"}}) + post(3, "/now") + post(5, "/none"));
  for (const unsigned id : {3U, 5U}) upload(peer, id, std::string(1024 * kib + 1, 'x'));
  EXPECT_EQ(peer.stream(1).statuses + peer.stream(3).statuses + peer.stream(5).statuses, "413413404");
  for (const unsigned id : {1U, 3U, 5U}) EXPECT_THAT(peer.answer(id), ::testing::EndsWith("\n NO_ERROR"));
  EXPECT_EQ(peer.says(get(7, "/now")).answer(7), "200 got ");
}

TEST_P(a_route_on_a_stream, that_echoes_to_a_client_that_does_not_read_stops_granting_and_loses_nothing) {
  const std::string text = patterned_bytes(8192 * kib);
  client peer = open(magic + initial_window(0) + grant(0, largest_window / 2) + settings_ack());
  peer.receive(post(1, "/echo"));
  std::size_t sent = 0;
  while (const std::size_t size = std::min(first_window + peer.stream(1).granted - sent, 64 * kib)) {
    ASSERT_LT(sent + size, text.size());
    peer.receive(data(1, text.substr(sent, size)));
    sent += size;
  }
  EXPECT_TRUE(peer.says(last_data(1) + grant(1, sent + 1)).answer(1) == "200 " + text.substr(0, sent));
}

TEST_P(a_route_on_a_stream, has_its_bodies_compressed_and_decompressed) {
  before_router = [](pipeline& p) { p.add(http::response_compressor()).add(http::request_decompressor()); };
  routes.post("/text", [](const request& asked) { return response::text(asked.body.view()); });
  const std::string text = http::web_test::random_digits(2000) + std::string(900'000, 'x');
  const std::string zipped = http::web_test::packed(format::gzip, text);
  const field_list coded{{"content-encoding", "gzip"}, {"accept-encoding", "zstd"}};
  client peer = open();
  peer.receive(post(1, "/text", coded) + last_data(1, zipped) + post(3, "/text", coded) +
               last_data(3, zipped.substr(0, zipped.size() - 1)) +
               post(5, "/text", {{"content-encoding", "x"}}) + post(7, "/echo", coded) +
               last_data(7, zipped));
  EXPECT_TRUE(peer.stream(1).has_ended);
  EXPECT_TRUE(http::web_test::unpacked(format::zstd, peer.stream(1).body) == text);
  EXPECT_EQ(peer.stream(3).statuses, "400");
  EXPECT_EQ(peer.stream(5).statuses, "415");
  EXPECT_TRUE(peer.answer(7) == "200 " + text);
}

TEST_P(a_route_on_a_stream, opens_a_tunnel_that_gets_what_was_sent_ahead) {
  routes.on("CONNECT", "*", [](const request& asked) {
    if (asked.target() != "a:1") return plain("no", 403);
    return response::switching(
        200, [](pipeline& p) { p.add([](context& ctx, bytes input) { ctx.write(std::move(input)); }); });
  });
  client peer = open();
  EXPECT_EQ(peer.says(connect(1) + data(1, "a")).answer(1), "200 a...");
  EXPECT_THAT(peer.stream(1).fields, IsEmpty());
  EXPECT_EQ(peer.after(10min).says(last_data(1, "b")).answer(1), "200 ab");
  EXPECT_EQ(peer.says(connect(3) + last_data(3, "c")).answer(3), "200 c");
  EXPECT_EQ(peer.says(connect(5, "b:1") + data(5, "d")).answer(5), "403 no NO_ERROR");
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST(an_aggregator_on_a_stream, gives_whole_requests_over_either_version) {
  const pipeline_builder build = http2::serve([](pipeline& p) {
    p.add(http::request_aggregator()).add([](context& ctx, request asked) {
      ctx.write(plain(asked.body.view()));
    });
  });
  EXPECT_EQ(client(build).says(post(1) + data(1, "a") + last_data(1, "b")).answer(1), "200 ab");
  EXPECT_THAT(client(build, "PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nab").sent(),
              ::testing::EndsWith("\r\n\r\nab"));
}

}  // namespace
}  // namespace sluice::test::h2::server_routes_test
