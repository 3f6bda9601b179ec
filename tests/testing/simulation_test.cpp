#include <sluice/testing/simulation.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>
#include <thread>

#include <sluice/sluice.hpp>

#include "support/thrown_by.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::simulation_test {
namespace {

using namespace std::chrono_literals;
using sluice::testing::faults;
using sluice::testing::simulate;
using sluice::testing::simulation;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::string failure_of(const std::function<void(simulation&)>& scenario,
                       const sluice::testing::simulation_options& options = {}) {
  return thrown_by([&] { simulate(options, scenario); }).message();
}

TEST(simulation, runs_unchanged_servers_clients_and_workers_on_the_calling_thread) {
  const std::thread::id caller = std::this_thread::get_id();
  simulate({.faults = faults::harmless()}, [&](simulation& /*sim*/) {
    worker_group workers;
    loop_group loops;
    const server echo = serve_lines(loops, "10.0.0.1:7", [&](pipeline& p) {
      p.add(offload(workers, [&](context& ctx, std::string line) {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        EXPECT_THAT(ctx.loop().name(), HasSubstr("worker"));
        ctx.write(line);
      }));
    });
    line_client client(loops, "10.0.0.1:7");
    client.connection.write("one");
    client.connection.write("two");
    client.connection.shutdown_output();
    client.connection.closed().get();
    EXPECT_EQ(*client.lines, (std::vector<std::string>{"one", "two"}));
  });
}

TEST(simulation, runs_a_main_function_until_its_signal) {
  simulate({.faults = faults::none()}, [](simulation& sim) {
    bool has_returned = false;
    auto program = sim.start_thread("server", [&] {
      loop_group loops;
      serve_lines(loops, ":7878");
      loops.run_until_signal();
      has_returned = true;
    });
    sim.sleep_for(1s);
    loop_group loops(1);
    const line_client client(loops, "localhost:7878");
    EXPECT_FALSE(sim.run_until([&] { return has_returned; }, 10min));
    sim.send_signal();
    client.connection.closed().get();
    program.join();
    EXPECT_TRUE(has_returned);
  });
}

TEST(simulation, runs_a_manual_loop) {
  simulate({.faults = faults::harmless()}, [](simulation& sim) {
    manual_loop loop;
    loop.run_until(spawn(loop, sleep_for(20min)));
    EXPECT_GE(sim.elapsed(), 20min);
    loop.schedule(1s, [&] { sim.send_signal(); });
    loop.run_until_signal();
    EXPECT_TRUE(loop.terminated().is_done());
  });
}

TEST(simulation, time_is_virtual) {
  simulate({.time_limit = 24h * 400}, [](simulation& sim) {
    loop_group loops(1);
    const time_point start = loops[0].now();
    promise<time_point> fired;
    loops.schedule(24h * 365, [&] { fired.set_value(loops[0].now()); });
    EXPECT_FALSE(fired.get_future().wait_for(24h));
    EXPECT_THAT(fired.get_future().get() - start,
                AllOf(::testing::Ge(24h * 365), ::testing::Lt(24h * 365 + 1s)));
    EXPECT_GE(sim.elapsed(), 24h * 365);
  });
}

TEST(simulation, a_worker_may_block_while_the_others_go_on) {
  simulate([](simulation& sim) {
    promise<int> first;
    promise<int> second;
    worker_group workers(2);
    const future<int> sum = workers[0].submit([&] { return second.get_future().get() + 1; });
    workers[1].execute([&] { second.set_value(first.get_future().get() + 1); });
    sim.sleep_for(1s);
    first.set_value(1);
    EXPECT_EQ(sum.get(), 3);
  });
}

TEST(simulation, a_full_executor_makes_its_caller_wait_in_virtual_time) {
  simulate([](simulation& sim) {
    worker slow({.max_queued_tasks = 1, .when_full = rejection_policy::wait});
    for (int i = 0; i < 4; ++i) slow.execute([&] { sim.sleep_for(100ms); });
    EXPECT_GE(sim.elapsed(), 200ms);
  });
}

TEST(simulation, each_thread_has_its_own_exception_in_flight) {
  simulate([](simulation& sim) {
    const auto rethrow_later = [&](int own) {
      try {
        throw std::runtime_error(std::to_string(own));
      } catch (...) {
        sim.sleep_for(sim.random_duration(1s));
        EXPECT_THAT(error::from_current_exception("").message(), HasSubstr(std::to_string(own)));
      }
    };
    const auto other = sim.start_thread("other", [&] { rethrow_later(1); });
    rethrow_later(2);
  });
}

TEST(simulation, the_seed_decides_the_order_of_threads) {
  std::set<std::string> orders;
  simulate([&](simulation& /*sim*/) {
    std::string order;
    {
      worker_group workers(3);
      for (executor& each : workers)
        each.execute([&] { order += std::to_string(executor::current()->index()); });
    }
    orders.insert(order);
  });
  EXPECT_EQ(orders.size(), 6U);
}

TEST(simulation, a_failure_names_its_seed_and_the_command_that_replays_it) {
  const auto scenario = [](simulation& sim) { sim.check(sim.seed() != 42, "the answer is elsewhere"); };
  EXPECT_THAT(failure_of(scenario), AllOf(HasSubstr("seed 42"), HasSubstr("the answer is elsewhere"),
                                          ::testing::ContainsRegex("SLUICE_SEED=42 .*testing_tests")));
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
TEST(simulation, the_replay_variable_runs_one_seed_with_its_trace) {
  setenv("SLUICE_SEED", " 4242 ", 1);
  std::vector<std::uint64_t> seeds;
  ::testing::internal::CaptureStderr();
  simulate([&](simulation& sim) {
    seeds.push_back(sim.seed());
    sim.note("here");
  });
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "0.000000 main: here\n");
  EXPECT_EQ(seeds, std::vector<std::uint64_t>{4242});
  setenv("SLUICE_SEED", "forty", 1);
  EXPECT_THAT(failure_of([](simulation& /*sim*/) {}), HasSubstr("must be a number, not 'forty'"));
  unsetenv("SLUICE_SEED");
}
// NOLINTEND(concurrency-mt-unsafe)

TEST(simulation, a_crash_names_its_seed) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The child starts a thread.
  const auto scenario = [](simulation& sim) {
    worker crashes;
    if (sim.seed() == 7) crashes.submit([] { std::abort(); }).get();
  };
  EXPECT_DEATH(simulate(scenario), "seed 7: it crashed\nTo replay it: SLUICE_SEED=7 ");
}

TEST(simulation, what_a_scenario_or_its_thread_throws_fails_the_run) {
  const auto throws = [] { throw std::runtime_error("oh no"); };
  EXPECT_THAT(failure_of([&](simulation& /*sim*/) { throws(); }), HasSubstr("oh no"));
  EXPECT_THAT(failure_of([&](simulation& sim) { sim.start_thread("t", throws).join(); }), HasSubstr("oh no"));
}

TEST(simulation, an_exception_that_a_loop_only_logs_fails_the_run_unless_that_is_turned_off) {
  const auto scenario = [](simulation& /*sim*/) {
    worker().execute([] { throw std::runtime_error("oh no"); });
  };
  EXPECT_THAT(failure_of(scenario), HasSubstr("worker1-0 logged: a task threw: oh no"));
  EXPECT_NO_THROW(simulate({.logged_errors_fail = false}, scenario));
}

TEST(simulation, a_deadlock_fails_the_run_and_names_who_waits) {
  const auto scenario = [](simulation& /*sim*/) {
    const promise<void> never;
    worker stuck({.name = "stuck"});
    stuck.submit([&] { never.get_future().get(); }).get();
  };
  EXPECT_THAT(failure_of(scenario), HasSubstr("nothing is left to happen, and waiting are: main, stuck-0"));
}

TEST(simulation, a_run_that_never_ends_fails_at_the_time_limit) {
  const auto scenario = [](simulation& /*sim*/) {
    loop_group loops(1);
    loops.schedule_at_fixed_rate(1s, 1s, [] {});
    loops.terminated().get();
  };
  EXPECT_THAT(failure_of(scenario, {.time_limit = 1min}),
              AllOf(HasSubstr("at 60.0"), HasSubstr("time limit")));
}

TEST(simulation, a_socket_that_is_left_open_fails_the_run) {
  const auto scenario = [](simulation& /*sim*/) {
    loop_group loops(1);
    server_bootstrap(loops)
        .listener_pipeline([](pipeline& p) {
          p.add([](context& /*ctx*/, incoming connection) { (void)connection.socket.release(); });
        })
        .pipeline([](pipeline& /*p*/) {})
        .bind("10.0.0.1:80")
        .get();
    line_client(loops, "10.0.0.1:80").connection.closed().wait_for(1s);
  };
  EXPECT_THAT(failure_of(scenario, {.faults = faults::none()}), HasSubstr("10.0.0.1:80 was never closed"));
}

TEST(simulation, refuses_real_descriptors_and_nesting) {
  simulate({.seeds = 1}, [](simulation& /*sim*/) {
    loop_group loops(1);
    EXPECT_EQ(thrown_by([&] { (void)loops[0].watch(0, {.readable = true}, [](readiness /*ready*/) {}); }),
              std::errc::not_supported);
    EXPECT_THAT(failure_of([](simulation& /*inner*/) {}), HasSubstr("has a simulation"));
  });
}

}  // namespace
}  // namespace sluice::test::simulation_test
