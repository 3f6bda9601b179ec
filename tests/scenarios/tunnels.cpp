// A client goes through up to three proxies, perhaps with TLS, to a server that speaks first and then echoes.
// It writes, and may end its output, before the tunnel stands.

#include <sluice/http/client_tunnel.hpp>
#include <sluice/transport/fixed_resolver.hpp>

#include "scenarios/ledger.hpp"
#include "socks/gateways.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::tunnels_scenario {
namespace {

/// Time enough for the slowest network.
constexpr duration unhurried = 10min;

enum class mishap : std::uint8_t { none, wrong_password, unknown_name, cancel, shutdown };

/// What has reached the far end of the tunnel, or has come back.
struct line_auditor final : reader<bytes> {
  struct findings {
    ledger lines;
    bool was_active = false;
    bool saw_fin = false;
  };

  line_auditor(findings& into, bool echoes) : found(&into), echoes(echoes) {}

  void on_active(context& /*ctx*/) override { found->was_active = true; }
  void on_input_closed(context& /*ctx*/) override { found->saw_fin = true; }
  void on_read(context& ctx, bytes line) override {
    found->lines.receive(line.view());
    if (echoes) ctx.write(std::move(line));
  }

  findings* found;
  bool echoes;
};

class proxied_trip {
 public:
  explicit proxied_trip(simulation& sim) : sim_(sim) {}

  void run() {
    {
      worker_group workers(1);
      loop_group far_loops(1);
      loop_group proxy_loops(2);
      loop_group client_loops(1);
      client_bootstrap client(client_loops);
      for (std::uint64_t left = sim_.random(1, 3); left != 0; --left)
        client.through(start_proxy(proxy_loops, workers, left == 1));
      serve(far_loops);
      travel(client.connect_timeout(4 * unhurried), proxy_loops);
    }
    judge();
  }

 private:
  /// The last is one of SOCKS if it is to refuse, since the HTTP one says yes before it knows.
  proxy_hop start_proxy(loop_group& loops, worker_group& workers, bool is_last) {
    client_bootstrap onwards(loops);
    onwards.connect_timeout(unhurried).resolver(fixed_resolver::of({{"db.test", {"10.0.0.1"}}}));
    const auto listen = [&](const pipeline_builder& build) {
      return server_bootstrap(loops).pipeline(build).bind("10.0.1.1:0").get().local_address().to_string();
    };
    const bool refuses = is_last && is_refused();
    if (!refuses && sim_.chance(0.4))
      return http::proxy("http://" + listen(http_gateway(onwards)), {.handshake_timeout = unhurried});

    std::optional<socks::login> needed;
    if (refuses || sim_.chance(0.5)) needed = {"ada", "secret"};
    const socks_gateway gateway(onwards, needed);
    const std::string where = listen([gateway, &workers, offloads = sim_.chance(0.3)](pipeline& p) {
      p.add(socks::server_codec({.handshake_timeout = unhurried}));
      offloads ? p.add(offload(workers, socks_gateway(gateway))) : p.add(socks_gateway(gateway));
    });
    const bool is_wrong = refuses && mishap_ == mishap::wrong_password;
    return socks::proxy(
        where, {.user = "ada", .password = is_wrong ? "wrong" : "secret", .handshake_timeout = unhurried});
  }

  void add_codecs(pipeline& p, bool is_server) const {
    static const tls::server_context serving({.identities = serving_options().identities,
                                              .handshake_timeout = unhurried,
                                              .resume_sessions = false});
    static const tls::client_context trusting(
        {.trust = own_identity().certificate, .handshake_timeout = unhurried});
    if (is_secure_) p.add(is_server ? tls::codec(serving) : tls::codec(trusting));
    p.add(line_codec());
  }

  void serve(loop_group& loops) {
    (void)there_.lines.add(20, false);  // Both ledgers then give a line the same number.
    const auto build = [this, greeting = back_.lines.add(20, true)](pipeline& p) {
      add_codecs(p, true);
      p.add(line_auditor(there_, true)).channel().write(greeting);
    };
    server_bootstrap(loops).pipeline(build).bind("10.0.0.1:80").get();
  }

  void write_some(const channel& connection) {
    for (std::size_t left = sim_.random_size(8); left != 0; --left) {
      const std::size_t size = sim_.random_size(3000);
      (void)back_.lines.add(size, true);
      connection.write(there_.lines.add(size, true));
    }
  }

  std::string_view destination() const {
    if (mishap_ == mishap::unknown_name) return "unknown.test:80";
    return is_secure_ || sim_.chance(0.5) ? "10.0.0.1:80" : "db.test:80";
  }

  void travel(client_bootstrap& client, loop_group& proxy_loops) {
    const bool ends_early = sim_.chance(0.3);
    client.pipeline([this, ends_early](pipeline& p) {
      add_codecs(p, false);
      write_some(p.add(line_auditor(back_, false)).channel());
      if (ends_early) p.channel().shutdown_output();
    });
    const future<channel> connecting = futures_.watch("a connect", client.connect(destination()));
    if (mishap_ == mishap::cancel || mishap_ == mishap::shutdown) {
      sim_.sleep_for(sim_.random_duration(2s));
      mishap_ == mishap::cancel ? (void)connecting.cancel() : (void)proxy_loops.shutdown();
    }
    const result<channel> connected = connecting.wait();
    if (!connected) {
      outcome_ = std::unexpected(connected.error());
      return;
    }
    sim_.check(back_.was_active, "a connect completes after the handlers have become active");
    if (!ends_early) {
      write_some(*connected);
      connected->shutdown_output();
    }
    sim_.set_faults(testing::faults::harmless());
    const future<void> closed = connected->closed();
    sim_.check(closed.wait_for(unhurried) || sim_.was_harmed(), "the connection ends");
    if (closed.is_done()) outcome_ = closed.wait();
  }

  void judge() const {
    if (is_refused())
      sim_.check(!back_.was_active && !there_.was_active, "nothing passes a proxy that refuses");
    if (is_secure_ && back_.saw_fin && there_.saw_fin && mishap_ == mishap::none)
      back_.lines.expect_complete("TLS has ended cleanly");
    if (sim_.was_harmed()) return;
    if (is_refused()) {
      const auto cause =
          mishap_ == mishap::wrong_password ? std::errc::permission_denied : std::errc::host_unreachable;
      sim_.check(!outcome_ && outcome_.error() == cause, "a refusal comes with its cause");
    } else if (mishap_ == mishap::none) {
      if (!outcome_) sim_.fail("there is no cause for the error: " + outcome_.error().message());
      sim_.check(back_.saw_fin && there_.saw_fin, "the end of each direction goes through");
      back_.lines.expect_complete("nothing has gone wrong");
    }
  }

  bool is_refused() const { return mishap_ == mishap::wrong_password || mishap_ == mishap::unknown_name; }

  simulation& sim_;
  future_tally futures_{sim_};
  const mishap mishap_ =
      sim_.chance(0.6)
          ? mishap::none
          : one_of(sim_, {mishap::wrong_password, mishap::unknown_name, mishap::cancel, mishap::shutdown});
  const bool is_secure_ = sim_.chance(0.2);
  line_auditor::findings there_{.lines = {sim_, "the client"}};
  line_auditor::findings back_{.lines = {sim_, "the server"}};
  result<void> outcome_;
};

const scenario registered("tunnels", 1, [](simulation& sim) { proxied_trip(sim).run(); });

}  // namespace
}  // namespace sluice::test::tunnels_scenario
