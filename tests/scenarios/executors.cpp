// A few threads give tasks, timers, futures and coroutines to loops and workers, which give more to each
// other. The groups shut down when all is done, or in the middle of it.

#include "scenarios/odd_jobs.hpp"

namespace sluice::test::executors_scenario {
namespace {

loop_options random_queue_options(simulation& sim) {
  using enum rejection_policy;
  return {.threads = sim.random(1, 2),
          .io_ratio = one_of(sim, {10, 50, 100}),
          .max_queued_tasks = sim.chance(0.6) ? sim.random(1, 4) : 0,
          .when_full = one_of(sim, {refuse, wait, run_in_caller})};
}

void executors(simulation& sim) {
  future_tally futures(sim);
  odd_jobs jobs(sim, futures);
  const loop_options for_loops = random_queue_options(sim);
  const loop_options for_workers = random_queue_options(sim);
  {
    worker_group workers(for_workers);
    loop_group loops(for_loops);
    jobs.add(workers, for_workers);
    jobs.add(loops, for_loops);

    const duration longest_gap = sim.random_duration(20ms);
    std::vector<testing::simulated_thread> producers(sim.random(1, 3));
    for (testing::simulated_thread& each : producers) {
      each = sim.start_thread("producer", [&] {
        while (jobs.left() != 0) {
          jobs.do_one(&each);
          if (sim.chance(0.5)) sim.sleep_for(sim.random_duration(longest_gap));
        }
      });
    }
    if (sim.chance(0.6)) {
      sim.run_until([&jobs, rest = sim.random(0, jobs.left())] { return jobs.left() <= rest; });
      sim.sleep_for(sim.random_duration(100ms));
    } else {
      producers.clear();
      // Polled, because the question is too long to ask at every turn.
      while (!jobs.is_settled() && sim.check(sim.elapsed() < 5min, "all work ends by itself"))
        sim.sleep_for(1s);
    }

    jobs.note_shutdown();
    std::array<executor_group*, 2> groups{&loops, &workers};
    if (sim.chance(0.5)) std::ranges::reverse(groups);
    for (executor_group* each : groups) {
      sim.note("shuts a group down");
      futures.watch("a shutdown", each->shutdown(sim.chance(0.3) ? sim.random_duration(10ms) : 1h));
      sim.sleep_for(sim.random_duration(50ms));
    }
    // Each may use the other until it has ended.
    for (const executor_group* each : groups)
      sim.check(each->terminated().wait_for(5min), "a shutdown needs no deadline");
  }
  jobs.judge();
}

const scenario registered("executors", 2, executors);

}  // namespace
}  // namespace sluice::test::executors_scenario
