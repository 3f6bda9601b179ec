// A loop's own counters, and their text for Prometheus.

#include <sluice/loop/metrics.hpp>

#include <gmock/gmock.h>

#include <numeric>
#include <stdexcept>

#include <sluice/buffer/buffer.hpp>

#include "support/both_pollers.hpp"
#include "support/command.hpp"
#include "support/eventually.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::metrics_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class a_loops_metrics : public both_pollers {};
ON_BOTH_POLLERS(a_loops_metrics);

TEST_P(a_loops_metrics, show_the_tasks_that_wait_and_the_delay_while_it_is_blocked) {
  loop_group loops(on_poller());
  held_loop held(loops[0]);
  for (int count = 0; count < 300; ++count) loops.execute([] {});
  EXPECT_EQ(metrics_of(loops[0]).tasks, 1);
  EXPECT_EQ(metrics_of(loops[0]).queued_tasks, 300);
  ASSERT_TRUE(eventually([&] { return metrics_of(loops[0]).delay > 1ms; }));

  held.release();
  ASSERT_TRUE(eventually([&] { return metrics_of(loops[0]).tasks == 301; }));
  EXPECT_EQ(metrics_of(loops[0]).queued_tasks, 0);
  ASSERT_TRUE(eventually([&] { return metrics_of(loops[0]).delay == 0ns; }));
  EXPECT_TRUE(eventually([&] {
    const turn_histogram turns = metrics_of(loops[0]).turns;
    return std::accumulate(turns.counts.begin() + 2, turns.counts.end(), 0UL) != 0 && turns.total > 1ms;
  }));
}

TEST_P(a_loops_metrics, count_tasks_and_timers_that_throw) {
  const log_capture log;
  loop_group loops(on_poller());
  loops.execute([] { throw std::runtime_error("a task"); });
  loops.schedule(0s, [] { throw std::runtime_error("a timer"); });
  loops.submit([] { throw std::runtime_error("for its future"); }).wait();
  loops.execute([&] { loops.submit([] { throw std::runtime_error("for nobody"); }); });
  loops.execute([] {
    completed_future<void>({}).on_complete(
        [](const auto& /*done*/) { throw std::runtime_error("a listener"); });
  });
  EXPECT_TRUE(eventually([&] { return log.lines().size() == 4; }));
  catch_up(loops[0]);
  EXPECT_EQ(metrics_of(loops[0]).errors, 4);
}

TEST_P(a_loops_metrics, follow_the_pool_up_and_down) {
  constexpr std::size_t large = std::size_t{16} << 20;
  loop_group loops(on_poller({.trim_interval = 1ms}));
  buffer kept = loops.submit([&] { return buffer(large); }).get();
  EXPECT_TRUE(eventually([&] { return metrics_of(loops[0]).pooled_bytes >= large; }));
  kept = {};
  EXPECT_TRUE(eventually([&] { return metrics_of(loops[0]).pooled_bytes < large; }));
}

TEST_P(a_loops_metrics, can_be_read_before_it_starts_and_after_it_ends) {
  loop_group loops(on_poller({.threads = 2, .name = "io"}));
  worker one({.name = "slow"});
  catch_up(loops[1]);
  loops.shutdown().get();
  const std::vector<loop_metrics> all = metrics_of(loops, one);
  EXPECT_THAT(all, ::testing::ElementsAre(::testing::Field(&loop_metrics::loop, "io-0"),
                                          ::testing::Field(&loop_metrics::loop, "io-1"),
                                          ::testing::Field(&loop_metrics::loop, "slow-0")));
  EXPECT_EQ(all[0].tasks, 0);
  EXPECT_EQ(all[1].tasks, 1);
}

TEST(prometheus_text, has_each_figure_under_its_own_name) {
  const loop_metrics loop{.loop = "io-0",
                          .accepted_connections = 1,
                          .client_connections = 2,
                          .failed_connections = 3,
                          .received_bytes = 4,
                          .sent_bytes = UINT64_MAX,
                          .tasks = 6,
                          .errors = 7,
                          .turns = {.counts = {1, 2, 0, 0, 3, 4}, .total = 12500ms},
                          .open_connections = 8,
                          .queued_bytes = 9,
                          .queued_tasks = 10,
                          .pooled_bytes = 11,
                          .delay = 250ms};
  EXPECT_EQ(output_of("grep -v '^#'", to_prometheus({&loop, 1})),
            R"(sluice_connections_accepted_total{loop="io-0"} 1
sluice_client_connections_total{loop="io-0"} 2
sluice_connections_failed_total{loop="io-0"} 3
sluice_connections_open{loop="io-0"} 8
sluice_received_bytes_total{loop="io-0"} 4
sluice_sent_bytes_total{loop="io-0"} 18446744073709551615
sluice_queued_bytes{loop="io-0"} 9
sluice_tasks_total{loop="io-0"} 6
sluice_queued_tasks{loop="io-0"} 10
sluice_pooled_bytes{loop="io-0"} 11
sluice_errors_total{loop="io-0"} 7
sluice_loop_delay_seconds{loop="io-0"} 0.25
sluice_turn_duration_seconds_bucket{loop="io-0",le="0.0001"} 1
sluice_turn_duration_seconds_bucket{loop="io-0",le="0.001"} 3
sluice_turn_duration_seconds_bucket{loop="io-0",le="0.01"} 3
sluice_turn_duration_seconds_bucket{loop="io-0",le="0.1"} 3
sluice_turn_duration_seconds_bucket{loop="io-0",le="1"} 6
sluice_turn_duration_seconds_bucket{loop="io-0",le="+Inf"} 10
sluice_turn_duration_seconds_sum{loop="io-0"} 12.5
sluice_turn_duration_seconds_count{loop="io-0"} 10
)");
}

TEST(prometheus_text, passes_promtool_whatever_the_groups_are_named) {
  const worker_group awkward({.threads = 2, .name = "a\"b\\c\nd"});
  const worker cut_short({.name = "ééééééééé"});
  const std::string text = to_prometheus(metrics_of(awkward, cut_short));
  EXPECT_THAT(text, HasSubstr(R"(sluice_tasks_total{loop="a\"b\\c\nd-1"} 0)"));
  EXPECT_THAT(text, HasSubstr(R"(sluice_tasks_total{loop="éééééé-0"} 0)"));
  EXPECT_EQ(output_of("promtool check metrics 2>&1", text), "");
  EXPECT_ANY_THROW(output_of("promtool check metrics 2>&1", text + "sluice_broken{\n"));
}

TEST(prometheus_text, refuses_two_loops_of_one_name) {
  const worker first({.name = "twin"});
  const worker second({.name = "twin"});
  EXPECT_THAT(thrown_by([&] { to_prometheus(metrics_of(first, second)); }).message(), HasSubstr("twin-0"));
}

}  // namespace
}  // namespace sluice::test::metrics_test
