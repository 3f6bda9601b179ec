// Choosing a route, and the routes that take their request whole.

#include "http/served.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::served::router_test {
namespace {

using http::request;
using http::response;

/// Answers with that text, and then with those parameters.
http::route saying(std::string text, std::vector<std::string> names = {}) {
  return [text = std::move(text), names = std::move(names)](const request& asked) {
    std::string all = text;
    for (const std::string& name : names) all += "[" + asked.parameter(name) + "]";
    return plain(all);
  };
}

std::string answer_to(const http::router& routes, const std::string& line) {
  return client(http::serve(routes)).says(head_of(line)).answers().at(0);
}

TEST(http_patterns, the_most_exact_that_fits_the_whole_path_wins) {
  http::router routes;
  routes.get("/a/*rest", saying("rest", {"rest"}))
      .get("/a/:x/c", saying("x", {"x"}))
      .get("/a/b", saying("fixed"));
  routes.get("/a/:y", saying("y", {"y"})).get("/", saying("root")).post("/a/p", saying("post"));
  EXPECT_EQ(answer_to(routes, "GET /a/b?q=/c"), "200 fixed");
  EXPECT_EQ(answer_to(routes, "GET /a/B"), "200 y[B]");
  EXPECT_EQ(answer_to(routes, "GET /a/b/c"), "200 x[b]");
  EXPECT_EQ(answer_to(routes, "GET /a/p"), "200 y[p]");
  EXPECT_EQ(answer_to(routes, "GET /a/b/"), "200 rest[b/]");
  EXPECT_EQ(answer_to(routes, "GET /a//c"), "200 rest[/c]");
  EXPECT_EQ(answer_to(routes, "GET /a/"), "200 rest[]");
  EXPECT_EQ(answer_to(routes, "GET http://b"), "200 root");
  EXPECT_EQ(answer_to(routes, "GET http://b/a/z"), "200 y[z]");
  for (const char* line : {"GET /a", "GET //", "GET //a/b", "GET /A/b", "OPTIONS *"}) {
    EXPECT_EQ(answer_to(routes, line), "404 Not Found\n") << line;
  }
}

TEST(http_patterns, a_path_is_split_first_and_decoded_once) {
  http::router routes;
  routes.get("/a b/:x/*y", saying("", {"y", "x"})).get("/c/d", saying("cd")).get("/%3Ae", saying("colon"));
  EXPECT_EQ(answer_to(routes, "GET /%61%20b/1%2F2+%2541/3/%34"), "200 [3/4][1/2+%41]");
  EXPECT_EQ(answer_to(routes, "GET /:e"), "200 colon");
  EXPECT_EQ(answer_to(routes, "GET /c/d?%"), "200 cd");
  EXPECT_THAT(answer_to(routes, "GET /c%2Fd"), StartsWith("404"));
  EXPECT_THAT(answer_to(routes, "GET /c/%6"), StartsWith("400"));
}

TEST(http_patterns, a_bad_or_repeated_one_throws) {
  http::router routes;
  routes.get("/a/:x", saying(""));
  for (const char* pattern : {"", "a", "/a?b", "/*a/b", "/:a/:a", "/{a}", "/a/:other"}) {
    EXPECT_EQ(thrown_by([&] { routes.get(pattern, saying("")); }), std::errc::invalid_argument) << pattern;
  }
  EXPECT_EQ(thrown_by([&] { routes.on("get", "/", saying("")); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { request("GET", "/a").parameter("x"); }), std::errc::invalid_argument);
}

TEST(http_patterns, another_method_gets_405_with_those_of_every_pattern_that_fits) {
  http::router routes;
  routes.get("/a", saying("")).del("/:x", saying("")).put("/b", saying("")).otherwise(saying("other"));
  client peer(http::serve(routes));
  const auto allows = HasSubstr("\r\nAllow: DELETE, GET, HEAD\r\n");
  EXPECT_THAT(peer.says(post("/a", "unread")).text(), AllOf(StartsWith("HTTP/1.1 405"), allows));
  EXPECT_THAT(peer.says(head_of("OPTIONS /a")).text(), AllOf(StartsWith("HTTP/1.1 204"), allows));
  EXPECT_THAT(peer.says(get("/a/b")).answers(), ElementsAre("200 other"));
}

TEST(http_patterns, head_falls_back_on_get_and_every_method_on_any) {
  http::router routes;
  routes.any("/", saying("anything")).get("/", saying("get")).on("OPTIONS", "*", saying("star"));
  EXPECT_EQ(answer_to(routes, "PATCH /"), "200 anything");
  EXPECT_EQ(answer_to(routes, "OPTIONS *"), "200 star");
  EXPECT_EQ(client(http::serve(routes)).says(head_of("HEAD /")).text(),
            "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n");
}

TEST(http_patterns, a_handler_keeps_the_routes_as_they_were) {
  http::router routes;
  client earlier(http::serve(routes));
  routes.get("/", saying("new"));
  EXPECT_THAT(earlier.says(get("/")).statuses(), ElementsAre("404"));
  EXPECT_EQ(answer_to(routes, "GET /"), "200 new");
}

class http_routes : public with_router {
 protected:
  /// "/slow/N" takes N seconds, and `steps` has when each route began and ended.
  void add_timed_routes() {
    routes.any("/fast/:n", [this](const request& asked) {
      steps.push_back("ran " + asked.parameter("n"));
      return plain(asked.parameter("n") + asked.body.to_string());
    });
    routes.any("/slow/:n", [this](const request& asked) -> task<response> {
      steps.push_back("began " + asked.parameter("n"));
      co_await sleep_for(std::chrono::seconds(std::stoi(asked.parameter("n"))));
      steps.push_back("ended " + asked.parameter("n"));
      co_return plain(asked.parameter("n") + asked.body.to_string());
    });
  }

  journal steps;
};
IN_PLACE_AND_OFFLOADED(http_routes);

response echo_of(const request& asked) {
  return plain(asked.parameter("x") + asked.body.to_string() +
               std::string(asked.trailers.find("T").value_or("")));
}

TEST_P(http_routes, of_every_form_get_the_parameters_the_body_and_the_trailers) {
  routes.post("/1/:x", echo_of);
  routes.post("/2/:x", [](request asked) { return echo_of(asked); });
  routes.post("/3/:x", [](request asked) -> task<response> {
    co_await sleep_for(0s);
    co_return echo_of(asked);
  });
  routes.post("/4/:x", [](request& asked) -> task<response> {
    co_await sleep_for(0s);
    co_return echo_of(asked);
  });
  routes.post("/5/:x", [](request asked) {
    return executor::current()->submit([asked = std::move(asked)] { return echo_of(asked); });
  });
  client peer = connect();
  for (const std::string path : {"/1/a", "/2/a", "/3/a", "/4/a", "/5/a"}) {
    peer.says(post(path, "") + chunked_head(path) + "1\r\nb\r\n").says("1\r\nc\r\n0\r\nT: d\r\n\r\n");
    EXPECT_THAT(peer.answers(), ElementsAre("200 a", "200 abcd")) << path;
  }
}

TEST_P(http_routes, that_are_safe_run_side_by_side_and_answer_in_order) {
  add_timed_routes();
  client peer = connect();
  peer.says(get("/slow/2") + get("/fast/a") + get("/slow/1") + get("/none") + get("/fast/b")).advance(1s);
  EXPECT_EQ(peer.sent(), "");
  EXPECT_THAT(steps, ::testing::IsSupersetOf({"ran a", "ended 1", "ran b"}));
  peer.advance(1s);
  EXPECT_THAT(peer.answers(), ElementsAre("200 2", "200 a", "200 1", "404 Not Found\n", "200 b"));
}

TEST_P(http_routes, that_are_unsafe_run_alone) {
  add_timed_routes();
  client peer = connect();
  peer.says(get("/slow/3") + head_of("DELETE /slow/2") + get("/fast/a") + post("/slow/1", "x") +
            post("/fast/b", "y"));
  peer.receive_fin();
  peer.advance(6s);
  EXPECT_THAT(
      steps, ElementsAre("began 3", "ended 3", "began 2", "ended 2", "ran a", "began 1", "ended 1", "ran b"));
  EXPECT_THAT(peer.answers(), ElementsAre("200 3", "200 2", "200 a", "200 1x", "200 by"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(http_routes, that_wait_their_turn_still_run_when_a_later_request_is_malformed) {
  add_timed_routes();
  client peer = connect();
  peer.says(get("/slow/1") + post("/fast/a", ""))
      .says(post("/fast/b", "x") + chunked_head("/fast/c") + "?\r\n")
      .advance(1s);
  EXPECT_THAT(peer.answers(), ElementsAre("200 1", "200 a", "200 bx", StartsWith("400")));
  EXPECT_THAT(only(steps, "ran c"), IsEmpty());
}

TEST_P(http_routes, send_and_change_nothing_behind_an_answer_that_says_close) {
  add_timed_routes();
  routes.get("/last", [](const request& /*asked*/) { return plain("last").with("Connection", "close"); });
  for (const std::string& earlier : {std::string(), get("/slow/1")}) {
    client peer = connect();
    peer.says(earlier + get("/last") + get("/fast/a") + post("/fast/unsafe", "")).advance(1s);
    EXPECT_EQ(peer.answers().back(), "200 last");
    EXPECT_EQ(peer.sent_end(), output_end::fin);
    EXPECT_FALSE(peer.next_error());
  }
  EXPECT_THAT(only(steps, "unsafe"), IsEmpty());
}

TEST_P(http_routes, stop_for_a_client_that_never_reads_or_behind_a_slow_one) {
  add_timed_routes();
  const std::size_t most = GetParam() ? 128 : 16;  // A worker runs ahead, as far as the codec has read.
  std::size_t calls = 0;
  routes.get("/large", [&](const request& /*asked*/) {
    ++calls;
    return plain(std::string(10'000, 'x'));
  });
  for (const std::string& first : {get("/large"), get("/slow/1")}) {
    calls = 0;
    client peer = connect();
    peer.set_peer_reading(false);
    peer.receive(first + times(200, get("/large")));
    EXPECT_LE(calls, most);
    peer.advance(1s);
    EXPECT_LE(calls, most);
    peer.set_peer_reading(true);
    EXPECT_EQ(peer.statuses(), journal(201, "200"));
  }
}

TEST_P(http_routes, that_throw_give_500_and_only_the_log_says_why) {
  routes.any("/1", [](const request& /*asked*/) -> response { throw std::runtime_error("secret"); });
  routes.any("/2", [](const request& /*asked*/) -> task<response> {
    co_await sleep_for(0s);
    throw std::runtime_error("secret");
  });
  routes.any("/3",
             [](const request& /*asked*/) { return failed_future<response>(error(errc::closed, "secret")); });
  routes.any("/4", [](http::exchange /*asked*/) { throw std::runtime_error("secret"); });
  routes.any("/5", [](http::exchange& /*asked*/) -> task<> { throw std::runtime_error("secret"); });
  client peer = connect();
  for (const std::string path : {"/1", "/2", "/3", "/4", "/5"}) {
    const log_capture log;
    EXPECT_EQ(peer.says(get(path + "?key") + post(path, "x")).answers(),
              journal(2, "500 Internal Server Error\n"));
    const auto tells = AllOf(HasSubstr(path + ": "), HasSubstr("secret"), Not(HasSubstr("key")));
    EXPECT_THAT(log.lines(), ElementsAre(tells, tells));
  }
}

TEST_P(http_routes, that_throw_a_status_answer_with_it_and_log_nothing) {
  routes.get("/", [](const request& /*asked*/) -> response { throw http::status_error(403, "not yours"); });
  const log_capture log;
  EXPECT_THAT(connect().says(get("/")).answers(), ElementsAre("403 not yours\n"));
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(http_routes, that_return_an_interim_status_give_500_and_not_the_next_answer) {
  add_timed_routes();
  routes.any("/", [](const request& /*asked*/) { return response(103); });
  const log_capture log;
  EXPECT_THAT(connect().says(get("/") + post("/", "x") + get("/fast/a")).statuses(),
              ElementsAre("500", "500", "200"));
}

TEST_P(http_routes, are_cancelled_when_the_client_goes_away) {
  std::weak_ptr<int> local;
  promise<response> operation;
  operation.mark_as_operation();
  routes.get("/task", [&](const request& /*asked*/) -> task<response> {
    const auto alive = std::make_shared<int>();
    local = alive;
    co_await sleep_for(1h);
    co_return response();
  });
  routes.get("/future", [&](const request& /*asked*/) { return operation.get_future(); });
  client reset = connect();
  reset.receive(get("/task") + get("/future"));
  ASSERT_FALSE(local.expired());
  reset.receive_reset();
  EXPECT_TRUE(local.expired());
  EXPECT_TRUE(operation.is_done());

  // A FIN may be only a half-close.
  client closed = connect();
  closed.says(get("/task")).receive_fin();
  closed.advance(59s);
  EXPECT_FALSE(local.expired());
  closed.advance(2s);
  EXPECT_TRUE(local.expired());
}

TEST_P(http_routes, can_be_cancelled_by_a_fin_which_loses_no_answer_that_is_complete) {
  routes = http::router({.cancel_on_fin = true});
  add_timed_routes();
  const log_capture log;
  client answered = connect();
  answered.says(get("/slow/1")).advance(1s);
  answered.receive_fin();
  EXPECT_THAT(answered.answers(), ElementsAre("200 1"));
  EXPECT_EQ(answered.sent_end(), output_end::fin);

  client gone = connect();
  gone.says(get("/fast/a") + get("/slow/2")).receive_fin();
  gone.advance(2s);
  EXPECT_THAT(gone.answers(), ElementsAre("200 a"));
  EXPECT_TRUE(gone.was_reset());
  EXPECT_THAT(steps, ElementsAre("began 1", "ended 1", "ran a", "began 2"));
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST_P(http_routes, get_no_body_that_is_cut_or_over_the_limit_and_nothing_behind_it) {
  routes = http::router({.max_body = 3});
  add_timed_routes();
  routes.after(
      [](const http::request_head& /*asked*/, http::response_head& answer) { answer.headers.add("X", "y"); });
  for (const std::string& large : {post("/fast/b", "1234"), post_head("/fast/b", 4, expecting) + "1234",
                                   chunked_head("/fast/b") + "2\r\n12\r\n2\r\n34\r\n0\r\n\r\n"}) {
    client peer = connect();
    EXPECT_THAT(peer.says(large + get("/fast/b")).text(),
                AllOf(StartsWith("HTTP/1.1 413"), HasSubstr("X: y")));
    EXPECT_EQ(peer.sent_end(), output_end::fin);
  }
  client peer = connect();
  peer.says(post("/fast/a", "123") + post_head("/fast/b", 2) + "1").receive_fin();
  EXPECT_THAT(peer.statuses(), ElementsAre("200", "400"));
  EXPECT_THAT(steps, ElementsAre("ran a"));
}

TEST_P(http_routes, skip_an_unread_body_up_to_the_limit) {
  routes = http::router({.max_body = get("/fast/a").size()});
  add_timed_routes();
  client peer = connect();
  EXPECT_THAT(peer.says(times(2, post("/none", get("/fast/a"))) + get("/fast/b")).statuses(),
              ElementsAre("404", "404", "200"));
  EXPECT_THAT(peer.says(post("/none", get("/fast/a") + "x") + get("/fast/c")).statuses(), ElementsAre("404"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
  EXPECT_THAT(steps, ElementsAre("ran b"));
}

TEST_P(http_routes, ask_for_the_body_only_if_there_is_one_to_take_it) {
  add_timed_routes();
  client peer = connect();
  EXPECT_THAT(peer.says(post_head("/fast/a", 1, expecting)).answers(), ElementsAre("100"));
  EXPECT_THAT(peer.says("x" + post_head("/none", 1, expecting)).statuses(), ElementsAre("200", "404"));
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(http_routes, are_guarded_by_checks_however_the_path_is_spelt) {
  routes.any("/admin", saying("in")).get("/:x", [](const request& asked) { return plain(asked.target()); });
  routes.before([](http::request_head& asked) -> std::optional<response> {
    if (asked.path() == "/old") asked.set_target("/new");
    return asked.path().starts_with("/admin") ? std::optional(response(401)) : std::nullopt;
  });
  client peer = connect();
  peer.receive(post("/admin", "x") + get("/%61dmi%6e") + get("http://a/%61dmin") + get("/%%36%31dmin"));
  EXPECT_THAT(peer.statuses(), ElementsAre("401", "401", "401", "400"));
  EXPECT_THAT(peer.says(get("/old") + get("/%7E%2F%2561?%61")).answers(),
              ElementsAre("200 /new", "200 /~%2F%2561?%61"));
}

TEST_P(http_routes, show_each_final_head_once_to_the_hooks_after_them) {
  add_timed_routes();
  routes.get("/stream", [](http::exchange& asked) -> task<> {
    asked.send(response(103));
    asked.start({});
    co_return;
  });
  journal seen;
  routes.after([&](const http::request_head& asked, http::response_head& answer) {
    seen.push_back(std::string(asked.path()) + " " + std::to_string(answer.status++));
    if (asked.query() == "throw") throw http::status_error(503);
  });
  client peer = connect();
  for (const char* target : {"/fast/a", "/slow/0", "/stream", "/none", "/fast/a?throw", "/stream?throw"})
    peer.receive(get(target));
  EXPECT_THAT(peer.statuses(), ElementsAre("201", "201", "103", "201", "405", "503", "103", "503"));
  EXPECT_THAT(seen, ElementsAre("/fast/a 200", "/slow/0 200", "/stream 200", "/none 404", "/fast/a 200",
                                "/stream 200"));
}

TEST_P(http_routes, switch_protocols_at_once_later_or_behind_a_slow_answer) {
  add_timed_routes();
  routes.get("/now", [](const request& /*asked*/) { return response::switching(101, echo_bytes); });
  routes.on("CONNECT", "*", [](const request& /*asked*/) -> task<response> {
    co_return response::switching(200, echo_bytes);
  });
  for (const std::string& earlier : {std::string(), get("/slow/1")}) {
    for (const std::string& asking : {head_of("GET /now", upgrading), head_of("CONNECT a:1")}) {
      client peer = connect();
      peer.says(earlier + asking + "early").advance(1s);
      peer.says(", late").receive_fin();
      EXPECT_THAT(peer.text(), ::testing::EndsWith("\r\n\r\nearly, late"));
      EXPECT_EQ(peer.sent_end(), output_end::fin);
    }
  }
}

}  // namespace
}  // namespace sluice::test::served::router_test
