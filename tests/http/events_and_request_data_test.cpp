#include <optional>
#include <thread>

#include <sluice/http/event_sender.hpp>
#include <sluice/http/request_data.hpp>

#include "http/web_visit.hpp"
#include "support/coroutines.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::http::web_test::events_and_request_data_test {
namespace {

using namespace std::chrono_literals;

class an_event_sender : public ::testing::Test {
 protected:
  an_event_sender() {
    routes.get("/", [this](exchange asked) { events.emplace(std::move(asked), options); });
  }
  ~an_event_sender() override { EXPECT_THAT(log.lines(), ::testing::SizeIs(expected_errors)); }

  test::log_capture log{log_level::warning};
  std::size_t expected_errors = 0;
  event_sender_options options;
  router routes;
  std::optional<event_sender> events;
};

TEST_F(an_event_sender, sends_its_head_at_once_and_ends_cleanly_when_dropped_on_any_thread) {
  options.headers = {{"A", "b"}};
  visit client(routes);
  client.receive(request_text("GET /", {{"Last-Event-ID", "6"}}));
  const std::string head = client.sent();
  EXPECT_EQ(only_response(head)["Content-Type"], "text/event-stream");
  EXPECT_EQ(only_response(head)["Cache-Control"], "no-cache");
  EXPECT_EQ(only_response(head)["A"], "b");
  EXPECT_EQ(events->request().headers.find("Last-Event-ID"), "6");
  std::jthread([moved = std::move(*events)]() mutable {
    (void)event_sender(std::move(moved)).send({.data = "a", .id = "7"});
  }).join();
  client.advance(30s);
  const seen_response seen = only_response(head + client.sent());
  EXPECT_EQ(seen.body, "id: 7\ndata: a\n\n");
  EXPECT_TRUE(seen.is_whole);
}

TEST_F(an_event_sender, keeps_a_quiet_stream_open_with_comments_unless_told_not_to) {
  for (const auto& [period, comments] : {std::pair(40s, ": \n\n: \n\n"), std::pair(0s, "")}) {
    options.keep_alive = period;
    visit client(routes);
    client.receive(request_text("GET /"));
    client.advance(100s);
    EXPECT_EQ(only_response(client.sent()).body, comments);
    EXPECT_TRUE(client.channel().is_open());
    events.reset();
  }
}

TEST_F(an_event_sender, makes_its_writer_wait_for_a_slow_client_and_piles_up_no_comments) {
  options.keep_alive = 1s;
  visit client(routes);
  client.receive(request_text("GET /"));
  client.set_peer_reading(false);
  const future<void> room = events->send({.data = std::string(100'000, 'x')});
  client.advance(10s);
  EXPECT_FALSE(room.is_done());
  client.set_peer_reading(true);
  EXPECT_TRUE(room.is_done());
  EXPECT_THAT(only_response(client.sent()).body, ::testing::EndsWith("x\n\n: \n\n"));
  events.reset();
}

TEST_F(an_event_sender, tells_its_owner_that_the_client_has_gone) {
  visit client(routes);
  client.receive(request_text("GET /"));
  client.receive_fin();
  client.receive_reset();  // After the FIN, only a send can show it.
  EXPECT_FALSE(events->done().is_done());
  client.advance(15s);
  ASSERT_TRUE(events->done().is_done());
  EXPECT_FALSE(events->done().wait());
  EXPECT_FALSE(events->send({.data = "late"}).wait());
}

TEST_F(an_event_sender, ends_its_stream_cleanly_at_a_shutdown) {
  routes.get("/news", [](exchange& asked) -> task<> {
    event_sender own(std::move(asked));
    co_await own.send({.data = "a"});
    co_await test::wait_for_ever();
  });
  test::test_server server({.threads = 1}, serve(routes));
  test::peer client(server.local_address());
  client.send(request_text("GET /news"));
  const std::string start = client.read(1);
  server.loops().shutdown(test::never_due);
  EXPECT_TRUE(only_response(start + client.read_to_end()).is_whole);
  EXPECT_TRUE(client.saw_fin());
}

TEST_F(an_event_sender, in_a_coroutine_ends_with_it_and_never_cleanly_after_an_exception) {
  std::atomic<int> alive = 0;
  routes.get("/:end", [&](exchange& asked) -> task<> {
    const test::frame_guard guard(alive);
    event_sender own(std::move(asked));
    co_await own.send({.data = "a"});
    if (own.request().path() == "/throws") throw std::runtime_error("broken");
    if (own.request().path() == "/waits") co_await test::wait_for_ever();
  });
  EXPECT_TRUE(visit(routes).ask("GET /returns").is_whole);
  EXPECT_FALSE(visit(routes).ask("GET /throws").is_whole);
  expected_errors = 1;

  visit client(routes);
  EXPECT_EQ(client.ask("HEAD /waits").status, 200);
  EXPECT_EQ(alive, 0);
  client.ask("GET /waits");
  EXPECT_EQ(alive, 1);
  client.channel().abort();
  client.run();
  EXPECT_EQ(alive, 0);
}

TEST(request_data, gives_values_that_outlast_a_temporary_form) {
  const request asked("GET", "/?q=" + std::string(100, 'a') + "&q=b");
  const auto first = query_of(asked).find("q");
  const auto all = query_of(asked).find_all("q");
  static_assert(std::same_as<decltype(first), const std::optional<std::string>>);
  EXPECT_EQ(first, std::string(100, 'a'));
  EXPECT_EQ(all, (std::vector<std::string>{*first, "b"}));
}

TEST(request_data, gives_the_query_and_the_form_or_blames_the_client) {
  router routes;
  routes.post("/", [](const request& asked) {
    return response::text(query_of(asked, {.max_fields = 2}).find("q").value_or("") + '|' +
                          form_of(asked, {.max_fields = 2}).find("f").value_or(""));
  });
  visit client(routes);
  const headers typed{{"Content-Type", "Application/X-WWW-Form-URLEncoded; charset=UTF-8"}};
  EXPECT_EQ(client.ask("POST /?q=a+b", typed, "f=%21").body, "a b|!");
  EXPECT_EQ(client.ask("POST /?a&b&c", typed).status, 400);
  EXPECT_EQ(client.ask("POST /", typed, "a&b&c").status, 400);
  EXPECT_EQ(client.ask("POST /", {}, "f=1").status, 415);
  EXPECT_EQ(client.ask("POST /", {{"Content-Type", "application/json"}}, "f=1").status, 415);
  EXPECT_EQ(client.ask("POST /", headers(typed).add("Content-Encoding", "gzip"), "f=1").status, 415);
}

TEST(request_data, finds_a_cookie_in_any_field_and_sets_each_in_its_own) {
  const request asked("GET", "/", {{"Cookie", "a=1; b=2"}, {"Other", "d=4"}, {"cookie", "c=3; a=5"}});
  EXPECT_EQ(cookie_of(asked, "a"), "1");
  EXPECT_EQ(cookie_of(asked, "c"), "3");
  EXPECT_EQ(cookie_of(asked, "d"), std::nullopt);
  response answer;
  set_cookie(answer, {.name = "a", .value = "1"});
  set_cookie(answer, {.name = "b", .value = "2"});
  EXPECT_THAT(answer.headers.find_all("Set-Cookie"),
              ::testing::ElementsAre(::testing::StartsWith("a=1;"), ::testing::StartsWith("b=2;")));
}

task<> list_parts(exchange& client) {
  multipart_reader parts(client, {.max_parts = 2});
  std::string list;
  while (const std::optional<multipart_event> event = co_await parts.next()) {
    if (const auto* head = std::get_if<part_head>(&*event)) list += head->name + '=';
    if (const auto* data = std::get_if<bytes>(&*event)) list += data->view();
    if (std::holds_alternative<part_end>(*event)) list += ';';
  }
  client.send(response::text(list));
}

TEST(a_multipart_reader, reads_parts_however_they_are_split_and_blames_the_client_for_bad_ones) {
  router routes;
  visit client(routes.post("/", list_parts));
  const headers typed{{"Content-Type", "multipart/form-data; boundary=x"}};
  const std::string part = "--x\r\nContent-Disposition: form-data; name=a\r\n\r\none\r\n";
  const std::string two_parts = part + part + "--x--\r\n";
  for (const char byte : request_text("POST /", typed, two_parts)) client.receive(std::string(1, byte));
  EXPECT_EQ(only_response(client.sent()).body, "a=one;a=one;");
  for (const std::string& bad : {std::string(), part, "--x\r\nbroken\r\n\r\n" + part, part + two_parts})
    EXPECT_EQ(client.ask("POST /", typed, bad).status, 400) << bad;
  EXPECT_EQ(client.ask("POST /", {{"Content-Type", "multipart/form-data"}}, part).status, 400);
  EXPECT_EQ(client.ask("POST /", {{"Content-Type", "text/plain"}}, part).status, 415);
}

}  // namespace
}  // namespace sluice::http::web_test::events_and_request_data_test
