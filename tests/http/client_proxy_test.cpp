// The client in a proxy, and over channels from another supplier.

#include <sluice/http/forward.hpp>
#include <sluice/http/serve.hpp>
#include <sluice/http/status.hpp>
#include <sluice/http/versions.hpp>
#include <sluice/loop/combinators.hpp>

#include "http/client_stage.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::client_proxy_test {
namespace {

// This is the proxy of docs/http-client.md, word for word.

sluice::pipeline_builder reverse_proxy(sluice::loop_group& loops, const std::string& origin) {
  const http::client upstream(loops, {}, {.pool = {.max_connections = 256, .per_loop = true}});
  http::router routes({.cancel_on_fin = true});
  routes.otherwise([upstream, origin](http::exchange& client) {
    http::client_request passed = http::forwarded(client.request(), origin);
    passed.headers.set("X-Forwarded-For", client.channel().remote_address().host());
    return http::forward(client, upstream, std::move(passed));
  });
  return http::serve(routes);
}

sluice::task<> forward_to_any(http::exchange& client, http::client upstream,
                              std::vector<std::string> origins) {
  for (const std::string& origin : origins) {
    try {
      co_return co_await http::forward(client, upstream, http::forwarded(client.request(), origin));
    } catch (const sluice::error& cause) {
      if (http::status_of(cause) != 503) throw;
    }
  }
  throw http::status_error(503);
}

/// A connection to that proxy.
std::shared_ptr<far_end> through(stage& s, const pipeline_builder& proxy) {
  server_bootstrap(s.loops).pipeline(proxy).bind("10.0.0.9:80").get();
  auto end = std::make_shared<far_end>(s.sim);
  client_bootstrap(s.loops).pipeline([end](pipeline& p) { p.add(end); }).connect("10.0.0.9:80").get();
  return end;
}

std::shared_ptr<far_end> through_proxy(stage& s, const std::string& origin = "http://10.0.0.1") {
  return through(s, reverse_proxy(s.loops, origin));
}

TEST(http_reverse_proxy, changes_nothing_but_what_concerns_one_hop) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("GET //a/../%7e?\" HTTP/1.1\r\nHost: site\r\nConnection: Hop\r\nHop: 1\r\nCookie: c\r\n\r\n");
    const std::string fields = "Location: /b\r\nContent-Encoding: gzip\r\nDate: then\r\n";
    EXPECT_EQ(s.server.accept().reply(answer("packed", fields + "Keep-Alive: timeout=5\r\n", 302)),
              "GET //a/../%7e?\" HTTP/1.1\r\nHost: site\r\nCookie: c\r\nX-Forwarded-For: 127.0.0.1\r\n\r\n");
    EXPECT_EQ(user->read_through("packed"),
              "HTTP/1.1 302 Found\r\n" + fields + "Content-Length: 6\r\n\r\npacked");
  });
}

TEST(http_reverse_proxy, gives_the_origin_a_path_for_a_target_that_is_a_url) {
  on_a_rough_network([](stage& s) {
    through_proxy(s)->send("GET http://other?x HTTP/1.1\r\nHost: site\r\n\r\n");
    EXPECT_THAT(s.server.accept().reply(answer("")), StartsWith("GET /?x HTTP/1.1\r\nHost: other\r\n"));
  });
}

TEST(http_reverse_proxy, gives_all_of_a_body_to_an_origin_that_accepts_it_early) {
  for (const std::string& accepting : {answer("yes", "", 202), std::string("HTTP/1.1 204 \r\n\r\n")}) {
    on_a_rough_network([&](stage& s) {
      const auto user = through_proxy(s);
      user->send("PUT / HTTP/1.1\r\nHost: site\r\nContent-Length: 2\r\n\r\n@");
      far_end& origin = s.server.accept();
      origin.read_through("@");
      origin.send(accepting);
      s.sim.sleep_for(10s);
      user->send("#");
      EXPECT_EQ(origin.read(1), "#");
      EXPECT_THAT(user->head(), StartsWith(accepting.substr(0, 12)));
    });
  }
}

TEST(http_reverse_proxy, leaves_the_go_ahead_for_a_body_to_the_origin) {
  for (const std::string& verdict : {answer("", "", 413), std::string("HTTP/1.1 100 \r\n\r\n")}) {
    on_a_calm_network([&](stage& s) {
      const auto user = through_proxy(s);
      user->send("PUT / HTTP/1.1\r\nHost: site\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
      far_end& origin = s.server.accept();
      EXPECT_THAT(origin.head(), HasSubstr("\r\nExpect: 100-continue\r\n"));
      s.sim.sleep_for(500ms);
      EXPECT_EQ(user->input, "");
      origin.send(verdict);
      s.sim.sleep_for(100ms);
      EXPECT_THAT(user->input, StartsWith(verdict.substr(0, 12)));
    });
  }
}

TEST(http_reverse_proxy, gives_up_a_silent_origin_when_its_user_closes) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("GET / HTTP/1.1\r\nHost: site\r\n\r\n");
    far_end& origin = s.server.accept();
    origin.head();
    user->link.close();
    EXPECT_TRUE(origin.is_given_up());
  });
}

TEST(http_reverse_proxy, answers_504_for_an_origin_that_stays_silent) {
  on_a_calm_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("GET / HTTP/1.1\r\nHost: site\r\n\r\n");
    EXPECT_THAT(user->head(), StartsWith("HTTP/1.1 504"));
  });
}

TEST(http_reverse_proxy, passes_on_responses_that_have_no_body) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("HEAD / HTTP/1.1\r\nHost: site\r\n\r\n");
    far_end& origin = s.server.accept();
    origin.reply("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n");
    EXPECT_THAT(user->head(), HasSubstr("Content-Length: 5\r\n"));
    user->send("GET / HTTP/1.1\r\nHost: site\r\n\r\n");
    origin.reply("HTTP/1.1 304 Not Modified\r\n\r\n");
    EXPECT_THAT(user->head(), StartsWith("HTTP/1.1 304"));
  });
}

TEST(http_reverse_proxy, streams_both_bodies_at_once_with_their_trailers) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("POST / HTTP/1.1\r\nHost: site\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n@\r\n");
    far_end& origin = s.server.accept();
    EXPECT_THAT(origin.read_through("@\r\n"), EndsWith("\r\n\r\n1\r\n@\r\n"));
    origin.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n#\r\n");
    EXPECT_THAT(user->read_through("#\r\n"), EndsWith("\r\n\r\n1\r\n#\r\n"));
    user->send("0\r\nUp: 1\r\n\r\n");
    EXPECT_EQ(origin.reply("0\r\nDown: 2\r\n\r\n"), "0\r\nUp: 1\r\n\r\n");
    EXPECT_EQ(user->head(), "0\r\nDown: 2\r\n\r\n");
  });
}

TEST(http_reverse_proxy, gives_up_the_origin_when_its_user_goes_away) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s);
    user->send("PUT / HTTP/1.1\r\nHost: site\r\nContent-Length: 2\r\n\r\n@");
    far_end& origin = s.server.accept();
    origin.read_through("@");
    user->link.abort();
    EXPECT_TRUE(origin.is_given_up());
  });
}

TEST(http_reverse_proxy, does_not_complete_a_body_that_the_origin_has_cut) {
  play({.seeds = 4, .faults = testing::faults::harmless(), .logged_errors_fail = false}, [](stage& s) {
    const auto user = through_proxy(s);
    user->send("GET / HTTP/1.1\r\nHost: site\r\n\r\n");
    far_end& origin = s.server.accept();
    origin.reply("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n#\r\n");
    origin.link.close();
    EXPECT_EQ(failure_of(user->link.closed()), std::errc::connection_reset);
    EXPECT_THAT(user->input, EndsWith("#\r\n"));
  });
}

TEST(http_reverse_proxy, answers_503_for_an_origin_that_is_down) {
  on_a_rough_network([](stage& s) {
    const auto user = through_proxy(s, "http://10.0.0.1:81");
    user->send("PUT / HTTP/1.1\r\nHost: site\r\nContent-Length: 1\r\n\r\n@");
    EXPECT_THAT(user->head(), StartsWith("HTTP/1.1 503"));
  });
}

TEST(http_reverse_proxy, can_try_another_origin_only_with_a_request_that_has_never_left) {
  on_a_rough_network([](stage& s) {
    http::router routes;
    routes.otherwise([upstream = s.web](http::exchange& client) {
      return forward_to_any(client, upstream, {"http://10.0.0.1:81", "http://10.0.0.1", "http://10.0.0.1"});
    });
    const auto user = through(s, http::serve(routes));
    user->send("POST / HTTP/1.1\r\nHost: site\r\nContent-Length: 2\r\n\r\n@#");
    far_end& origin = s.server.accept();
    EXPECT_THAT(origin.read_through("#"), EndsWith("\r\n\r\n@#"));
    origin.link.abort();
    EXPECT_THAT(user->head(), StartsWith("HTTP/1.1 502"));
    EXPECT_EQ(s.server.connections(), 1U);
  });
}

TEST(http_client_pool, can_keep_each_request_on_the_loop_that_makes_it) {
  on_a_rough_network([](stage& s) {
    loop_group three(3);
    const auto loops_used = std::make_shared<std::vector<std::size_t>>();
    client_bootstrap noting(three);
    noting.pipeline([=](pipeline& p) { loops_used->push_back(p.channel().loop().index()); });
    const http::client web(noting, {}, {.pool = {.per_loop = true}});
    for (event_loop& loop : three) {
      const auto page = loop.submit([&] { return web.get(home_url); }).get();
      s.server.accept().reply(answer(""));
      page.get();
    }
    EXPECT_THAT(*loops_used, ::testing::ElementsAre(0, 1, 2));
  });
}

/// As a module for another version of HTTP would, it lends channels that carry messages and no HTTP/1.1.
class message_supplier final : public http::channel_supplier {
 public:
  message_supplier(event_loop& loop, unsigned refusals) : loop_(loop), refusals_(refusals) {}

  event_loop& loop_for(const http::url& /*destination*/) override { return loop_; }

  future<std::unique_ptr<http::channel_loan>> acquire(const http::url& /*destination*/, event_loop& loop,
                                                      demand /*wanted*/) override {
    return client_bootstrap(loop)
        .pipeline([refuses = ++lent <= refusals_](pipeline& p) { p.add(echo(refuses)); })
        .connect("10.0.0.1:80")
        .then([](const channel& stream) -> std::unique_ptr<http::channel_loan> {
          return std::make_unique<loan>(stream);
        });
  }

  unsigned lent = 0;

 private:
  struct echo final : writer<http::request> {
    explicit echo(bool refuses_it) : refuses(refuses_it) {}
    void on_write(context& ctx, http::request asked) override {
      ctx.schedule(1ms, [this, &ctx, body = std::move(asked.body)]() mutable {
        if (refuses) return ctx.pass_error(error(std::errc::device_or_resource_busy, "open a stream"));
        ctx.pass(http::response_head{.has_body = true, .version = http::version::http_2});
        ctx.pass(std::move(body));
        ctx.pass(http::body_end());
      });
    }
    bool refuses;
  };

  struct loan final : http::channel_loan {
    explicit loan(channel given) : stream(std::move(given)) {}
    ~loan() override { stream.close(); }
    channel begin() override { return stream; }
    void give_back() override {}
    http::request_fate fate_after(const error& /*failure*/) const override {
      return http::request_fate::not_processed;
    }
    channel stream;
  };

  event_loop& loop_;
  unsigned refusals_;
};

TEST(http_channel_supplier, has_any_request_sent_again_that_it_calls_unprocessed_but_only_so_often) {
  on_a_rough_network([](stage& s) {
    const auto reluctant = std::make_shared<message_supplier>(s.loops[0], 3);
    EXPECT_EQ(body_of(http::client(reluctant).post(home_url, "text/plain", "once")), "once");
    const auto busy = std::make_shared<message_supplier>(s.loops[0], 100);
    EXPECT_EQ(failure_of(http::client(busy).get(home_url)), std::errc::device_or_resource_busy);
    EXPECT_EQ(busy->lent, 4U);
  });
}

TEST(a_forwarded_request, needs_an_origin_with_a_scheme_and_no_path) {
  const http::request_head asked("GET", "/page");
  for (const char* origin : {"http://host", "https://[::1]:8443/"})
    EXPECT_EQ(http::forwarded(asked, origin).target, "/page");
  for (const char* wrong : {"", "host:80", "http://host/base", "http://host?a"})
    EXPECT_EQ(thrown_by([&] { http::forwarded(asked, wrong); }), std::errc::invalid_argument) << wrong;
}

}  // namespace
}  // namespace sluice::test::client_proxy_test
