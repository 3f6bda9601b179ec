// Routes that stream, or that answer later.

#include <sluice/sluice.hpp>

#include "http/served.hpp"
#include "support/eventually.hpp"
#include "support/log_capture.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::test::served::exchange_test {
namespace {

using http::exchange;
using http::response;

task<> echo(exchange& asked) {
  asked.start({});
  while (std::optional<bytes> piece = co_await asked.read()) co_await asked.write(std::move(*piece));
}

template <class T>
std::error_code failure_of(const future<T>& outcome) {
  return outcome.is_done() && !outcome.wait() ? outcome.wait().error().code() : std::error_code();
}

class an_exchange : public with_router {
 protected:
  an_exchange() { routes.any("/", keep()).post("/echo", echo); }

  log_capture log{log_level::info};
};
IN_PLACE_AND_OFFLOADED(an_exchange);

TEST_P(an_exchange, streams_each_piece_as_it_comes_and_tells_a_waiting_client_to_go_ahead) {
  client peer = connect();
  EXPECT_THAT(peer.says(post_head("/echo", 3, expecting)).answers(), ElementsAre("100", "200..."));
  EXPECT_EQ(peer.says("a").sent(), "1\r\na\r\n");
  EXPECT_EQ(peer.says("bc").sent(), "2\r\nbc\r\n0\r\n\r\n");
  EXPECT_THAT(peer.says(post("/echo", "")).answers(), ElementsAre("200"));
}

TEST_P(an_exchange, reads_pieces_then_the_rest_and_then_has_the_trailers) {
  client peer = connect();
  peer.receive(chunked_head("/") + "1\r\na\r\n1\r\nb\r\n");
  exchange& asked = kept.at(0);
  EXPECT_EQ(asked.read().get().value().view(), "a");
  const future<bytes> rest = asked.read_all(2);
  EXPECT_EQ(failure_of(asked.read()), std::errc::operation_in_progress);
  peer.receive("1\r\nc\r\n0\r\nT: v\r\n\r\n");
  EXPECT_EQ(rest.get().view(), "bc");
  EXPECT_FALSE(asked.read().get().has_value());
  EXPECT_EQ(asked.request().trailers.find("T"), "v");
}

TEST_P(an_exchange, loses_nothing_to_a_read_that_is_cancelled_or_over_its_limit) {
  client peer = connect();
  peer.receive(chunked_head("/"));
  exchange& asked = kept.at(0);
  asked.read().cancel();
  peer.receive("1\r\na\r\n");
  asked.read_all().cancel();
  peer.receive("2\r\nbc\r\n0\r\n\r\n");
  EXPECT_EQ(http::status_of(asked.read_all(2).wait().error()), 413);
  EXPECT_EQ(asked.read_all(3).get().view(), "abc");
}

TEST_P(an_exchange, holds_only_the_rest_to_the_limit_of_read_all) {
  client peer = connect();
  peer.receive(post_head("/", 3) + "a");
  EXPECT_EQ(kept.at(0).read().get().value().view(), "a");
  peer.receive("bc");
  EXPECT_EQ(kept.at(0).read_all(2).get().view(), "bc");
}

TEST_P(an_exchange, reads_a_cut_malformed_or_stalled_body_as_an_error) {
  const auto expect_failure = [&](int status, const std::function<void(client&)>& spoil) {
    client peer = connect();
    peer.receive(chunked_head("/") + "1\r\na");
    const future<bytes> body = kept.back().read_all();
    spoil(peer);
    ASSERT_TRUE(failure_of(body));
    EXPECT_EQ(http::status_of(body.wait().error()), status);
    EXPECT_TRUE(failure_of(kept.back().read()));
    kept.back().send(plain("too late"));
    EXPECT_THAT(peer.statuses(), ElementsAre(std::to_string(status)));
    EXPECT_EQ(peer.sent_end(), output_end::fin);
  };
  expect_failure(400, [](client& peer) { peer.receive_fin(); });
  expect_failure(400, [](client& peer) { peer.receive("?"); });
  expect_failure(408, [](client& peer) { peer.advance(60s); });
}

TEST_P(an_exchange, that_echoes_a_cut_body_sends_no_final_chunk) {
  client peer = connect();
  peer.says(post_head("/echo", 2) + "a").receive_fin();
  EXPECT_THAT(peer.answers(), ElementsAre("200 a..."));
  EXPECT_TRUE(peer.was_reset());
}

TEST_P(an_exchange, that_does_not_read_pauses_the_client_for_as_long_as_it_likes) {
  std::size_t delivered = 0;
  client peer = connect();
  peer.pipeline().add_first([&](context& ctx, bytes input) {
    delivered += input.size();
    ctx.pass(std::move(input));
  });
  const std::string body = patterned_bytes(2 << 20);
  peer.receive(post_head("/", body.size()));
  for (std::size_t at = 0; at < body.size(); at += 1 << 16) peer.receive(body.substr(at, 1 << 16));
  peer.advance(1h);
  EXPECT_LT(delivered, body.size() / 2);
  const future<bytes> all = kept.at(0).read_all();
  peer.run();
  EXPECT_TRUE(all.get().view() == body);
}

TEST_P(an_exchange, that_has_answered_leaves_the_rest_of_the_body_to_be_skipped) {
  client peer = connect();
  peer.says(post_head("/", 400'001) + std::string(400'000, 'x')).says("x" + post("/echo", "next"));
  kept.at(0).send(plain("early"));
  EXPECT_THAT(peer.answers(), ElementsAre("200 early", "200 next"));
}

TEST_P(an_exchange, lets_its_writer_go_on_only_in_its_turn_and_when_the_client_reads) {
  client peer = connect();
  peer.says(get("/") + get("/")).set_peer_reading(false);
  const std::string large(100'000, 'x');
  kept.at(1).start({});
  const future<void> held = kept.at(1).write("b");
  kept.at(0).start({});
  const future<void> blocked = kept.at(0).write(large);
  peer.run();
  EXPECT_FALSE(blocked.is_done());
  peer.set_peer_reading(true);
  EXPECT_TRUE(blocked.is_done());
  EXPECT_FALSE(held.is_done());

  (void)kept.at(1).write(file_holding("c"));
  (void)kept.at(1).write(source_of({"d"}));
  kept.at(0).finish();
  peer.run();
  EXPECT_TRUE(held.is_done());
  kept.at(1).finish();
  EXPECT_TRUE(peer.answers() == (journal{"200 " + large, "200 bcd"}));
}

TEST_P(an_exchange, sends_interim_answers_and_trailers_and_then_is_done) {
  client peer = connect();
  peer.receive(get("/"));
  exchange& asked = kept.at(0);
  asked.send(response(103).with("Link", "</a>"));
  asked.start({.status = 201});
  EXPECT_FALSE(asked.done().is_done());
  asked.finish({{"T", "v"}});
  asked.done().get();
  EXPECT_EQ(peer.text(),
            "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
            "HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nT: v\r\n\r\n");
}

TEST_P(an_exchange, whose_body_would_be_dropped_stops_its_coroutine) {
  routes.get("/endless/:status", [](exchange& asked) -> task<> {
    asked.start({.status = std::stoi(asked.request().parameter("status"))});
    for (int i = 0; i < 1000; ++i) co_await asked.write("x");
    ADD_FAILURE() << "nothing has stopped it";
  });
  EXPECT_EQ(connect().says(head_of("HEAD /endless/200") + get("/endless/204") + get("/endless/304")).text(),
            "HTTP/1.1 200 OK\r\n\r\nHTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 304 Not Modified\r\n\r\n");
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(an_exchange, that_is_dropped_unanswered_gives_500) {
  routes.get("/task", [](exchange& /*asked*/) -> task<> { co_return; });
  client peer = connect();
  peer.receive(get("/") + get("/task") + get("/"));
  kept.at(0).done().cancel();
  kept.clear();
  EXPECT_EQ(peer.statuses(), journal(3, "500"));
  EXPECT_EQ(only(log.lines(), "dropped its request").size(), 3U);
}

TEST_P(an_exchange, that_is_dropped_or_fails_in_mid_body_resets_after_the_whole_answers) {
  routes.get("/throws", [](exchange& asked) -> task<> {
    asked.start({});
    co_await asked.write("b");
    throw http::status_error(404);
  });
  routes.get("/drops", [](exchange asked) {
    asked.start({});
    (void)asked.write("b");
  });
  for (const char* path : {"/throws", "/drops"}) {
    client peer = connect();
    peer.receive(post("/echo", "a") + get(path) + post("/echo", "c"));
    EXPECT_THAT(peer.answers(), ElementsAre("200 a", "200 b...")) << path;
    EXPECT_TRUE(peer.was_reset());
  }
}

TEST_P(an_exchange, that_fails_before_its_turn_still_gets_a_status) {
  client peer = connect();
  peer.receive(get("/") + get("/"));
  kept.at(1).start({});
  const future<void> written = kept.at(1).write("never sent");
  kept.at(1).fail(http::status_error(502));
  kept.at(0).send(plain("a"));
  EXPECT_THAT(peer.answers(), ElementsAre("200 a", "502 Bad Gateway\n"));
  EXPECT_TRUE(failure_of(written));
}

TEST_P(an_exchange, that_is_misused_is_logged_and_takes_no_other_requests_place) {
  client peer = connect();
  peer.receive(times(3, get("/")));
  kept.at(0).send(plain("a"));
  kept.at(0).send(plain("again"));
  (void)kept.at(1).write("with no head");
  kept.at(2).send(plain("c"));
  EXPECT_THAT(peer.answers(), ElementsAre("200 a", StartsWith("500"), "200 c"));
  EXPECT_THAT(log.lines(),
              ElementsAre(HasSubstr("has an answer already"), HasSubstr("start the answer first")));
}

TEST_P(an_exchange, fails_all_that_waits_when_the_client_goes_away) {
  client peer = connect();
  peer.says(post_head("/", 1)).set_peer_reading(false);
  exchange& asked = kept.at(0);
  const future<std::optional<bytes>> reading = asked.read();
  asked.start({});
  const future<void> writing = asked.write(std::string(100'000, 'x'));
  peer.receive_reset();
  EXPECT_EQ(failure_of(reading), errc::closed);
  EXPECT_EQ(failure_of(writing), errc::closed);
  EXPECT_EQ(failure_of(asked.done()), errc::closed);
  EXPECT_EQ(failure_of(asked.write("more")), errc::closed);
  kept.clear();
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(an_exchange, says_that_an_answer_to_a_closing_channel_is_too_late) {
  client peer = connect();
  peer.says(get("/")).channel().close();
  peer.run();
  kept.at(0).send(plain("a"));
  EXPECT_EQ(failure_of(kept.at(0).done()), errc::closed);
}

/// Together, the answers are several times the channel's limit.
class large_pipelined_answers : public with_router {
 protected:
  static constexpr std::size_t count = 20;

  void ask_without_reading() {
    peer.emplace(server(), channel_options{.write_limit = 300'000}).set_peer_reading(false);
    peer->says(times(count, get("/"))).advance(10s);
  }

  void expect_all() {
    peer->set_peer_reading(true);
    peer->advance(10s);
    EXPECT_TRUE(peer->is_open());
    EXPECT_TRUE(peer->answers() == journal(count, "200 " + large));
  }

  const std::string large = patterned_bytes(100'000);
  std::size_t made = 0;
  std::optional<client> peer;
};
IN_PLACE_AND_OFFLOADED(large_pipelined_answers);

TEST_P(large_pipelined_answers, are_made_only_as_the_client_reads) {
  routes.get("/", [this](const http::request& /*asked*/) -> task<response> {
    ++made;
    co_return plain(large);
  });
  ask_without_reading();
  EXPECT_LE(made, 2U);
  expect_all();
}

TEST_P(large_pipelined_answers, that_are_ready_together_all_arrive_whichever_is_first) {
  for (const bool is_reversed : {false, true}) {
    routes = http::router().get("/", [this, is_reversed](const http::request& asked) -> task<response> {
      co_await sleep_for(is_reversed ? 1000ms - asked.number * 1ms : 1000ms);
      co_return plain(large);
    });
    ask_without_reading();
    expect_all();
  }
}

TEST_P(large_pipelined_answers, all_arrive_from_routes_that_stream_without_waiting) {
  routes.get("/", [this](exchange asked) {
    asked.start({});
    (void)asked.write(large);
    asked.finish();
  });
  ask_without_reading();
  expect_all();
}

class http_threads : public both_pollers {};
ON_BOTH_POLLERS(http_threads);

void echo_by_waiting(exchange asked) {
  asked.start({});
  while (std::optional<bytes> piece = asked.read().get()) asked.write(std::move(*piece)).get();
  asked.finish();
}

TEST_P(http_threads, every_form_of_route_answers_in_order_from_workers) {
  const std::string large = patterned_bytes(more_than_a_socket_holds);
  worker_group workers(2);
  worker_group router_threads(1);
  http::router routes;
  routes.post("/echo", echo).get("/file", [&](const http::request& /*asked*/) {
    return response(200, "", file_holding(large));
  });
  routes.get("/future/:n", [&](http::request asked) {
    return workers.submit([asked = std::move(asked)] { return plain(asked.parameter("n")); });
  });
  routes.post("/worker", [&](exchange asked) {
    workers.execute([asked = std::move(asked)]() mutable { echo_by_waiting(std::move(asked)); });
  });
  std::string requests = post("/worker", large) + get("/file") + post("/echo", large);
  journal expected(3, "200 " + large);
  for (int i = 0; i < 200; ++i) {
    requests += get("/future/" + std::to_string(i));
    expected.push_back("200 " + std::to_string(i));
  }
  const auto offloading = [&](pipeline& p) {
    p.add(http::server_codec()).add(offload(router_threads, routes.handler()));
  };
  for (const pipeline_builder& build : {http::serve(routes), pipeline_builder(offloading)}) {
    test_server server(on_poller(), build);
    peer far(server.local_address());
    const std::jthread sender([&] {
      far.send(requests);
      far.send_fin();
    });
    EXPECT_TRUE(answers_in(far.read_to_end()) == expected);
  }
}

TEST_P(http_threads, large_pipelined_answers_from_workers_keep_below_the_channels_limit) {
  constexpr std::size_t count = 40;
  const std::string large = patterned_bytes(100'000);
  worker_group workers(2);
  http::router routes;
  routes.get("/now", [&](const http::request& /*asked*/) { return plain(large); });
  routes.get("/future",
             [&](const http::request& /*asked*/) { return workers.submit([&] { return plain(large); }); });
  routes.get("/detached", [&](exchange asked) {
    workers.execute([&, asked = std::move(asked)]() mutable { asked.send(plain(large)); });
  });
  const auto offloading = [&](pipeline& p) {
    p.add(http::server_codec()).add(offload(workers, routes.handler()));
  };
  for (const pipeline_builder& build : {http::serve(routes), pipeline_builder(offloading)}) {
    test_server server(on_poller(), build, {.write_limit = 300'000});
    for (const char* path : {"/now", "/future", "/detached"}) {
      auto [far, near] = server.connect();
      far.send(times(count, get(path)));
      far.send_fin();
      ASSERT_TRUE(eventually([&] { return !near.is_writable(); }));
      EXPECT_TRUE(answers_in(far.read_to_end()) == journal(count, "200 " + large)) << path;
    }
  }
}

TEST_P(http_threads, a_read_from_another_thread_takes_all_that_waits) {
  mailbox<exchange> late;
  http::router routes;
  routes.post("/", [&](exchange asked) { late.put(std::move(asked)); });
  test_server server(on_poller(), http::serve(routes));
  peer far(server.local_address());
  far.send(chunked_head("/") + "1\r\na\r\n1\r\nb\r\n0\r\n\r\n");
  exchange asked = late.take();
  const future<std::optional<bytes>> piece = asked.read();
  ASSERT_TRUE(piece.wait_for(patience));
  EXPECT_EQ(piece.get().value().view(), "ab");
  asked.send(response());
}

TEST_P(http_threads, a_shutdown_that_runs_out_of_time_blames_no_route_that_has_moved_its_exchange) {
  const log_capture errors(log_level::error);
  http::router routes;
  routes.get("/", [](exchange& given) -> task<> {
    exchange moved = std::move(given);
    moved.start({});
    co_await sleep_for(1h);
  });
  test_server server(on_poller(), http::serve(routes));
  peer far(server.local_address());
  far.send(get("/"));
  ASSERT_EQ(far.read(12), "HTTP/1.1 200");
  value_of(server.loops().shutdown(1ms));
  far.read_to_end();
  EXPECT_TRUE(far.saw_reset());
  EXPECT_THAT(errors.lines(), IsEmpty());
}

TEST_P(http_threads, an_exchange_may_outlive_its_loops) {
  mailbox<exchange> late;
  http::router routes;
  routes.get("/", [&](exchange asked) { late.put(std::move(asked)); });
  std::optional<test_server> server(std::in_place, on_poller(), http::serve(routes));
  peer far(server->local_address());
  far.send(get("/"));
  exchange asked = late.take();
  server.reset();
  asked.start({});
  EXPECT_FALSE(outcome_of(asked.write("a")));
  EXPECT_FALSE(outcome_of(asked.done()));
}

}  // namespace
}  // namespace sluice::test::served::exchange_test
