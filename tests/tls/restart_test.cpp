// A handshake that crosses the beginning of a shutdown.

#include "bootstrap/simulated_clients.hpp"
#include "support/coroutines.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::tls_restart_test {
namespace {

TEST(secure_restart, a_slow_handshake_finishes_and_its_first_request_is_answered) {
  briefly_simulate([](simulation& sim) {
    journal lines;
    loop_group clients(1);
    loop_group loops(1);
    server_bootstrap(loops)
        .pipeline([](pipeline& p) { serving(repeat_lines)(p.add(tls::codec(serving_context()))); })
        .bind("10.0.0.1:443")
        .get();
    const auto far_away = [](context& ctx, bytes input) {
      ctx.schedule(1500ms, [&ctx, input = std::move(input), work = ctx.begin_work()]() mutable {
        ctx.pass(std::move(input));
      });
    };
    const future<channel> connected =
        client_bootstrap(clients)
            .pipeline([&](pipeline& p) {
              p.add(far_away).add(tls::codec(trusting_context())).add(line_codec()).add(collector(lines));
            })
            .connect("10.0.0.1:443");
    sim.sleep_for(1s);
    loops.shutdown();
    connected.get().write("first");
    sim.sleep_for(5s);
    EXPECT_THAT(lines, ::testing::Contains("first"));
  });
}

}  // namespace
}  // namespace sluice::test::tls_restart_test
