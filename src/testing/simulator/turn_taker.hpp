#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "testing/simulator/execution_stack.hpp"
#include "testing/simulator/fault_plan.hpp"
#include "testing/simulator/run_record.hpp"

namespace sluice::detail {

/// A simulation's scheduler. One thread runs at a time, until it waits. Then the seed picks the next among
/// those that can go on, and if there is none, the clock jumps to when there is.
class turn_taker {
 public:
  using condition = simulator::condition;

  /// Whether a wait is cut short when the run cannot go on.
  enum class patience : std::uint8_t { gives_up, endless };

  /// The caller becomes the thread "main".
  turn_taker(manual_clock& clock, dice& roll, const fault_plan& plan, run_record& record,
             duration time_limit);

  time_point now() const noexcept { return clock_.now(); }
  const std::string& running_name() const noexcept { return running_->name; }

  /// Ends the program if the caller is not on the real thread that the simulation runs on.
  void require_own_thread() const noexcept;

  /// Returns the call that joins it.
  task_function start_thread(std::string name, task_function body);
  bool has_other_threads() const noexcept { return threads_.size() > 1; }

  /// As `simulator::wait_until`.
  bool wait_until(const condition& holds, duration limit, patience how);
  void yield() noexcept { wait_until({}, {}, patience::endless); }

  /// `event` runs between two threads' turns, and must not wait. Those of one instant run in order.
  void at(time_point when, task_function event) { events_.emplace(when, std::move(event)); }
  void after(duration delay, task_function event) { at(deadline_after(now(), delay), std::move(event)); }
  void drop_events() noexcept { events_.clear(); }

 private:
  struct thread {
    std::string name;
    std::uint64_t weight;  ///< Some threads get far fewer turns than others.
    std::unique_ptr<execution_stack> stack = nullptr;
    const condition* awaited = nullptr;
    time_point deadline = {};
    time_point stalled_until = {};
    patience how = patience::endless;
  };

  execution_stack& end_running_thread();
  execution_stack& choose_next() noexcept;
  thread* pick_runnable();
  bool can_go_on(const thread& any) const;
  time_point next_change() const;
  void give_up(const std::string& why);

  manual_clock& clock_;
  dice& roll_;
  const fault_plan& plan_;
  run_record& record_;
  duration time_limit_;
  time_point end_of_time_;
  std::uint64_t longest_turn_;
  std::thread::id real_thread_ = std::this_thread::get_id();

  std::vector<std::shared_ptr<thread>> threads_;
  thread* running_;
  std::multimap<time_point, task_function> events_;
  bool is_choosing_ = false;
  bool has_given_up_ = false;
};

}  // namespace sluice::detail
