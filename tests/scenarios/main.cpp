// Runs the scenarios over a range of seeds. The seed also picks the scenario.

#include <CLI/CLI.hpp>

#include <atomic>
#include <iostream>
#include <mutex>
#include <thread>

#include "budgets/heap_counter.hpp"
#include "scenarios/scenario.hpp"

namespace sluice::test {
namespace {

/// Each is here as many times as its share.
std::vector<const scenario*>& all_scenarios() {
  static std::vector<const scenario*> all;
  return all;
}

/// Returns what the run left on the heap.
std::int64_t run_once(const scenario& chosen, std::uint64_t seed) {
  const std::int64_t before = heap_use_of_this_thread().bytes;
  testing::simulate({.seeds = 1, .first_seed = seed, .time_limit = 4h}, chosen.run);
  logged_warnings() = std::vector<std::string>();
  return heap_use_of_this_thread().bytes - before;
}

void run_seed(const scenario& chosen, std::uint64_t seed) {
  // What is made once for a thread is no leak, and a leak comes again.
  if (run_once(chosen, seed) == 0) return;
  if (const std::int64_t leaked = run_once(chosen, seed); leaked != 0) {
    testing::simulate({.seeds = 1, .first_seed = seed}, [&](simulation& sim) {
      sim.fail("the run leaks " + std::to_string(leaked) + " bytes");
    });
  }
}

struct campaign {
  void work() {
    for (std::uint64_t seed = next++; seed <= last && failures < most_failures; seed = next++) {
      const scenario& chosen = *scenarios[seed % scenarios.size()];
      try {
        run_seed(chosen, seed);
        ++passed;
      } catch (const error& failure) {
        const std::scoped_lock lock(printing);
        logged_warnings().clear();
        ++failures;
        std::cout << chosen.name << ": " << failure.message() << '\n' << std::flush;
      }
    }
  }

  std::vector<const scenario*> scenarios = all_scenarios();
  std::atomic<std::uint64_t> next = 1;
  std::uint64_t last = 0;
  unsigned most_failures = 1;

  std::atomic<std::uint64_t> passed = 0;
  std::atomic<unsigned> failures = 0;
  std::mutex printing;
};

int run(int count, char** words) {
  campaign all;
  std::vector<std::uint64_t> seeds;
  std::uint64_t replayed = 0;
  std::string only;
  unsigned jobs = std::thread::hardware_concurrency();
  std::vector<std::string> names;
  std::ranges::sort(all.scenarios, {}, [](const scenario* each) { return std::string_view(each->name); });
  for (const scenario* each : all.scenarios) {
    if (names.empty() || names.back() != each->name) names.emplace_back(each->name);
  }

  CLI::App app("Runs Sluice's scenarios in its simulator.");
  app.add_option("seeds", seeds, "How many, or a range such as 500-999")
      ->required()
      ->delimiter('-')
      ->expected(1, 2);
  app.add_option("--only", only, "Give every seed to this scenario")->check(CLI::IsMember(names));
  app.add_option("--jobs", jobs, "Threads")->check(CLI::PositiveNumber);
  app.add_option("--failures", all.most_failures, "Stop after this many")->check(CLI::PositiveNumber);
  const CLI::Option* replay = app.add_option("--replay", replayed)->envname("SLUICE_SEED")->group("");
  CLI11_PARSE(app, count, words);

  if (*replay) seeds = {replayed, replayed};
  all.next = seeds.size() == 2 ? seeds.front() : 1;
  all.last = seeds.back();
  std::erase_if(all.scenarios, [&](const scenario* each) { return !only.empty() && only != each->name; });
  configure_log({.sink = [](const log_line& line) {
    if (line.level == log_level::warning) logged_warnings().emplace_back(line.text);
  }});
  {
    std::vector<std::jthread> threads;
    while (threads.size() < jobs) threads.emplace_back([&] { all.work(); });
  }
  std::cout << all.passed << " seeds passed, and " << all.failures << " failed\n";
  return all.failures == 0 && all.passed != 0 ? 0 : 1;
}

}  // namespace

scenario::scenario(const char* name, unsigned share, void (*run)(simulation&)) : name(name), run(run) {
  all_scenarios().insert(all_scenarios().end(), share, this);
}

std::vector<std::string>& logged_warnings() {
  static thread_local std::vector<std::string> warnings;
  return warnings;
}

}  // namespace sluice::test

int main(int count, char** words) { return sluice::test::run(count, words); }
