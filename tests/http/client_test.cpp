// Whole exchanges: what is sent, pooling and retries.

#include "http/client_stage.hpp"
#include "support/temporary_file.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::client_test {
namespace {

TEST(http_client, sends_a_request_and_gives_the_whole_response_whatever_its_status) {
  on_a_rough_network([](stage& s) {
    const auto page = s.web.send({"PUT", "http://a%40b:pw@10.0.0.1:80/a b?q#part", {{"X", "1"}}, "text"});
    far_end& end = s.server.accept();
    EXPECT_EQ(end.read_through("text"),
              "PUT /a%20b?q HTTP/1.1\r\nHost: 10.0.0.1\r\nX: 1\r\nUser-Agent: sluice\r\n"
              "Accept-Encoding: gzip, deflate, br, zstd\r\nAuthorization: Basic YUBiOnB3\r\n"
              "Content-Length: 4\r\n\r\ntext");
    end.send("HTTP/1.1 404 \r\nA: b\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\nSum: 7\r\n\r\n");
    const http::response got = page.get();
    EXPECT_EQ(got.status, 404);
    EXPECT_EQ(got.headers.find("a"), "b");
    EXPECT_EQ(got.body, "no");
    EXPECT_EQ(got.trailers.find("Sum"), "7");
  });
}

TEST(http_client, refuses_credentials_that_the_server_would_read_as_others) {
  on_a_calm_network([](stage& s) {
    for (const std::string given : {"a%3Ab:secret", "a:secret%0A"}) {
      const error failure = failure_of(s.web.get("http://" + given + "@10.0.0.1/"));
      EXPECT_EQ(failure, std::errc::invalid_argument);
      EXPECT_THAT(failure.message(), Not(HasSubstr("secret")));
    }
  });
}

TEST(http_client, refuses_timeouts_that_would_end_at_once) {
  on_a_calm_network([](stage& s) {
    for (const http::client_options& bad : {http::client_options{.head_timeout = 0s},
                                            {.stall_timeout = 0s},
                                            {.total_timeout = -1s},
                                            {.continue_timeout = 0s}}) {
      EXPECT_EQ(thrown_by([&] { (void)s.web.with_options(bad); }), std::errc::invalid_argument);
    }
  });
}

TEST(http_client, encodes_credentials_as_rfc_7617_does) {
  on_a_calm_network([](stage& s) {
    far_end& end = s.warm_up(s.web);
    for (const auto& [given, sent] :
         {std::pair{"Aladdin:open%20sesame", "QWxhZGRpbjpvcGVuIHNlc2FtZQ=="},
          std::pair{"test:123%C2%A3", "dGVzdDoxMjPCow=="}, std::pair{"a", "YTo="}}) {
      const auto page = s.web.get(std::string("http://") + given + "@10.0.0.1/");
      EXPECT_THAT(end.reply(answer("")), HasSubstr(std::string("Basic ") + sent + "\r\n"));
      page.get();
    }
  });
}

TEST(http_client, reports_mistakes_in_the_future_and_connects_to_nobody_for_them) {
  on_a_calm_network([](stage& s) {
    EXPECT_EQ(failure_of(s.web.get("ftp://10.0.0.1/")), std::errc::invalid_argument);
    EXPECT_EQ(failure_of(s.web.open({"G T", home_url})), std::errc::invalid_argument);
    EXPECT_EQ(failure_of(s.web.post(home_url, "a\r\nb: c", "")), std::errc::invalid_argument);
    EXPECT_EQ(failure_of(s.web.send({"PUT", home_url, {{"Content-Length", "1"}}, "ab"})),
              std::errc::invalid_argument);
    EXPECT_EQ(failure_of(s.web.send({"CONNECT", home_url})), std::errc::not_supported);
    http::client_exchange doubled = s.web.start({"PUT", home_url, {}, "ab"});
    EXPECT_EQ(failure_of(doubled.response), std::errc::invalid_argument);
    EXPECT_EQ(failure_of(doubled.body.write("a")), errc::closed);
    EXPECT_EQ(thrown_by([&] { (void)http::client(s.loops, {.head_timeout = 0s}); }),
              std::errc::invalid_argument);
    s.sim.sleep_for(1s);
    EXPECT_EQ(s.server.connections(), 0U);
  });
}

TEST(http_client, names_the_request_in_an_error_but_not_its_secrets) {
  on_a_calm_network([](stage& s) {
    const error refused = failure_of(s.web.get("http://me:secret@10.0.0.1:81/a?key=secret"));
    EXPECT_EQ(refused, std::errc::connection_refused);
    EXPECT_THAT(refused.message(), AllOf(StartsWith("GET http://10.0.0.1:81/a: "), Not(HasSubstr("secret"))));
  });
}

TEST(http_client, serves_coroutines_and_workers_and_lets_their_requests_outlive_it) {
  on_a_rough_network([](stage& s) {
    worker blocking;
    const auto awaited = spawn(s.loops, [&]() -> task<http::response> {
      const future<http::response> page = http::client(s.loops).get(home_url);
      co_return co_await page;
    });
    s.server.accept().reply(answer("one"));
    EXPECT_EQ(body_of(awaited), "one");
    const auto waited = blocking.submit([&] { return body_of(s.web.get(home_url)); });
    s.server.accept().reply(answer("two"));
    EXPECT_EQ(waited.get(), "two");
  });
}

TEST(http_client, finishes_a_request_in_progress_during_a_graceful_shutdown) {
  on_a_rough_network([](stage& s) {
    loop_group own;
    const auto page = http::client(own).get(home_url);
    far_end& end = s.server.accept();
    end.head();
    const future<void> ended = own.shutdown();
    s.sim.sleep_for(2s);
    end.send(answer("late"));
    EXPECT_EQ(body_of(page), "late");
    ended.get();
  });
}

TEST(http_client, fails_on_a_switch_of_protocols_and_with_what_on_interim_throws) {
  on_a_rough_network([](stage& s) {
    const auto upgraded = s.web.get(home_url, {{"Upgrade", "other"}});
    s.server.accept().reply("HTTP/1.1 101 \r\n\r\n");
    EXPECT_EQ(failure_of(upgraded), std::errc::not_supported);
    http::client_request asked("GET", home_url);
    asked.on_interim = [](const http::response_head& /*head*/) { throw std::runtime_error("no hints"); };
    const auto hinted = s.web.send(std::move(asked));
    s.server.accept().reply("HTTP/1.1 103 \r\n\r\n" + answer(""));
    EXPECT_TRUE(failure_of(hinted).exception());
  });
}

TEST(http_client, fails_where_a_full_loop_refuses_it_and_sends_no_body_with_a_hole) {
  for (const rejection_policy policy : {rejection_policy::refuse, rejection_policy::run_in_caller}) {
    on_a_calm_network([&](stage& s) {
      loop_group bounded({.threads = 1, .max_queued_tasks = 1, .when_full = policy});
      const http::client web(bounded);
      auto [body, opened] = web.start({"PUT", home_url});
      far_end& end = s.server.accept();
      end.head();
      s.sim.sleep_for(1s);
      bounded.execute([&] { s.sim.sleep_for(5s); });
      s.sim.sleep_for(1s);
      (void)bounded.try_execute([] {});
      EXPECT_EQ(failure_of(web.get(home_url)), errc::queue_full);
      EXPECT_EQ(failure_of(body.write("lost")), errc::queue_full);
      EXPECT_EQ(failure_of(opened), errc::queue_full);
      body.finish();
      EXPECT_TRUE(end.is_given_up());
      EXPECT_EQ(end.input, "");
    });
  }
}

TEST(http_client, ends_its_requests_with_its_loops_and_leaves_their_handles_safe) {
  on_a_rough_network([](stage& s) {
    std::optional<loop_group> own(std::in_place);
    const http::client web(*own);
    auto [body, opened] = web.start({"PUT", home_url});
    s.server.accept().reply(chunked_head);
    http::response_stream stream = opened.get();
    const auto reading = stream.read();
    const auto connecting = web.get(home_url);
    own.reset();
    EXPECT_EQ(failure_of(reading), errc::aborted);
    EXPECT_FALSE(connecting.wait());
    EXPECT_EQ(failure_of(stream.read()), errc::stopped);
    EXPECT_EQ(failure_of(body.write("late")), errc::stopped);
  });
}

TEST(http_client_pool, has_requests_take_turns_on_the_connections_that_it_may_make) {
  on_a_rough_network([](stage& s) {
    const http::client web(s.loops, {}, {.pool = {.max_connections = 1}});
    const auto first = web.get("http://10.0.0.1/1");
    const auto second = web.with_options({.user_agent = "other"}).get("http://10.0.0.1/2");
    far_end& end = s.server.accept();
    EXPECT_THAT(end.reply(answer("1")), StartsWith("GET /1 "));
    EXPECT_THAT(end.reply(answer("2")), HasSubstr("User-Agent: other"));
    EXPECT_EQ(body_of(first) + body_of(second), "12");
    EXPECT_EQ(s.server.connections(), 1U);
  });
}

TEST(http_client_pool, does_not_reuse_a_connection_that_is_to_close_or_has_said_too_much) {
  for (const std::string& last : {answer("a", "Connection: close\r\n"), answer("a") + answer("unasked")}) {
    on_a_calm_network([&](stage& s) {
      const http::client web(s.loops, {}, {.pool = {.max_connections = 1}});
      const auto first = web.get(home_url);
      const auto second = web.post(home_url, "text/plain", "b");
      s.server.accept().reply(last);
      s.server.accept().reply(answer("b"));
      EXPECT_EQ(body_of(first) + body_of(second), "ab");
    });
  }
}

TEST(http_client_pool, drops_an_idle_connection_on_which_the_server_speaks) {
  on_a_rough_network([](stage& s) {
    far_end& idle = s.warm_up(s.web);
    idle.send(answer("", "", 408));
    EXPECT_TRUE(idle.is_given_up());
    const auto page = s.web.post(home_url, "text/plain", "");
    s.server.accept().reply(answer("own"));
    EXPECT_EQ(body_of(page), "own");
  });
}

TEST(http_client_pool, never_leaves_the_reply_to_a_cancelled_request_for_the_next) {
  on_a_rough_network([](stage& s) {
    const http::client web(s.loops, {}, {.pool = {.max_connections = 1}});
    const auto cancelled = web.get(home_url);
    const auto next = web.get(home_url);
    far_end& end = s.server.accept();
    end.head();
    cancelled.cancel();
    end.send(answer("not yours"));
    s.server.accept().reply(answer("yours"));
    EXPECT_EQ(body_of(next), "yours");
    EXPECT_TRUE(end.is_given_up());
  });
}

TEST(http_client_retry, sends_an_idempotent_request_again_if_its_idle_connection_was_stale) {
  on_a_rough_network([](stage& s) {
    far_end& stale = s.warm_up(s.web);
    const auto page = s.web.send({"PUT", home_url, {}, file_holding("content")});
    stale.read_through("content");
    s.sim.chance(0.5) ? stale.link.close() : stale.link.abort();
    far_end& fresh = s.server.accept();
    EXPECT_THAT(fresh.read_through("content"), EndsWith("Content-Length: 7\r\n\r\ncontent"));
    fresh.send(answer("stored"));
    EXPECT_EQ(body_of(page), "stored");
  });
}

TEST(http_client_retry, needs_one_try_however_many_connections_have_gone_stale) {
  on_a_rough_network([](stage& s) {
    const http::client web(s.loops, {.max_retries = 1});
    const std::array pages{web.get(home_url), web.get(home_url), web.get(home_url)};
    const std::array ends{&s.server.accept(), &s.server.accept(), &s.server.accept()};
    for (far_end* each : ends) each->head();
    for (far_end* each : ends) each->send(answer(""));
    for (const auto& each : pages) each.get();
    for (far_end* each : ends) each->is_dead = true;
    s.sim.sleep_for(1s);
    const auto page = web.get(home_url);
    s.server.accept().reply(answer("fresh"));
    EXPECT_EQ(body_of(page), "fresh");
  });
}

TEST(http_client_retry, sends_nothing_again_where_that_is_not_safe) {
  const auto fails_at_once = [](bool is_reused, std::string_view method, bool streams,
                                std::string_view said) {
    on_a_rough_network([&](stage& s) {
      far_end* end = is_reused ? &s.warm_up(s.web) : nullptr;
      const auto page =
          s.web.send({method, home_url, {}, streams ? http::request_body(in_pieces("@", 1)) : "@"});
      if (end == nullptr) end = &s.server.accept();
      end->read_through("@");
      end->send(said);
      end->link.close();
      EXPECT_EQ(failure_of(page),
                said.empty() ? make_error_code(std::errc::connection_reset) : errc::truncated);
      EXPECT_EQ(s.server.connections(), 1U);
    });
  };
  fails_at_once(false, "PUT", false, "");
  fails_at_once(true, "POST", false, "");
  fails_at_once(true, "PUT", true, "");
  fails_at_once(true, "PUT", false, "H");
  fails_at_once(true, "PUT", false, "HTTP/1.1 100 Continue\r\n\r\n");
}

}  // namespace
}  // namespace sluice::test::client_test
