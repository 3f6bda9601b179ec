// Running a scenario over its seeds, and telling how to replay one.

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>

#include <sluice/testing/simulation.hpp>

#include "base/text.hpp"
#include "testing/simulator/crash_note.hpp"
#include "testing/simulator/simulated_world.hpp"
#include "testing/simulator/stuck_alarm.hpp"

namespace sluice::testing {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) != 0 || std::string_view("/.,:=_+-").contains(static_cast<char>(each));
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char each : word) each == '\'' ? quoted += R"('\'')" : quoted += each;
  return quoted + "'";
}

std::string command_line() {
  std::ifstream words("/proc/self/cmdline");
  std::string line;
  for (std::string word; std::getline(words, word, '\0');) line += " " + quoted_for_shell(word);
  return line;
}

simulation_options with_replay_if_asked(simulation_options options) {
  const char* const setting = std::getenv("SLUICE_SEED");  // NOLINT(concurrency-mt-unsafe): we never set it.
  if (setting == nullptr || detail::trimmed(setting).empty()) return options;
  const auto seed = detail::parse_number<std::uint64_t>(setting);
  if (!seed) {
    throw error(std::errc::invalid_argument, "simulate",
                "SLUICE_SEED must be a number, not '" + std::string(setting) + "'");
  }
  options.first_seed = *seed;
  options.seeds = 1;
  options.trace = [own = std::move(options.trace)](std::string_view line) {
    (void)std::fputs((std::string(line) + '\n').c_str(), stderr);
    if (own) own(line);
  };
  return options;
}

}  // namespace

void simulate(const simulation_options& options, const std::function<void(simulation&)>& scenario) {
  if (detail::simulator::current() != nullptr || executor::current() != nullptr) {
    throw error(std::errc::not_supported, "simulate", "the thread has a simulation or a loop already");
  }
  if (options.seeds == 0) throw error(std::errc::invalid_argument, "simulate", "seeds must not be 0");
  static const std::string command = command_line();
  const simulation_options wanted = with_replay_if_asked(options);
  std::optional<detail::stuck_alarm> alarm;
  if (wanted.seeds > 1) alarm.emplace(wanted.stuck_after);  // A caller with one seed knows which is stuck.
  for (std::uint64_t done = 0; done < wanted.seeds; ++done) {
    const std::uint64_t seed = wanted.first_seed + done;
    const std::string doing = "simulate seed " + std::to_string(seed);
    const std::string replay = "\nTo replay it: SLUICE_SEED=" + std::to_string(seed) + command;
    const detail::crash_note note(
        std::string("sluice: ").append(doing).append(": it crashed").append(replay) + '\n');
    if (alarm) alarm->restart(doing, replay);
    if (const auto failure = detail::simulated_world(seed, wanted).run(scenario)) {
      throw error(errc::check_failed, doing, *failure + replay);
    }
  }
}

}  // namespace sluice::testing
