#pragma once

#include <memory>

#include "base/log_diversion.hpp"
#include "testing/simulator/simulated_poller.hpp"

namespace sluice::detail {

/// All that one run of a scenario is made of. While it lives, the library turns to it in place of the system.
class simulated_world final : public simulator, private log_diversion {
 public:
  simulated_world(std::uint64_t seed, const testing::simulation_options& options);
  simulated_world(const simulated_world&) = delete;
  simulated_world& operator=(const simulated_world&) = delete;
  virtual ~simulated_world();

  /// Runs the scenario, and returns its first failure.
  std::optional<std::string> run(const std::function<void(testing::simulation&)>& scenario);

  std::uint64_t seed() const noexcept { return seed_; }
  dice& roll() noexcept { return roll_; }
  run_record& record() noexcept { return record_; }
  simulated_network& network() noexcept { return network_; }
  std::string thread_name() const override { return turns_.running_name(); }
  void set_faults(const testing::faults& allowed) { plan_ = fault_plan::draw(allowed, roll_); }
  void send_signal();

  void resolve(loop_options& options, const std::string& default_name) override;
  void equip(loop_parts& parts) override;
  task_function start_thread(const std::string& name, task_function body) override;
  bool wait_until(const condition& holds, duration limit) override;
  void wait_for_end(const condition& holds) noexcept override;
  void yield() noexcept override { turns_.yield(); }
  bool is_signalled() const noexcept override { return is_signalled_; }
  std::uint64_t next_channel_id() noexcept override { return ++last_channel_id_; }

 private:
  void take(const log_line& line) override;

  std::uint64_t seed_;
  bool logged_errors_fail_;
  dice roll_;
  fault_plan plan_;
  std::shared_ptr<manual_clock> clock_;  // A handle to a channel can keep its loop for longer.
  run_record record_;
  turn_taker turns_;
  simulated_network network_;

  intrusive_list<simulated_poller> pollers_;
  unsigned unnamed_groups_ = 0;
  std::uint64_t last_channel_id_ = 0;
  bool is_signalled_ = false;
};

}  // namespace sluice::detail
