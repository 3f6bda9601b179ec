#pragma once

// What the tests of clients in the simulator have in common.

#include <gmock/gmock.h>

#include <algorithm>
#include <string>
#include <vector>

#include <sluice/bootstrap/pool.hpp>
#include <sluice/bootstrap/reconnector.hpp>
#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

namespace sluice::test {

using namespace std::chrono_literals;
using testing::simulation;

/// Runs `test` on a network without faults or delays, so that virtual times are exact to a millisecond.
inline void in_calm_simulation(const std::function<void(simulation&)>& test) {
  testing::simulate({.seeds = 10, .faults = testing::faults::none()}, [&](simulation& sim) {
    test(sim);
    sim.check(!::testing::Test::HasFailure(), "the expectations are met");
  });
}

/// To the nearest ten, which hides the rounding of timers.
inline long milliseconds_in(duration length) { return (length + 5ms) / 10ms * 10; }

inline void add_line_codecs(pipeline& handlers) { handlers.add(line_codec()).add(string_decoder()); }

/// Repeats each line, but "slow" only after 10 s. Its loops are its own.
class line_server {
 public:
  explicit line_server(std::string_view where = "10.0.0.1:80") {
    server_bootstrap(loops_)
        .pipeline([this](pipeline& handlers) {
          accepted.push_back(handlers.channel());
          add_line_codecs(handlers);
          handlers.add([](context& ctx, std::string line) {
            ctx.schedule(line == "slow" ? 10s : 0s, [&ctx, line] { ctx.write(line); });
          });
        })
        .bind(where)
        .get();
  }

  std::ptrdiff_t open() const { return std::ranges::count_if(accepted, &channel::is_open); }

  std::vector<channel> accepted;

 private:
  loop_group loops_{1};
};

}  // namespace sluice::test
