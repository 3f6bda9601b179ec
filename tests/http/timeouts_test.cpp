// How long a server waits for its client, and how it shuts down.

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/testing/simulation.hpp>

#include "http/served.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::served::timeouts_test {
namespace {

/// The longest time between two looks at a pause or at the output.
constexpr duration one_look = 7500ms;

/// Nothing happens until the time is over, and then the channel ends.
void expect_end_after(client& peer, duration wait, duration slack = 0s) {
  peer.sent();
  peer.advance(wait - 1ms);
  EXPECT_TRUE(peer.channel().is_open());
  peer.advance(1ms + slack);
  EXPECT_FALSE(peer.channel().is_open());
}

TEST(http_timeouts, an_idle_connection_closes_silently_75_s_after_its_last_response) {
  bare_codec unused;
  expect_end_after(unused.peer, 75s);

  bare_codec server;
  server.peer.advance(74s);
  server.peer.says(get("/")).advance(1h);
  expect_end_after(server.write(plain("a")), 75s);
  EXPECT_EQ(server.peer.sent(), "");
  EXPECT_EQ(server.peer.sent_end(), output_end::fin);
}

TEST(http_timeouts, empty_lines_keep_no_connection_alive) {
  bare_codec server;
  for (int i = 0; i < 7; ++i) server.peer.says("\r").says("\n").advance(10s);
  expect_end_after(server.peer, 5s);
}

TEST(http_timeouts, a_head_has_30_s_from_its_first_byte_however_it_trickles) {
  bare_codec server;
  server.peer.advance(70s);
  for (const char* piece : {"GET / HT", "TP/1.1\r\n"}) server.peer.says(piece).advance(11s);
  expect_end_after(server.peer.says("Host: a\r\n"), 8s);
  EXPECT_THAT(server.peer.statuses(), ElementsAre("408"));
}

TEST(http_timeouts, each_pipelined_head_has_its_own_time_and_its_408_comes_in_order) {
  bare_codec server;
  server.peer.receive("G");
  for (int i = 0; i < 2; ++i) {
    server.peer.advance(29s);
    server.peer.receive(get("/").substr(1) + "G");
  }
  server.peer.advance(30s);
  EXPECT_THAT(server.write(plain("1"), plain("2")).statuses(), ElementsAre("200", "200", "408"));
}

TEST(http_timeouts, a_body_may_take_any_time_but_may_not_stall_for_60_s) {
  bare_codec server;
  server.peer.receive(post_head("/", 10));
  for (int i = 0; i < 5; ++i) {
    server.peer.advance(59s);
    server.peer.receive("x");
  }
  expect_end_after(server.peer, 60s);
  EXPECT_THAT(server.peer.statuses(), ElementsAre("408"));
  EXPECT_EQ(server.seen.back(), "failed 408");
}

TEST(http_timeouts, a_client_that_waits_for_100_is_awaited_only_from_our_answer_on) {
  const auto expect_stall_after = [](auto message) {
    bare_codec server;
    server.peer.says(post_head("/", 1, expecting)).advance(1h);
    expect_end_after(server.write(std::move(message)), 60s);
  };
  expect_stall_after(http::go_ahead{0});
  expect_stall_after(http::response(100));
  expect_stall_after(http::response_head{.has_body = true});
}

TEST(http_timeouts, none_runs_during_our_own_pause) {
  for (const auto& [input, limit] :
       {std::pair(std::string("\r\n"), 75s), {"GET", 30s}, {post_head("/", 1), 60s}}) {
    bare_codec server;
    read_pause pause = server.peer.says(input).channel().pause_reading();
    server.peer.advance(1h);
    pause.release();
    expect_end_after(server.peer, limit, one_look);
  }
}

TEST(http_timeouts, none_runs_while_a_handler_has_nothing_to_send_yet) {
  bare_codec server({.max_pipelined = 2});
  server.peer.says(post("/", "x") + get("/") + "GET").advance(1h);
  server.write(http::response_head{.has_body = true}, "a").advance(1h);
  server.write(http::body_end(), plain("b")).receive(get("/").substr(3));
  EXPECT_THAT(server.write(plain("c")).answers(), ElementsAre("200 a", "200 b", "200 c"));
}

TEST(http_timeouts, a_client_that_takes_nothing_for_60_s_is_reset) {
  bare_codec server;
  server.peer.says(get("/")).set_peer_reading(false);
  expect_end_after(server.write(plain("a")), 60s, one_look);
  EXPECT_TRUE(server.peer.was_reset());
  EXPECT_EQ(code_of(server.peer.next_error()), std::errc::timed_out);
}

TEST(http_timeouts, a_slow_download_is_neither_stalled_nor_idle) {
  testing::simulate({.seeds = 1, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    const std::string piece(10'000, 'x');
    http::router routes;
    routes.get("/", [&](const http::request& /*asked*/) {
      return http::response(200, "", source_of(std::deque<std::string>(20, piece)));
    });
    std::string received;
    loop_group loops(1);
    const address bound = server_bootstrap(loops)
                              .socket({.send_buffer = 4096})
                              .pipeline(http::serve(routes))
                              .bind("10.0.0.1:0")
                              .get()
                              .local_address();
    const auto read_slowly = [&](context& ctx, bytes input) {
      received += input.view();
      ctx.schedule(20s, [pause = ctx.pause_reading()] {});
    };
    const channel slow = client_bootstrap(loops)
                             .socket({.receive_buffer = 4096})
                             .pipeline([&](pipeline& p) { p.add(read_slowly); })
                             .connect(bound)
                             .get();
    slow.write(get("/"));
    ASSERT_TRUE(sim.run_until([&] { return received.ends_with("\r\n0\r\n\r\n"); }, 50min));
    EXPECT_GT(sim.elapsed(), 5min);
    slow.write(get("/other"));
    EXPECT_TRUE(sim.run_until([&] { return received.contains("404"); }, 1min));
  });
}

TEST(http_timeouts, a_switch_that_nothing_takes_over_is_given_up) {
  bare_codec server;
  server.peer.receive(head_of("CONNECT a:1"));
  expect_end_after(server.write(plain("the answer to everything")), 75s);
  EXPECT_EQ(code_of(server.peer.next_error()), std::errc::timed_out);
}

TEST(http_timeouts, none_is_left_after_a_switch) {
  bare_codec server;
  server.peer.receive(head_of("CONNECT a:1"));
  server.write(http::response::switching(200, echo_bytes)).advance(1h);
  EXPECT_TRUE(server.peer.is_open());
}

class http_shutdown : public both_pollers {
 protected:
  pipeline_builder serving_routes() {
    http::router routes;
    routes.get("/late", [this](http::exchange asked) { late.put(std::move(asked)); });
    routes.post("/", [](const http::request& asked) { return plain(asked.body.view()); });
    routes.get("/endless", [](http::exchange& asked) -> task<> {
      asked.start({});
      co_await sleep_for(never_due);
    });
    return http::serve(routes);
  }

  /// Returns once the handlers have been told.
  future<void> shut_down() {
    peer idle = server.connect().far;
    const future<void> over = server.loops().shutdown(never_due);
    EXPECT_EQ(idle.read_to_end(), "");
    EXPECT_TRUE(idle.saw_fin());
    return over;
  }

  mailbox<http::exchange> late;
  test_server server{on_poller(), serving_routes()};
};
ON_BOTH_POLLERS(http_shutdown);

TEST_P(http_shutdown, closes_idle_connections_and_finishes_the_requests_that_were_read) {
  peer busy = server.connect().far;
  busy.send(get("/late") + get("/late"));
  http::exchange first = late.take();
  http::exchange second = late.take();
  const future<void> over = shut_down();
  busy.send(get("/late"));
  second.send(plain("2"));
  first.send(plain("1"));
  EXPECT_EQ(without_dates(busy.read_to_end()),
            "HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n1"
            "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nConnection: close\r\n\r\n2");
  busy.close();
  value_of(over);
  EXPECT_TRUE(late.empty());
}

TEST_P(http_shutdown, waits_for_a_request_that_has_begun_to_arrive) {
  const std::string request = post("/", "body");
  std::vector<std::pair<peer, std::size_t>> begun;
  for (const std::size_t size : {std::size_t{3}, request.size() - 2}) {
    peer& far = begun.emplace_back(server.connect().far, size).first;
    far.send(request.substr(0, size));
    far.await_acknowledgement();
  }
  run_some_turns(server.loops()[0]);
  shut_down();
  for (auto& [far, size] : begun) {
    far.send(request.substr(size) + request);
    const std::string answers = far.read_to_end();
    EXPECT_THAT(answers, ::testing::EndsWith("Connection: close\r\n\r\nbody"));
    // The second is taken only if it has come by the time that the first one's head is whole.
    EXPECT_EQ(answers_in(answers), journal(size == 3 ? 2 : 1, "200 body"));
    EXPECT_TRUE(far.saw_fin());
  }
}

TEST_P(http_shutdown, that_runs_out_of_time_resets_and_blames_no_route) {
  const log_capture errors(log_level::error);
  peer busy = server.connect().far;
  busy.send(get("/endless"));
  ASSERT_EQ(busy.read(12), "HTTP/1.1 200");
  value_of(server.loops().shutdown(1ms));
  busy.read_to_end();
  EXPECT_TRUE(busy.saw_reset());
  EXPECT_THAT(errors.lines(), IsEmpty());
}

TEST_P(http_shutdown, lets_a_body_that_is_being_sent_end) {
  peer busy = server.connect().far;
  busy.send(get("/late"));
  http::exchange answer = late.take();
  answer.start({});
  value_of(answer.write("a"));
  shut_down();
  const std::string large(more_than_a_socket_holds, 'x');
  (void)answer.write(source_of({large}));
  answer.finish();
  EXPECT_TRUE(answers_in(busy.read_to_end()) == journal{"200 a" + large});
  EXPECT_TRUE(busy.saw_fin());
}

}  // namespace
}  // namespace sluice::test::served::timeouts_test
