#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include <sluice/channel/channel.hpp>
#include <sluice/testing/faults.hpp>

namespace sluice::detail {
class simulated_world;
}

namespace sluice::testing {

/// A thread of a simulation. Dropping it waits for its end.
class [[nodiscard]] simulated_thread {
 public:
  simulated_thread() noexcept = default;
  simulated_thread(simulated_thread&& other) noexcept : joins_(std::exchange(other.joins_, nullptr)) {}
  simulated_thread& operator=(simulated_thread other) noexcept {
    joins_.swap(other.joins_);
    return *this;
  }
  ~simulated_thread() { join(); }

  void join() noexcept {
    if (joins_) std::exchange(joins_, nullptr)();
  }

 private:
  friend class simulation;

  explicit simulated_thread(task_function joins) noexcept : joins_(std::move(joins)) {}

  task_function joins_;
};

/// One run of a scenario, on one seed.
///
/// The groups and sockets that the scenario makes are simulated, with no change to their code. Their threads
/// take turns on the calling one, and time is virtual. Whatever would block, such as a future's `get` or a
/// group's destructor, lets the others run. Any thread of the simulation may call these.
class simulation {
 public:
  simulation(const simulation&) = delete;
  simulation& operator=(const simulation&) = delete;
  ~simulation() = default;

  // Chance. A scenario that draws from anywhere else does not repeat.

  std::uint64_t seed() const noexcept;

  /// From `least` to `most`, each as likely.
  std::uint64_t random(std::uint64_t least, std::uint64_t most);
  bool chance(double probability);

  /// From 0 to `most`, with each order of magnitude as likely.
  std::size_t random_size(std::size_t most);
  duration random_duration(duration most);

  // Time and threads. The first two block the calling thread, and throw if the simulation cannot go on.

  void sleep_for(duration length);

  /// Returns whether `condition` came to hold within the limit. It is asked on any thread, and must only
  /// look.
  bool run_until(const std::function<bool()>& condition, duration limit = duration::max());

  duration elapsed() const noexcept;

  /// Stands in for `std::jthread`. What `body` throws fails the run.
  simulated_thread start_thread(const std::string& name, task_function body);

  /// Ends every `run_until_signal`, as SIGTERM does.
  void send_signal();

  // The network. A host is any IP address, and a client is on 127.0.0.1 or ::1 unless it binds another.

  /// Changes what is allowed from now on, for example to see that a protocol recovers.
  void set_faults(const faults& allowed);

  /// Nothing passes between these hosts until they are healed. Connections time out as they do in Linux.
  void partition(std::string_view host, std::string_view other_host);
  void heal(std::string_view host, std::string_view other_host);

  /// Whether a harmful fault has struck so far: anywhere, or the connection of either of its channels.
  bool was_harmed() const noexcept;
  bool was_harmed(const channel& either_end) const;

  // The verdict.

  /// Fails the run, which goes on. The first failure is the one reported. Unlike an exception, this cannot be
  /// swallowed by a pipeline.
  void fail(std::string_view why);

  /// Fails the run unless `holds`, and returns it.
  bool check(bool holds, std::string_view what);

  /// Adds a line to the trace.
  void note(std::string_view text);

 private:
  friend class detail::simulated_world;

  explicit simulation(detail::simulated_world& world) noexcept : world_(&world) {}

  detail::simulated_world* world_;
};

/// Which seeds `simulate` runs, under which faults, and what fails a run.
struct simulation_options {
  std::uint64_t seeds = 100;
  std::uint64_t first_seed = 1;
  testing::faults faults = {};

  /// Of virtual time, for one seed.
  duration time_limit = std::chrono::hours(1);

  /// Of real time. If one of several seeds takes this long, standard error is told which, and the run goes
  /// on.
  duration stuck_after = std::chrono::seconds(10);

  /// Whether a line that is logged at the level `error`, such as a handler's exception, fails the run.
  bool logged_errors_fail = true;

  /// Gets a line for each event. Log lines go here too, and not to standard error.
  std::function<void(std::string_view)> trace = {};
};

/// Runs `scenario` once for each seed. It must destroy the groups that it makes.
///
/// A run fails if the scenario throws or calls `fail`, if all threads wait for ever, at the time limit, or if
/// a socket is left open. This then throws an `error` with the seed and the command that replays it, and a
/// crash prints the same. With SLUICE_SEED set, only that seed runs, and its trace goes to standard error.
void simulate(const simulation_options& options, const std::function<void(simulation&)>& scenario);

/// The same, with the default options.
inline void simulate(const std::function<void(simulation&)>& scenario) { simulate({}, scenario); }

}  // namespace sluice::testing
