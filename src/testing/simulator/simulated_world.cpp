#include "testing/simulator/simulated_world.hpp"

#include <sluice/base/require.hpp>

namespace sluice::detail {
namespace {

using patience = turn_taker::patience;

/// Where the clock starts decides which of the timer wheel's boundaries a run crosses.
std::shared_ptr<manual_clock> started_clock(dice& roll) {
  auto clock = std::make_shared<manual_clock>();
  clock->move_to(time_point(std::chrono::microseconds(roll.between(0, std::uint64_t{1} << 42))));
  return clock;
}

/// A worker sleeps as a loop does, but must not pass for something that does I/O.
class simulated_parking final : public waiter {
 public:
  explicit simulated_parking(std::unique_ptr<waiter> sleeper) noexcept : sleeper_(std::move(sleeper)) {}

  void wait(duration timeout) override { sleeper_->wait(timeout); }
  bool dispatch() override { return false; }
  void wake() noexcept override { sleeper_->wake(); }

 private:
  std::unique_ptr<waiter> sleeper_;
};

}  // namespace

simulated_world::simulated_world(std::uint64_t seed, const testing::simulation_options& options)
    : seed_(seed),
      logged_errors_fail_(options.logged_errors_fail),
      roll_(seed),
      plan_(fault_plan::draw(options.faults, roll_)),
      clock_(started_clock(roll_)),
      record_(*clock_, options.trace),
      turns_(*clock_, roll_, plan_, record_, options.time_limit),
      network_(turns_, roll_, plan_, record_) {
  this_thread_simulator = this;
  this_thread_log = this;
}

simulated_world::~simulated_world() {
  this_thread_simulator = nullptr;
  this_thread_log = nullptr;
}

std::optional<std::string> simulated_world::run(const std::function<void(testing::simulation&)>& scenario) {
  try {
    testing::simulation handle(*this);
    scenario(handle);
  } catch (...) {
    record_.fail(thread_name(), "the scenario threw: " + error::from_current_exception("").message());
  }
  require(pollers_.empty() && !turns_.has_other_threads(),
          "a scenario must destroy the groups and threads that it makes");
  if (const auto& left = network_.open_sockets(); !left.empty()) {
    record_.fail(thread_name(),
                 "a socket of " + left.begin()->second.local.to_string() + " was never closed");
  }
  return record_.failure();
}

void simulated_world::send_signal() {
  record_.trace(thread_name(), [] { return "sends a signal"; });
  is_signalled_ = true;
  pollers_.for_each([](simulated_poller& each) { each.wake(); });
}

void simulated_world::resolve(loop_options& options, const std::string& default_name) {
  if (options.name.empty()) options.name = default_name + std::to_string(++unnamed_groups_);
  if (options.threads == 0) options.threads = roll_.between(1, 4);
  if (options.write_budget == 0) options.write_budget = (std::size_t{1} << 30) / options.threads;
  if (options.poller == poller_kind::automatic) {
    options.poller = roll_.chance(0.5) ? poller_kind::epoll : poller_kind::io_uring;
  }
  options.wait = wait_strategy::block;
  options.watchdog = {};
}

void simulated_world::equip(loop_parts& parts) {
  parts.simulator = this;
  parts.clock = clock_;
  auto polls = std::make_unique<simulated_poller>(network_, parts.options->poller);
  pollers_.push_back(*polls);
  if (parts.is_worker) {
    parts.waiter = std::make_unique<simulated_parking>(std::move(polls));
  } else {
    parts.watches = polls->make_watcher();
    parts.waiter = std::move(polls);
  }
}

task_function simulated_world::start_thread(const std::string& name, task_function body) {
  return turns_.start_thread(name, std::move(body));
}

bool simulated_world::wait_until(const condition& holds, duration limit) {
  return turns_.wait_until(holds, limit, patience::gives_up);
}

void simulated_world::wait_for_end(const condition& holds) noexcept {
  turns_.wait_until(holds, duration::max(), patience::endless);
}

void simulated_world::take(const log_line& line) {
  const auto text = [&] { return std::string(line.thread) + " logged: " + std::string(line.text); };
  if (line.level == log_level::error && logged_errors_fail_) return record_.fail("log", text());
  record_.trace("log", text);
}

}  // namespace sluice::detail
