#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include <sluice/loop/executor.hpp>
#include <sluice/loop/loop_options.hpp>

namespace sluice::detail {

struct loop_parts;

/// What stands in for threads, the clock and the pollers while a simulation runs on this thread.
class simulator {
 public:
  using condition = std::function<bool()>;

  /// Null outside a simulation.
  static simulator* current() noexcept { return this_thread_simulator; }

  /// Sets the options that would else depend on the process or on real time.
  virtual void resolve(loop_options& options, const std::string& default_name) = 0;

  /// Gives a loop its clock and its waiter.
  virtual void equip(loop_parts& parts) = 0;

  /// Returns the call that joins it.
  virtual task_function start_thread(const std::string& name, task_function body) = 0;

  /// Lets other threads run until `holds` does, and returns whether it did so within the limit. An empty
  /// condition never holds. Throws if the simulation cannot go on.
  virtual bool wait_until(const condition& holds, duration limit) = 0;

  /// The same for a destructor: it waits on when the others are told to give up.
  virtual void wait_for_end(const condition& holds) noexcept = 0;

  /// Other threads may run now. The caller holds no lock.
  virtual void yield() noexcept = 0;

  virtual bool is_signalled() const noexcept = 0;
  virtual std::uint64_t next_channel_id() noexcept = 0;

 protected:
  ~simulator() = default;

  static constinit inline thread_local simulator* this_thread_simulator = nullptr;
};

}  // namespace sluice::detail
