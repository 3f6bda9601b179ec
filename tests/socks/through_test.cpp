// Clients that go through proxies, in the simulator. Only the proxies know the destinations' names.

#include <sluice/http/client.hpp>
#include <sluice/http/client_tunnel.hpp>

#include "bootstrap/simulated_clients.hpp"
#include "socks/gateways.hpp"
#include "socks/samples.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::through_test {
namespace {

using lines = caller<std::string, std::string>;

/// A SOCKS5 proxy on 10.0.1.1:1080 and an HTTP one on 10.0.1.2:3128.
struct network {
  network() {
    onwards.connect_timeout(5s).resolver(fixed_resolver::of(
        {{"db.test", {"10.0.0.1"}}, {"socks.test", {"10.0.1.1"}}, {"web.test", {"10.0.1.2"}}}));
    serve("10.0.1.1:1080", [this](pipeline& p) { p.add(socks::server_codec()).add(socks_gateway(onwards)); });
    serve("10.0.1.2:3128", http_gateway(onwards));
  }
  ~network() { loops.shutdown({}).wait(); }

  void serve(std::string_view where, const pipeline_builder& build) {
    server_bootstrap(loops).pipeline(build).bind(where).get();
  }

  /// Its certificate is for that name alone.
  void serve_securely(std::string_view where, const std::string& name, const pipeline_builder& build) {
    const issued leaf = make_leaf(authority(), {.names = {name}});
    const tls::server_context secure({.identities = {{.certificate = leaf.certificate, .key = leaf.key}}});
    serve(where, [secure, build](pipeline& p) { build(p.add(tls::codec(secure))); });
  }

  static const issued& authority() {
    static const issued made = make_authority();
    return made;
  }
  static tls::client_context trusting() { return tls::client_context({.trust = authority().certificate}); }

  client_bootstrap client(const std::vector<proxy_hop>& proxies = {socks::proxy("10.0.1.1:1080")}) {
    client_bootstrap made(loops);
    for (const proxy_hop& each : proxies) made.through(each);
    return made;
  }

  loop_group loops{2};
  client_bootstrap onwards{loops};
};

void with_network(const std::function<void(simulation&, network&)>& test) {
  testing::simulate({.seeds = 2, .faults = testing::faults::none()}, [&](simulation& sim) {
    network net;
    test(sim, net);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

void repeat_lines(pipeline& p) {
  p.add(line_codec()).add([](context& ctx, bytes line) { ctx.write(std::move(line)); });
}

error failure_of(const future<channel>& connected) {
  const result<channel>& outcome = connected.wait();
  return outcome ? error(std::error_code(), "no error") : outcome.error();
}

TEST(through_a_proxy, a_pool_reaches_a_name_that_only_the_last_proxy_knows) {
  with_network([](simulation& /*sim*/, network& net) {
    net.serve("10.0.0.1:80", repeat_lines);
    const proxy_hop socks_first = socks::proxy("10.0.1.1:1080");
    const proxy_hop http_first = http::proxy("http://10.0.1.2:3128");
    for (const std::vector<proxy_hop>& proxies :
         {std::vector{socks_first},
          {http_first},
          {socks_first, http::proxy("http://web.test:3128"), socks::proxy("socks.test:1080")}}) {
      const pool<lines> servers(net.client(proxies).pipeline(add_line_codecs), "db.test:80");
      EXPECT_EQ(servers.call("hello").get(), "hello");
    }
  });
}

TEST(through_a_proxy, a_connect_completes_when_the_tunnel_stands_and_knows_its_destination_from_the_start) {
  with_network([](simulation& sim, network& net) {
    net.serve("10.0.1.3:1080", [](pipeline& p) {
      p.add([](context& ctx, bytes /*asked*/) {
        ctx.schedule(1s,
                     [&ctx] { ctx.write(ctx.channel().sent_bytes() == 0 ? plain_choice : reply_bytes(0)); });
      });
      (void)p.channel().sent_bytes();
    });
    std::optional<std::string> name;
    const channel connected = net.client({socks::proxy("10.0.1.3:1080")})
                                  .pipeline([&](pipeline& p) { name = p.channel().get(remote_name); })
                                  .connect("DB.test.:80")
                                  .get();
    EXPECT_EQ(milliseconds_in(sim.elapsed()), 2000);
    EXPECT_EQ(name, "db.test");
    EXPECT_EQ(connected.remote_address().to_string(), "10.0.1.3:1080");
  });
}

TEST(through_a_proxy, tls_checks_the_destinations_name_or_address_and_never_the_proxys) {
  with_network([](simulation& /*sim*/, network& net) {
    net.serve_securely("10.0.0.1:1", "db.test", repeat_lines);
    net.serve_securely("10.0.0.1:2", "10.0.0.1", repeat_lines);
    net.serve_securely("10.0.0.1:3", "10.0.1.1", repeat_lines);
    const auto add_tls = [secure = network::trusting()](pipeline& p) { p.add(tls::codec(secure)); };
    const auto by_bootstrap = [&](std::string_view where) {
      return net.client().pipeline(add_tls).connect(where);
    };
    const auto by_hand = [&](std::string_view where) {
      const auto build = [=](pipeline& p) { add_tls(p.add(socks::client_tunnel(at(where)))); };
      return net.client({}).pipeline(build).connect("10.0.1.1:1080");
    };
    for (const auto& connect :
         std::vector<std::function<future<channel>(std::string_view)>>{by_bootstrap, by_hand}) {
      EXPECT_TRUE(connect("db.test:1").wait());
      EXPECT_TRUE(connect("10.0.0.1:2").wait());
      EXPECT_EQ(failure_of(connect("db.test:3")), tls::errc::wrong_name);
      EXPECT_EQ(failure_of(connect("10.0.0.1:3")), tls::errc::wrong_name);
    }
  });
}

TEST(through_a_proxy, the_http_client_speaks_tls_inside_the_tls_of_an_https_proxy) {
  with_network([](simulation& /*sim*/, network& net) {
    http::router routes;
    routes.get("/", [](const http::request& asked) { return http::response::text(asked.headers.text()); });
    net.serve("10.0.0.1:80", http::serve(routes));
    net.serve_securely("10.0.0.1:443", "db.test", http::serve(routes));
    net.serve_securely("10.0.1.2:443", "10.0.1.2", http_gateway(net.onwards));
    net.serve_securely("10.0.1.3:443", "db.test", http_gateway(net.onwards));
    const auto get = [&](std::string_view proxy, std::string_view url) {
      const client_bootstrap bootstrap = net.client({http::proxy(proxy, {}, network::trusting())});
      return http::client(bootstrap, {}, {.tls = network::trusting()}).get(url);
    };
    for (const char* const url : {"https://db.test/", "http://db.test/"}) {
      EXPECT_THAT(get("https://ada:secret@10.0.1.2", url).get().body.to_string(),
                  AllOf(HasSubstr("Host: db.test\r\n"), Not(HasSubstr("Authorization"))));
    }
    EXPECT_EQ(thrown_by([&] { get("https://10.0.1.3", "https://db.test/").get(); }), tls::errc::wrong_name);
    EXPECT_EQ(thrown_by([&] { get("http://10.0.1.2:3128", "https://db.test/"); }),
              std::errc::invalid_argument);
  });
}

TEST(through_a_proxy, tls_to_the_proxy_does_not_pass_for_tls_to_the_destination) {
  with_network([](simulation& /*sim*/, network& net) {
    net.serve("10.0.0.1:80", repeat_lines);
    net.serve_securely("10.0.0.1:443", "db.test", repeat_lines);
    net.serve_securely("10.0.1.2:443", "10.0.1.2", http_gateway(net.onwards));
    client_bootstrap client = net.client({http::proxy("https://10.0.1.2", {}, network::trusting())});
    EXPECT_FALSE(client.connect("db.test:80").get().get(tls::negotiated));

    std::string chosen_for;
    const auto note_server = [&](pipeline& p) { chosen_for = p.channel().get(tls::negotiated)->server_name; };
    client.pipeline([&](pipeline& p) {
      p.add(tls::codec(network::trusting())).add(tls::by_protocol({{"", note_server}}));
    });
    client.connect("db.test:443").get();
    EXPECT_EQ(chosen_for, "db.test");
  });
}

TEST(through_a_proxy, each_failure_of_the_proxys_connect_comes_back_with_its_cause) {
  with_network([](simulation& sim, network& net) {
    net.serve("10.0.0.2:80", repeat_lines);
    sim.partition("127.0.0.1", "10.0.0.2");
    EXPECT_EQ(failure_of(net.client().connect("db.test:81")), std::errc::connection_refused);
    EXPECT_EQ(failure_of(net.client().connect("unknown.test:80")), std::errc::host_unreachable);
    EXPECT_THAT(failure_of(net.client().connect("10.0.0.2:80")).message(),
                HasSubstr("reports that its time"));

    // The second proxy's refusal is passed on by a first one that goes through it.
    net.serve("10.0.1.3:1080",
              [far = net.client()](pipeline& p) { p.add(socks::server_codec()).add(socks_gateway(far)); });
    EXPECT_EQ(failure_of(net.client({socks::proxy("10.0.1.3:1080")}).connect("unknown.test:80")),
              std::errc::host_unreachable);
  });
}

TEST(through_a_proxy, one_that_is_down_is_not_taken_for_the_destination_and_is_never_gone_around) {
  with_network([](simulation& /*sim*/, network& net) {
    net.serve("10.0.0.1:80", repeat_lines);
    net.serve("in-process:near", repeat_lines);
    EXPECT_EQ(failure_of(net.client({socks::proxy("10.0.1.1:1")}).connect("10.0.0.1:80")).message(),
              "reach 10.0.0.1:80 through a proxy: connect 10.0.1.1:1: connection refused");
    EXPECT_EQ(failure_of(net.client().connect("in-process:near")), std::errc::invalid_argument);
    EXPECT_EQ(thrown_by([&] { net.client().through(socks::proxy("in-process:near")); }),
              std::errc::invalid_argument);
  });
}

TEST(through_a_proxy, the_connect_timeout_and_a_cancel_cover_the_tunnel) {
  with_network([](simulation& sim, network& net) {
    channel accepted;
    net.serve("10.0.1.3:1080", [&](pipeline& p) { accepted = p.add([](context&, bytes) {}).channel(); });
    client_bootstrap silent = net.client({socks::proxy("10.0.1.3:1080")});
    EXPECT_EQ(failure_of(silent.connect_timeout(3s).connect("db.test:80")), std::errc::timed_out);
    EXPECT_EQ(milliseconds_in(sim.elapsed()), 3000);

    const future<channel> given_up = silent.connect("db.test:80");
    sim.sleep_for(1s);
    EXPECT_TRUE(given_up.cancel());
    sim.sleep_for(100ms);
    EXPECT_EQ(accepted.state(), channel_state::closed);
  });
}

TEST(tunnel_with_an_answer, writes_that_ahead_of_a_far_end_that_speaks_first_or_closes_behind_it) {
  with_network([](simulation& /*sim*/, network& net) {
    net.serve("10.0.0.1:80", [](pipeline& p) {
      p.channel().write("far\n");
      p.channel().close();
    });
    int port = 0;
    const auto heard_for = [&](const std::string& where, bool throws = false) {
      net.serve("10.0.2.1:" + std::to_string(++port), [&net, where, throws](pipeline& p) {
        relay(p.channel(), net.client(), where, [near = p.channel(), throws](const result<channel>& far) {
          if (throws) throw error(errc::malformed, "answer");
          near.write(far ? "yes\n" : "no\n");
        });
      });
      journal heard;
      const auto listen = [&](pipeline& p) { p.add(line_codec()).add(collector(heard)); };
      (void)net.client({}).pipeline(listen).connect("10.0.2.1", port).get().closed().wait();
      return heard;
    };
    EXPECT_THAT(heard_for("db.test:80"), ElementsAre("yes", "far", "FIN"));
    EXPECT_THAT(heard_for("db.test:81"), ElementsAre("no", "FIN"));
    EXPECT_THAT(heard_for("no port"), ElementsAre("no", "FIN"));
    EXPECT_THAT(heard_for("db.test:80", true), ElementsAre(HasSubstr("reset")));
  });
}

TEST(a_slow_tunnel, keeps_the_end_of_a_secure_clients_input_behind_its_data) {
  with_network([](simulation& sim, network& net) {
    net.serve("10.0.0.1:80", repeat_lines);
    net.serve_securely("10.0.2.1:443", "10.0.2.1",
                       [&](pipeline& p) { relay(p.channel(), net.client({}), "10.0.0.1:80"); });
    sim.partition("127.0.0.1", "10.0.0.1");
    journal heard;
    const auto say_all_at_once = [&](pipeline& p) {
      p.add(tls::codec(network::trusting())).add(line_codec()).add(collector(heard));
      p.channel().write("early");
      p.channel().shutdown_output();
    };
    const channel client = net.client({}).pipeline(say_all_at_once).connect("10.0.2.1:443").get();
    sim.sleep_for(500ms);
    sim.heal("127.0.0.1", "10.0.0.1");
    EXPECT_TRUE(client.closed().wait());
    EXPECT_THAT(heard, ElementsAre("early", "FIN"));
  });
}

TEST(a_tunnel, that_begins_at_the_fin_keeps_that_behind_what_is_passed_on_then) {
  struct late_relay final : handler {
    explicit late_relay(client_bootstrap far) : onwards(std::move(far)) {}

    void on_input_closed(context& ctx) override {
      relay(ctx.channel(), onwards, "10.0.0.1:80");
      ctx.pass(bytes::copy_of("last\n"));
    }

    client_bootstrap onwards;
  };
  with_network([](simulation& /*sim*/, network& net) {
    net.serve("10.0.0.1:80", repeat_lines);
    net.serve("10.0.2.1:80", [&](pipeline& p) { p.add(late_relay(net.client({}))); });
    journal heard;
    const auto listen = [&](pipeline& p) { p.add(line_codec()).add(collector(heard)); };
    const channel client = net.client({}).pipeline(listen).connect("10.0.2.1:80").get();
    client.shutdown_output();
    EXPECT_TRUE(client.closed().wait());
    EXPECT_THAT(heard, ElementsAre("last", "FIN"));
  });
}

}  // namespace
}  // namespace sluice::test::through_test
