// What a scenario is told when it reaches outside its simulation.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <thread>

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/thrown_by.hpp"

namespace sluice::test::simulation_mistakes_test {
namespace {

using namespace std::chrono_literals;
using sluice::testing::simulate;
using sluice::testing::simulation;
using ::testing::HasSubstr;

TEST(simulation_mistakes, a_real_thread_that_uses_a_simulated_group_is_told_so) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // The child starts a thread.
  for (const bool has_started : {false, true}) {
    const auto scenario = [&](simulation& sim) {
      worker simulated;
      if (has_started) simulated.submit([] {}).get();
      sim.sleep_for(1s);
      std::jthread([&] { simulated.execute([] {}); }).join();
    };
    EXPECT_DEATH(simulate({.seeds = 1}, scenario), "a real thread has used a simulation");
  }
}

TEST(simulation_mistakes, a_wait_for_a_group_from_outside_names_it) {
  worker outside({.name = "outside"});
  const promise<void> never(&outside.next());
  EXPECT_THAT(thrown_by([&] { simulate([&](simulation& /*sim*/) { never.get_future().get(); }); }).message(),
              HasSubstr("wait for outside-0 in a simulation: its group runs on real time"));
}

TEST(simulation_mistakes, a_group_that_outlives_its_run_ends_the_program_and_says_why) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  std::optional<worker> kept;
  EXPECT_DEATH(simulate({.seeds = 1}, [&](simulation& /*sim*/) { kept.emplace(); }),
               "must destroy the groups");
}

TEST(simulation_mistakes, a_seed_that_really_blocks_is_named_while_it_does) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const descriptor reading(ends[0]);
  const descriptor writing(ends[1]);
  const descriptor standard_error(dup(STDERR_FILENO));
  dup2(writing.get(), STDERR_FILENO);
  std::string printed;
  simulate({.seeds = 2, .stuck_after = 1ms}, [&](simulation& sim) {
    for (char next = 0; sim.seed() == 2 && !printed.contains("SLUICE_SEED=2 "); printed += next) {
      if (read(reading.get(), &next, 1) != 1) return;
    }
  });
  dup2(standard_error.get(), STDERR_FILENO);
  EXPECT_THAT(printed, HasSubstr("simulate seed 2: it seems stuck"));
}

}  // namespace
}  // namespace sluice::test::simulation_mistakes_test
