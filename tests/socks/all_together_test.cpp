// One program of several modules. A client uploads a JSON array inside TLS, through an HTTP proxy and then a
// SOCKS5 one. That names its client in a PROXY header, and the server answers in protobuf's frames.

#include <sluice/http/client_tunnel.hpp>
#include <sluice/json.hpp>
#include <sluice/protobuf.hpp>
#include <sluice/proxy_protocol.hpp>

#include "bootstrap/simulated_clients.hpp"
#include "socks/gateways.hpp"
#include "support/probes.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::all_together_test {
namespace {

using ::testing::ElementsAre;

struct site {
  site() {
    serve("10.0.1.1:3128", http_gateway(from("10.0.1.1:0")));
    serve("10.0.1.2:1080", [onwards = from("10.0.1.2:0")](pipeline& p) {
      const proxy_protocol::sender header(proxy_protocol::header::of(p.channel()));
      client_bootstrap far = onwards;
      far.pipeline([header](pipeline& behind) { behind.add(header); });
      p.add(socks::server_codec()).add(socks_gateway(far, socks::login{"ada", "secret"}));
    });
    serve("10.0.0.1:443", [this](pipeline& p) {
      accepted = p.channel();
      p.add(proxy_protocol::receiver({.trusted = subnet_filter::only({"10.0.1.2"})}));
      p.add(tls::codec(serving_context()));
      p.add(json::decoder({.unwrap_array = true})).add(protobuf::frame_encoder());
      p.add([](context& ctx, bytes element) {
        ctx.write(element.to_string() + " from " + ctx.channel().remote_address().host());
      });
    });
  }
  ~site() { loops.shutdown({}).wait(); }

  void serve(std::string_view where, const pipeline_builder& build) {
    server_bootstrap(loops).pipeline(build).bind(where).get();
  }

  client_bootstrap from(std::string_view local) {
    return client_bootstrap(loops).local_address(address::parse(local).value());
  }

  /// `start` runs before any of the four handshakes.
  channel visit(const std::function<void(const channel&)>& start) {
    return client_bootstrap(loops)
        .through(http::proxy("http://10.0.1.1:3128"))
        .through(socks::proxy("10.0.1.2:1080", {.user = "ada", .password = "secret"}))
        .pipeline([this, start](pipeline& p) {
          p.add(tls::codec(trusting_context()));
          p.add(json::encoder({.write_as = json::layout::array})).add(protobuf::frame_decoder());
          start(p.add(collector(heard)).channel());
        })
        .connect("10.0.0.1:443")
        .get();
  }

  journal heard;
  channel accepted;
  loop_group loops{2};
};

void with_site(const std::function<void(simulation&, site&)>& test) {
  testing::simulate({.seeds = 10, .faults = testing::faults::harmless()}, [&](simulation& sim) {
    site all;
    test(sim, all);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

TEST(all_together, what_is_written_and_ended_before_any_handshake_is_answered_whole) {
  with_site([](simulation& /*sim*/, site& all) {
    const channel client = all.visit([](const channel& early) {
      early.write(R"({"a":"]"})");
      early.write("7");
      early.shutdown_output();
    });
    EXPECT_TRUE(client.closed().wait());
    EXPECT_THAT(all.heard, ElementsAre(R"({"a":"]"} from 10.0.1.1)", "7 from 10.0.1.1", "FIN"));
    EXPECT_TRUE(all.accepted.closed().wait());
  });
}

TEST(all_together, a_client_that_fails_does_not_pass_for_one_that_has_finished) {
  with_site([](simulation& sim, site& all) {
    const channel client = all.visit([](const channel& early) { early.write("1"); });
    sim.run_until([&] { return !all.heard.empty(); }, 1min);
    client.fail(error(errc::malformed, "find the next element"));
    EXPECT_FALSE(all.accepted.closed().wait());
  });
}

}  // namespace
}  // namespace sluice::test::all_together_test
