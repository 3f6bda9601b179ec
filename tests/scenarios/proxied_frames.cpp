// A client says through a PROXY header who it is, perhaps begins TLS, and has JSON or varint frames echoed.
// The server may greet, pause or close before the header has come, and may not trust the proxy or admit the
// client.

#include <sluice/json.hpp>
#include <sluice/protobuf.hpp>
#include <sluice/proxy_protocol.hpp>

#include "scenarios/middle_handlers.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::proxied_frames_scenario {
namespace {

using frames = std::vector<std::string>;

struct plan {
  explicit plan(simulation& sim)
      : is_secure(sim.chance(0.2)),
        is_json(sim.chance(0.6)),
        is_array(sim.chance(0.4)),
        is_trusted(sim.chance(0.9)),
        is_admitted(sim.chance(0.9)),
        greets_early(sim.chance(0.4)),
        closes_early(greets_early && sim.chance(0.3)) {}

  bool is_welcome() const { return is_trusted && is_admitted; }

  bool is_secure;
  bool is_json;
  bool is_array;
  bool is_trusted;
  bool is_admitted;
  bool greets_early;
  bool closes_early;
};

/// It is JSON, which the varint framer takes as well.
std::string draw_frame(simulation& sim) {
  std::string text = "\"";
  for (std::size_t left = sim.random_size(500); left != 0; --left)
    text += one_of(sim, {"x", "]", "\\\\", "\\\""});
  text += '"';
  return one_of(sim, {text, "{\n" + text + ":[1]}", std::to_string(text.size())});
}

proxy_protocol::header draw_header(simulation& sim) {
  proxy_protocol::header drawn{
      .source = address::parse(one_of(sim, {"192.0.2.1:1", "[2001:db8::1]:1"})).value(),
      .destination = address::parse("192.0.2.9:2").value()};
  if (sim.chance(0.3)) {
    drawn.version = proxy_protocol::version::v1;
  } else {
    drawn.authority = std::string(sim.random_size(1000), 'a');
    drawn.has_checksum = sim.chance(0.5);
  }
  return drawn;
}

void add_tls_and_framer(simulation& sim, pipeline& p, const plan& chosen, bool is_server,
                        worker_group& workers) {
  if (chosen.is_secure) {
    static const tls::server_context serving(
        {.identities = serving_options().identities, .handshake_timeout = 10min, .resume_sessions = false});
    static const tls::client_context trusting(
        {.trust = own_identity().certificate, .handshake_timeout = 10min});
    p.add(is_server ? tls::codec(serving) : tls::codec(trusting, "localhost"));
  }
  const auto add = [&](auto framer) {
    sim.chance(0.25) ? p.add(offload(workers, std::move(framer))) : p.add(std::move(framer));
  };
  const json::layout layout = chosen.is_array ? json::layout::array : json::layout::records;
  chosen.is_json ? add(json::codec({.unwrap_array = chosen.is_array, .write_as = layout}))
                 : add(protobuf::frame_codec());
}

struct echo_for_known_client final : reader<bytes> {
  echo_for_known_client(simulation& in, const plan& given, const proxy_protocol::header& sent)
      : sim(&in), chosen(&given), expected(&sent) {}

  void on_active(context& ctx) override {
    sim->check(chosen->is_welcome(), "only a welcome client's handlers become active");
    sim->check(ctx.channel().remote_address() == expected->source, "the address is the client's");
    sim->check(ctx.channel().get(proxy_protocol::received) == *expected, "the header is as it was sent");
  }
  void on_read(context& ctx, bytes frame) override { ctx.write(std::move(frame)); }

  simulation* sim;
  const plan* chosen;
  const proxy_protocol::header* expected;
};

void proxied_frames(simulation& sim) {
  const plan chosen(sim);
  const proxy_protocol::header header = draw_header(sim);
  frames expected;
  frames heard;
  if (chosen.greets_early && chosen.is_welcome()) expected.emplace_back("true");

  worker_group workers(1);
  loop_group loops;
  const auto serve = [&](pipeline& p) {
    const auto trusted = subnet_filter::only({chosen.is_trusted ? "127.0.0.1" : "10.0.0.2"});
    p.add(proxy_protocol::receiver({.trusted = trusted, .handshake_timeout = 10min}));
    p.add(chosen.is_admitted ? subnet_filter::all_but({"127.0.0.1"}) : subnet_filter::only({"127.0.0.1"}));
    add_tls_and_framer(sim, p, chosen, true, workers);
    p.add(echo_for_known_client(sim, chosen, header));
    if (sim.chance(0.3)) {
      p.channel().loop().schedule(sim.random_duration(1s), [pause = p.channel().pause_reading()] {});
    }
    if (chosen.greets_early) p.channel().write("true");
    if (chosen.closes_early) p.channel().close();
  };
  server_bootstrap(loops).options({.close_timeout = 10min}).pipeline(serve).bind("10.0.0.1:80").get();
  const auto visit = [&](pipeline& p) {
    add_tls_and_framer(sim, p.add(proxy_protocol::sender(header)), chosen, false, workers);
    p.add([&](context& /*ctx*/, bytes frame) { heard.push_back(frame.to_string()); });
    for (std::uint64_t left = chosen.closes_early ? 0 : sim.random(0, 10); left != 0; --left) {
      const std::string frame = draw_frame(sim);
      p.channel().write(frame);
      if (chosen.is_welcome()) expected.push_back(frame);
    }
    if (!chosen.closes_early) p.channel().shutdown_output();
  };
  const result<channel> client =
      client_bootstrap(loops).pipeline(visit).connect_timeout(20min).connect("10.0.0.1:80").wait();
  if (client) (void)client->closed().wait();

  sim.check(heard.size() <= expected.size() && std::equal(heard.begin(), heard.end(), expected.begin()),
            "frames come whole, in order, and only to a welcome client");
  sim.check(heard == expected || sim.was_harmed(), "only a fault loses a frame");
}

const scenario proxied("proxied_frames", 1, proxied_frames);

}  // namespace
}  // namespace sluice::test::proxied_frames_scenario
