// Requests of both versions that cross the beginning of a shutdown.

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "http/answers.hpp"
#include "http2/server_stage.hpp"

namespace sluice::test::h2::restart_test {
namespace {

using testing::simulation;

constexpr const char* old_request = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
constexpr const char* kept_answer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
constexpr const char* last_answer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok";

/// A server, and a client on loops of its own that keeps what it gets.
struct stage {
  explicit stage(simulation& world) : sim(world) {
    routes.get("/", [](const http::request& /*asked*/) { return plain("ok"); });
    routes.get("/large", [](const http::request& /*asked*/) { return plain(std::string(1024 * kib, 'x')); });
    routes.get("/slow", [](exchange& asked) -> task<> {
      asked.start({});
      co_await sleep_for(2s);
    });
    server_bootstrap(loops).pipeline(http2::serve(routes)).bind("10.0.0.1:80").get();
    const auto listen = [this](context& /*ctx*/, bytes input) { wire += input.view(); };
    connection =
        client_bootstrap(far).pipeline([listen](pipeline& p) { p.add(listen); }).connect("10.0.0.1:80").get();
  }

  /// Returns what has come by the end of the wait.
  std::string say(const std::string& text, duration wait = 10ms) {
    connection.write_if_open(text);
    sim.sleep_for(wait);
    return std::exchange(wire, {});
  }

  void shut_down_for(duration wait) {
    loops.shutdown();
    sim.sleep_for(wait);
  }

  bool has_ended() const { return loops.terminated().is_done(); }

  simulation& sim;
  std::string wire;
  http::router routes;
  loop_group far{{.threads = 1}};
  loop_group loops{{.threads = 1}};
  channel connection;
};

/// The connection is too old for the grace that a new one gets.
void with_a_stage(const std::function<void(stage&)>& test) {
  testing::simulate({.seeds = 2, .faults = testing::faults::none()}, [&](simulation& sim) {
    stage made(sim);
    sim.sleep_for(5s);
    test(made);
  });
}

TEST(http_restart, the_next_request_of_a_busy_connection_is_answered_as_its_last) {
  with_a_stage([](stage& on) {
    EXPECT_EQ(without_dates(on.say(old_request)), kept_answer);
    on.shut_down_for(400ms);
    EXPECT_EQ(without_dates(on.say(old_request)), last_answer);
    EXPECT_TRUE(on.has_ended());
  });
}

TEST(http_restart, a_connection_that_was_busy_and_asks_no_more_is_closed_within_a_second) {
  with_a_stage([](stage& on) {
    on.say(old_request);
    on.shut_down_for(1s);
    EXPECT_TRUE(on.has_ended());
    EXPECT_TRUE(on.connection.closed().wait());
  });
}

TEST(http_restart, an_idle_connection_of_either_version_is_closed_at_once) {
  for (const std::string& request : {std::string(old_request), opening() + get(1)}) {
    with_a_stage([&](stage& on) {
      on.say(request, 1s);
      on.shut_down_for(10ms);
      EXPECT_TRUE(on.has_ended());
    });
  }
}

TEST(http_restart, a_response_that_began_without_connection_close_may_be_followed_by_a_request) {
  with_a_stage([](stage& on) {
    on.say("GET /slow HTTP/1.1\r\nHost: a\r\n\r\n");
    on.shut_down_for(2300ms);
    EXPECT_EQ(without_dates(on.say(old_request)), std::string("0\r\n\r\n") + last_answer);
  });
}

TEST(http_restart, the_wait_for_the_next_request_starts_when_the_client_has_its_response) {
  with_a_stage([](stage& on) {
    read_pause slow = on.connection.pause_reading();
    on.say("GET /large HTTP/1.1\r\nHost: a\r\n\r\n", 2s);
    on.shut_down_for(2s);
    slow.release();
    EXPECT_GT(on.say("", 300ms).size(), 1024 * kib);
    EXPECT_EQ(without_dates(on.say(old_request)), last_answer);
  });
}

TEST(http_restart, requests_that_came_together_are_answered_up_to_128) {
  for (const std::size_t count : {3U, 200U}) {
    with_a_stage([count](stage& on) {
      on.say(old_request);
      on.shut_down_for(10ms);
      std::string batch;
      for (std::size_t made = 0; made < count; ++made) batch += old_request;
      const std::string answers = without_dates(on.say(batch));
      EXPECT_EQ(answers_in(answers).size(), std::min<std::size_t>(count, 128));
      EXPECT_TRUE(answers.ends_with(last_answer));
    });
  }
}

TEST(http2_restart, requests_are_taken_until_the_ping_is_answered_even_with_no_stream_open) {
  with_a_stage([](stage& on) {
    transcript heard;
    heard.add(on.say(opening() + get(1)));
    on.shut_down_for(300ms);
    heard.add(on.say(get(3), 300ms));
    heard.add(on.say(get(5)));
    ASSERT_EQ(heard.pings.size(), 1U);
    EXPECT_EQ(heard.goaways.size(), 1U);
    heard.add(on.say(frame(kind::ping, ack, 0, heard.pings.front())));
    for (const unsigned id : {1U, 3U, 5U}) EXPECT_EQ(heard.streams[id].summary(), "200 ok") << id;
    ASSERT_EQ(heard.goaways.size(), 2U);
    EXPECT_EQ(std::stoul(heard.goaways[1]), 5U);
    EXPECT_TRUE(on.has_ended());
  });
}

TEST(http2_restart, a_client_that_ignores_the_ping_is_closed_within_a_second) {
  with_a_stage([](stage& on) {
    on.say(opening() + get(1));
    on.shut_down_for(1s);
    EXPECT_TRUE(on.has_ended());
  });
}

}  // namespace
}  // namespace sluice::test::h2::restart_test
