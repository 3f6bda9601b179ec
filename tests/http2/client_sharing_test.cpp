// Which version a request gets, which connection, and when.

#include "http2/client_peers.hpp"

namespace sluice::test::http2_client::client_sharing_test {
namespace {

using http::version;

void add_greeting(scene& on) {
  on.routes.get("/", [](const http::request&) { return http::response::text("hello"); });
}

http::client secure_client(scene& on, std::vector<std::string> protocols = {}, pool_options pool = {}) {
  return http2::make_client(
      on.loops, {}, {.connections = {.pool = pool, .tls = identities::only().client(std::move(protocols))}});
}

std::vector<page> get_many(const http::client& with, const std::string& url, std::size_t count) {
  std::vector<page> pages;
  while (pages.size() < count) pages.push_back(with.get(url));
  return pages;
}

void expect_greetings(const std::vector<page>& pages, version spoken) {
  for (const page& each : pages) {
    const http::response got = each.get();
    EXPECT_EQ(got.body, "hello");
    EXPECT_EQ(got.version, spoken);
  }
}

TEST(http2_client_sharing, a_burst_shares_the_one_connection_that_agrees_to_http_2) {
  roughly([](scene& on) {
    add_greeting(on);
    on.serve(http2::serve(on.routes), true);
    expect_greetings(get_many(secure_client(on), secure_url(), 20), version::http_2);
    EXPECT_EQ(on.accepted.size(), 1);
  });
}

TEST(http2_client_sharing, speaks_http_1_1_where_the_server_the_context_or_the_url_leaves_no_choice) {
  calmly([](scene& on) {
    add_greeting(on);
    const server old = on.serve(http::serve(on.routes), true);
    expect_greetings(get_many(secure_client(on, {}, {.max_connections = 3}), secure_url(), 9),
                     version::http_1_1);
    EXPECT_EQ(on.accepted.size(), 3);
    old.close().get();

    on.serve(http2::serve(on.routes), true);
    expect_greetings(get_many(secure_client(on, {"http/1.1"}), secure_url(), 1), version::http_1_1);
    expect_greetings(get_many(secure_client(on, {"h2"}), secure_url(), 1), version::http_2);
    on.serve(http2::serve(on.routes));
    expect_greetings(get_many(secure_client(on), own_url(), 1), version::http_1_1);
  });
}

TEST(http2_client_sharing, an_origin_with_http_1_1_keeps_the_bounds_of_the_pool) {
  calmly([](scene& on) {
    on.routes.get("/", [](const http::request&) -> task<http::response> {
      co_await sleep_for(a_while);
      co_return http::response::text("hello");
    });
    on.serve(http::serve(on.routes), true);
    const http::client web = secure_client(on, {}, {.max_connections = 2, .max_waiters = 1});
    const std::vector<page> served = get_many(web, secure_url(), 3);
    on.sim.sleep_for(1s);
    EXPECT_EQ(failure_of(web.get(secure_url())), errc::queue_full);
    expect_greetings(served, version::http_1_1);
  });
}

TEST(http2_client_sharing, follows_an_origin_that_changes_its_version) {
  calmly([](scene& on) {
    add_greeting(on);
    const http::client web = secure_client(on);
    for (const version spoken : {version::http_1_1, version::http_2, version::http_1_1}) {
      const server now =
          on.serve(spoken == version::http_2 ? http2::serve(on.routes) : http::serve(on.routes), true);
      expect_greetings(get_many(web, secure_url(), 4), spoken);
      now.close().get();
      for (const channel& each : on.accepted) each.close();
      on.sim.sleep_for(a_while);
    }
  });
}

TEST(http2_client_sharing, says_so_when_a_server_does_not_speak_what_it_was_known_to) {
  roughly([](scene& on) {
    on.serve(http::serve(on.routes));
    for (const page& each : get_many(on.web, own_url(), 3))
      EXPECT_THAT(failure_of(each).message(), HasSubstr("does not speak HTTP/2"));

    const page greeted = on.web.get(home_url);
    on.scripted.accept().send("220 This one speaks first\r\n");
    EXPECT_THAT(failure_of(greeted).message(), HasSubstr("does not speak HTTP/2"));
  });
}

TEST(http2_client_sharing, keeps_to_the_servers_limit_as_it_changes_and_serves_in_order) {
  roughly([](scene& on) {
    framed_end end = on.warm_up(on.web, 1);
    std::vector<page> pages;
    for (const char* each : {"a", "b", "c", "d", "e"}) pages.push_back(post(on.web, each));
    EXPECT_EQ(end.request(), 3);
    EXPECT_FALSE(end.gets(kind::headers));

    end.set_limit(3);
    EXPECT_EQ(end.request(), 5);
    EXPECT_EQ(end.request(), 7);
    end.set_limit(0);
    for (const std::uint32_t stream : {3U, 5U, 7U}) end.reply(stream, end.next(kind::data).payload);
    EXPECT_FALSE(end.gets(kind::headers));

    end.set_limit(1);
    end.echo();
    end.echo();
    std::string all;
    for (const page& each : pages) all += body_of(each);
    EXPECT_EQ(all, "abcde");
    EXPECT_EQ(on.scripted.connections(), 1);
  });
}

TEST(http2_client_sharing, sends_one_request_until_the_server_has_spoken_and_then_keeps_to_its_own_limit) {
  calmly([](scene& on) {
    const auto pages = get_many(on.client({.multiplexing = {.max_streams = 2}}), home_url, 3);
    framed_end end(on.sim, on.scripted.accept());
    end.wire.read(24);
    EXPECT_EQ(end.request(), 1);
    EXPECT_FALSE(end.gets(kind::headers));
    end.set_limit(100);
    EXPECT_EQ(end.request(), 3);
    EXPECT_FALSE(end.gets(kind::headers));
  });
}

TEST(http2_client_sharing, the_wait_for_a_stream_is_bounded_and_a_cancel_frees_its_place) {
  calmly([](scene& on) {
    const http::client web = http2::make_client(
        client_bootstrap(on.loops).connect_timeout(2s), {},
        {.connections = {.pool = {.max_waiters = 1, .acquire_timeout = 3s}}, .prior_knowledge = true});
    framed_end end = on.warm_up(web, 1);
    const page running = web.get(home_url);
    const page cancelled = web.get(home_url);
    EXPECT_EQ(failure_of(web.get(home_url)), errc::queue_full);
    cancelled.cancel();
    on.sim.sleep_for(1s);
    const duration start = on.sim.elapsed();
    EXPECT_EQ(failure_of(web.get(home_url)), std::errc::timed_out);
    EXPECT_GE(on.sim.elapsed() - start, 5s);
    end.reply(end.request(), "done");
    EXPECT_EQ(body_of(running), "done");
    EXPECT_FALSE(end.gets(kind::headers));
  });
}

TEST(http2_client_sharing, requests_that_wait_only_for_the_connect_are_not_too_many) {
  calmly([](scene& on) {
    add_greeting(on);
    on.serve(http2::serve(on.routes));
    for (const std::size_t most : {std::size_t{0}, SIZE_MAX}) {
      const http::client web = on.client({.connections = {.pool = {.max_waiters = most}}});
      expect_greetings(get_many(web, own_url(), 10), version::http_2);
    }
  });
}

TEST(http2_client_sharing, a_request_that_joins_a_connect_late_gets_one_of_its_own) {
  calmly([](scene& on) {
    add_greeting(on);
    on.serve(http2::serve(on.routes));
    on.sim.partition("127.0.0.1", "10.0.0.2");
    const page early = on.web.get(own_url());
    on.sim.sleep_for(29s);
    const page late = on.web.get(own_url());
    EXPECT_EQ(failure_of(early), std::errc::timed_out);
    on.sim.heal("127.0.0.1", "10.0.0.2");
    EXPECT_EQ(body_of(late), "hello");
    for (const page& each : get_many(on.web, "http://10.0.0.9/", 3))
      EXPECT_EQ(failure_of(each), std::errc::connection_refused);
  });
}

TEST(http2_client_sharing, a_connect_ends_when_no_request_wants_it) {
  calmly([](scene& on) {
    scripted_server mute(on.sim, on.loops, "10.0.0.2:443");
    const http::client web = secure_client(on);
    const std::vector<page> pages = get_many(web, secure_url(), 2);
    const far_end& end = mute.accept();
    pages[0].cancel();
    EXPECT_FALSE(on.sim.run_until([&] { return end.has_ended; }, 2s));
    pages[1].cancel();
    EXPECT_TRUE(on.sim.run_until([&] { return end.has_ended; }, 2s));
  });
}

TEST(http2_client_sharing, closes_a_connection_that_is_idle_and_not_one_that_waits) {
  calmly([](scene& on) {
    const http::client web = on.client({.connections = {.pool = {.idle_timeout = 5s}}});
    framed_end end = on.warm_up(web);
    const page slow = web.get(home_url);
    EXPECT_FALSE(end.gets(kind::goaway));
    end.reply(end.request(), "late");
    const duration start = on.sim.elapsed();
    EXPECT_EQ(end.next(kind::goaway).payload, big_endian(0) + big_endian(reset_code::no_error));
    EXPECT_GE(on.sim.elapsed() - start, 5s);
    EXPECT_TRUE(end.wire.is_given_up());
    EXPECT_EQ(body_of(slow), "late");
  });
}

TEST(http2_client_sharing, an_old_connection_finishes_its_requests_and_takes_no_more) {
  calmly([](scene& on) {
    const http::client web = on.client({.connections = {.pool = {.max_age = 5s}}});
    framed_end old = on.warm_up(web);
    const page slow = post(web, "slow");
    on.sim.sleep_for(6s);
    on.warm_up(web);
    old.echo();
    EXPECT_EQ(body_of(slow), "slow");
    old.next(kind::goaway);
    EXPECT_TRUE(old.wire.is_given_up());
  });
}

TEST(http2_client_sharing, a_connection_serves_a_request_however_short_its_life) {
  roughly([](scene& on) {
    for (const pool_options& pool : {pool_options{.idle_timeout = {}}, pool_options{.max_age = 1ns}}) {
      const http::client web = on.client({.connections = {.pool = pool}}, {.max_retries = 0});
      EXPECT_TRUE(on.warm_up(web).wire.is_given_up());
    }
  });
}

TEST(http2_client_sharing, requests_outlive_their_client_and_its_connection_ends_with_them) {
  roughly([](scene& on) {
    std::optional<http::client> web = on.client();
    framed_end end = on.warm_up(*web, 1);
    const std::array pages{post(*web, "running"), post(*web, "waiting")};
    web.reset();
    end.echo();
    end.echo();
    EXPECT_EQ(body_of(pages[0]) + body_of(pages[1]), "runningwaiting");
    EXPECT_TRUE(end.wire.is_given_up());
  });
}

TEST(http2_client_sharing, a_shutdown_lets_a_running_request_finish_and_refuses_one_that_waits) {
  roughly([](scene& on) {
    loop_group own;
    const http::client web = http2::make_client(own, {}, {.prior_knowledge = true});
    framed_end end = on.warm_up(web, 1);
    const page running = post(web, "running");
    const page waiting = post(web, "waiting");
    const std::uint32_t stream = end.request();
    own.shutdown(3h);
    EXPECT_EQ(failure_of(waiting), errc::stopped);
    end.reply(stream, "done");
    EXPECT_EQ(body_of(running), "done");
    own.terminated().get();
  });
}

TEST(http2_client_sharing, an_abrupt_shutdown_fails_every_request) {
  roughly([](scene& on) {
    std::optional<loop_group> own(std::in_place);
    const http::client web = http2::make_client(*own, {}, {.prior_knowledge = true});
    framed_end end = on.warm_up(web, 2);
    const std::vector<page> pages = get_many(web, home_url, 5);
    end.request();
    own->shutdown({});
    own.reset();
    for (const page& each : pages) EXPECT_TRUE(each.is_done() && !each.wait());
  });
}

}  // namespace
}  // namespace sluice::test::http2_client::client_sharing_test
