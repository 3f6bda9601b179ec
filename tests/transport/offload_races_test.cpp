// Orders of events that real threads seldom show, so these run in the simulator.

#include <gmock/gmock.h>

#include "scenarios/middle_handlers.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::offload_races_test {
namespace {

using ::testing::ElementsAre;
using lines = std::vector<std::string>;

const testing::simulation_options calm{.seeds = 30, .faults = testing::faults::harmless()};

/// What a client that sends these lines gets from this server, until that closes.
lines replies_to(const lines& requests, const std::function<void(pipeline&, scheduler&)>& build,
                 const channel_options& options = {}) {
  worker_group workers(1);
  loop_group loops(1);
  server_bootstrap(loops)
      .options(options)
      .pipeline([&](pipeline& p) { build(p, workers); })
      .bind("10.0.0.1:7")
      .get();
  const line_client client(loops, "10.0.0.1:7");
  for (const std::string& each : requests) client.connection.write(each);
  client.connection.shutdown_output();
  client.connection.closed().get();
  return *client.lines;
}

TEST(offload_races, a_reply_does_not_overtake_its_handlers_tracked_write) {
  simulate(calm, [](simulation& /*sim*/) {
    const auto build = [](pipeline& p, scheduler& workers) {
      p.add(offload(workers, line_codec())).add([](context& ctx, bytes /*line*/) {
        ctx.channel().write_tracked("first");
        ctx.write("second");
      });
    };
    EXPECT_THAT(replies_to({"go"}, build), ElementsAre("first", "second"));
  });
}

TEST(offload_races, a_failure_does_not_overtake_its_handlers_tracked_write) {
  simulate(calm, [](simulation& sim) {
    worker_group workers(1);
    loop_group loops(1);
    serve_lines(loops, "10.0.0.1:7", [&](pipeline& p) {
      p.add(offload(workers, read_tap(sim))).add([](context& ctx, std::string /*line*/) {
        ctx.channel().write_tracked("complete");
        throw error(errc::malformed, "go on");
      });
    });
    const line_client client(loops, "10.0.0.1:7");
    client.connection.write("one");
    client.connection.write("two");
    EXPECT_FALSE(client.connection.closed().wait());
    EXPECT_THAT(*client.lines, ElementsAre("complete"));
  });
}

TEST(offload_races, frames_under_way_do_not_reach_the_decoder_that_replaces_theirs) {
  simulate(calm, [](simulation& /*sim*/) {
    const auto build = [](pipeline& p, scheduler& workers) {
      p.add("framer", offload(workers, line_codec())).add([](context& ctx, bytes line) {
        if (line.view() == "a") ctx.pipeline().replace("framer", line_codec());
        ctx.write(std::move(line));
      });
    };
    EXPECT_THAT(replies_to({"a", "b", "c"}, build), ElementsAre("a", "b", "c"));
  });
}

TEST(offload_races, what_a_writer_emits_while_a_close_is_at_a_worker_is_sent) {
  simulate(calm, [](simulation& sim) {
    const auto build = [&](pipeline& p, scheduler& workers) {
      p.add(batcher(sim)).add(line_codec()).add(offload(workers, [&](context& ctx, bytes line) {
        ctx.write(std::move(line));
        ctx.close();
        workers.execute([&] { sim.sleep_for(1s); });
      }));
    };
    EXPECT_THAT(replies_to({"bye"}, build), ElementsAre("bye"));
  });
}

TEST(offload_races, one_message_over_the_write_limit_may_pass_a_worker_or_be_held) {
  simulate(calm, [](simulation& sim) {
    const std::string large(8000, 'x');
    const auto build = [&](pipeline& p, scheduler& workers) {
      p.add(batcher(sim)).add(offload(workers, line_codec())).add([&](context& ctx, bytes /*line*/) {
        ctx.write(large);
        ctx.write("small");
      });
    };
    EXPECT_THAT(
        replies_to({"go"}, build, {.high_water_mark = 100, .low_water_mark = 50, .write_limit = 1000}),
        ElementsAre(large, "small"));
  });
}

TEST(offload_races, input_that_came_before_a_reset_reaches_a_paused_worker) {
  simulate(calm, [](simulation& sim) {
    lines got;
    worker_group workers(1);
    loop_group loops(1);
    serve_lines(loops, "10.0.0.1:7", [&](pipeline& p) {
      p.add(offload(workers, [&](context& ctx, std::string line) {
        got.push_back(std::move(line));
        sim.sleep_for(3s);
        ctx.loop().schedule(3s, [pause = ctx.pause_reading()] {});
      }));
    });
    const line_client client(loops, "10.0.0.1:7");
    client.connection.write("one");
    client.connection.write("two");
    client.connection.fail(error(errc::malformed, "go on"));
    sim.sleep_for(1min);
    EXPECT_THAT(got, ElementsAre("one", "two"));
  });
}

TEST(offload_races, an_edit_does_not_overtake_an_earlier_tracked_write) {
  simulate(calm, [](simulation& /*sim*/) {
    const auto build = [](pipeline& p, scheduler& /*workers*/) {
      p.add(line_decoder()).add([](context& ctx, bytes /*line*/) {
        ctx.channel().write_tracked("plain\n");
        ctx.pipeline().add_first(line_encoder());
        ctx.write("framed");
      });
    };
    EXPECT_THAT(replies_to({"switch"}, build), ElementsAre("plain", "framed"));
  });
}

}  // namespace
}  // namespace sluice::test::offload_races_test
