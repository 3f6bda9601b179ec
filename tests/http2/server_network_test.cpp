// What takes threads or a network, in the simulator: a graceful shutdown, and a tunnel to another server.

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "http2/server_stage.hpp"

namespace sluice::test::h2::server_network_test {
namespace {

using testing::simulation;

task<response> after_a_second(const http::request& asked) {
  co_await sleep_for(1s);
  co_return plain(asked.body.view());
}

task<> endless(exchange& asked) {
  asked.start({});
  asked.finish_at_shutdown();
  co_await sleep_for(1h);
}

/// A server, and a client on loops of its own that answers pings.
struct stage {
  explicit stage(simulation& world) : sim(world) {
    routes.any("/", after_a_second).get("/endless", endless);
    routes.on("CONNECT", "*", [this](const http::request& asked) { return late_tunnel(asked); });
    const auto for_requests = [this](pipeline& p) {
      ++requests;
      sim.seed() % 2 == 0 ? p.add(routes.handler()) : p.add(offload(workers, routes.handler()));
    };
    server_bootstrap(loops).pipeline(http2::serve(for_requests)).bind("10.0.0.1:80").get();
    const auto listen = [this](context& ctx, bytes wire) {
      heard.add(wire.view());
      for (const std::string& each : std::exchange(heard.pings, {}))
        ctx.write(frame(kind::ping, ack, 0, each));
    };
    connection =
        client_bootstrap(far).pipeline([listen](pipeline& p) { p.add(listen); }).connect("10.0.0.1:80").get();
  }

  task<response> late_tunnel(const http::request& /*asked*/) const {
    co_await sleep_for(1s);
    co_return response::switching(200, in_tunnel);
  }

  void start_with(const std::string& wire) {
    connection.write(opening() + wire);
    ASSERT_TRUE(sim.run_until([this] { return requests != 0; }, 1min));
  }

  /// Returns how long it has taken.
  duration shut_down() {
    const duration before = sim.elapsed();
    loops.shutdown(10min).get();
    const duration taken = sim.elapsed() - before;
    (void)connection.closed().wait();
    return taken;
  }

  simulation& sim;
  transcript heard;
  unsigned requests = 0;
  pipeline_builder in_tunnel = no_handlers;
  http::router routes;
  loop_group workers{{.threads = 1}};
  loop_group loops{{.threads = 1}};
  loop_group far{{.threads = 1}};
  channel connection;
};

void with_a_stage(const testing::faults& allowed, const std::function<void(stage&)>& test) {
  testing::simulate({.seeds = 6, .faults = allowed}, [&](simulation& sim) {
    stage made(sim);
    test(made);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

TEST(http2_shutdown, answers_exactly_the_requests_that_its_last_goaway_names) {
  with_a_stage(testing::faults::harmless(), [](stage& on) {
    on.start_with(post(1));
    const testing::simulated_thread sender = on.sim.start_thread("sender", [&] {
      for (unsigned id = 3; id < 40; id += 2) {
        on.connection.write(post(id) + last_data(id, std::to_string(id)));
        on.sim.sleep_for(on.sim.random_duration(50ms));
      }
      on.connection.write(last_data(1, "1"));
    });
    on.sim.sleep_for(on.sim.random_duration(200ms));
    on.shut_down();
    ASSERT_EQ(on.heard.goaways.size(), 2U);
    const unsigned long last = std::stoul(on.heard.goaways[1]);
    for (unsigned id = 1; id < 40; id += 2)
      EXPECT_EQ(on.heard.streams[id].summary(), id <= last ? "200 " + std::to_string(id) : "");
    EXPECT_EQ(on.requests, (last + 1) / 2);
  });
}

TEST(http2_shutdown, finishes_endless_answers_also_those_that_begin_during_it) {
  with_a_stage(testing::faults::harmless(), [](stage& on) {
    on.start_with(get(1) + get(3, "/endless"));
    on.connection.write(get(5, "/endless"));
    EXPECT_LT(on.shut_down(), 30s);
    for (unsigned id = 1; id < 2 * on.requests; id += 2)
      EXPECT_EQ(on.heard.streams[id].summary(), "200") << id;
  });
}

TEST(http2_shutdown, closes_a_tunnel_that_is_opened_during_it) {
  with_a_stage(testing::faults::none(), [](stage& on) {
    on.start_with(connect(1));
    EXPECT_LT(on.shut_down(), 30s);
    EXPECT_TRUE(on.heard.streams[1].has_ended);
  });
}

TEST(http2_shutdown, cuts_what_is_left_at_its_deadline) {
  with_a_stage(testing::faults::none(), [](stage& on) {
    on.start_with(post(1));
    on.loops.shutdown(5s).get();
    EXPECT_GE(on.sim.elapsed(), 5s);
    EXPECT_FALSE(on.connection.closed().wait());
    EXPECT_FALSE(on.heard.streams[1].has_ended);
  });
}

TEST(http2_tunnels, relay_to_another_server_with_half_close) {
  const std::string text = patterned_bytes(3000);
  with_a_stage(testing::faults::harmless(), [&](stage& on) {
    const auto repeat = [](pipeline& p) {
      p.add([](context& ctx, bytes input) { ctx.write(std::move(input)); });
    };
    server_bootstrap(on.far).pipeline(repeat).bind("10.0.0.2:7").get();
    on.in_tunnel = [&](pipeline& p) { relay(p.channel(), client_bootstrap(on.loops), "10.0.0.2:7"); };
    on.start_with(connect(1) + last_data(1, text));
    const seen_stream& got = on.heard.streams[1];
    EXPECT_TRUE(on.sim.run_until([&] { return got.has_ended; }, 30min));
    EXPECT_TRUE(got.summary() == "200 " + text);
  });
}

TEST(http2_connection, cannot_be_offloaded) {
  with_a_stage(testing::faults::none(), [](stage& on) {
    const auto misplace = [&](pipeline& p) { p.add(offload(on.workers, http2::server_codec(no_handlers))); };
    server_bootstrap(on.loops).pipeline(misplace).bind("10.0.0.1:81").get();
    const future<channel> connected = client_bootstrap(on.far).pipeline(no_handlers).connect("10.0.0.1:81");
    const result<channel> made = connected.wait();
    EXPECT_EQ(made ? made->closed().wait().error() : made.error(), std::errc::connection_reset);
  });
}

}  // namespace
}  // namespace sluice::test::h2::server_network_test
