#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

namespace sluice::test {

using namespace std::chrono_literals;
using testing::simulation;

/// A file joins `./dev sim` by defining one of these with static storage.
struct scenario {
  /// `share` is how many seeds it gets, for each one that a scenario with a share of 1 gets.
  scenario(const char* name, unsigned share, void (*run)(simulation&));

  const char* name;
  void (*run)(simulation&);
};

/// The warnings that the library has logged in this run.
std::vector<std::string>& logged_warnings();

template <class T>
T one_of(simulation& sim, std::initializer_list<T> choices) {
  return choices.begin()[sim.random(0, choices.size() - 1)];
}

/// Sees to it that futures complete exactly once. Declare it before the groups, so that it ends after them.
class future_tally {
 public:
  explicit future_tally(simulation& sim) : sim_(sim) {}
  future_tally(const future_tally&) = delete;
  future_tally& operator=(const future_tally&) = delete;

  ~future_tally() {
    for (const entry& each : entries_) {
      if (each.completions != 1)
        sim_.fail(each.what + (" completed " + std::to_string(each.completions) + " times"));
    }
  }

  template <class T>
  future<T> watch(const char* what, future<T> awaited) {
    entries_.push_back({.what = what});
    awaited.on_complete(
        [this, index = entries_.size() - 1](const result<T>& /*outcome*/) { ++entries_[index].completions; });
    return awaited;
  }

 private:
  struct entry {
    const char* what;
    unsigned completions = 0;
  };

  simulation& sim_;
  std::vector<entry> entries_;
};

}  // namespace sluice::test
