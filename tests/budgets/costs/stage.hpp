#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <semaphore>
#include <span>
#include <string>
#include <thread>

#include "budgets/costs/customer.hpp"
#include "budgets/heap_counter.hpp"

namespace sluice::test {

/// A loop on a thread that runs only while the caller waits for it.
class stepped_loop {
 public:
  explicit stepped_loop(poller_kind poller);
  ~stepped_loop();

  loop_group& group() noexcept { return *loop_; }

  void run(const std::function<void()>& job);

  /// For a job: runs turns until the loop would sleep. Returns whether there was anything to do.
  bool run_turns();

 private:
  std::optional<manual_loop> loop_;
  const std::function<void()>* job_ = nullptr;
  std::binary_semaphore begun_{0};
  std::binary_semaphore ended_{0};
  std::jthread thread_;
};

/// A service on real sockets. Its loop, its worker, its backend and its clients take turns and no time
/// passes, so every run does the same work. Only that of the loop and the worker is counted.
///
/// callgrind collects instructions where it is toggled on, and strace sees the thread's name change there.
class stage {
 public:
  stage(const service& shown, poller_kind poller);
  ~stage();

  customer connect() const { return {*shown_, address_}; }
  event_loop& loop() noexcept { return server_.group()[0]; }

  /// Returns when they have all their replies.
  void serve(std::span<customer> customers);

  /// Runs the loops until they are idle.
  void settle();

  void run_on_loop(const std::function<void()>& job) { run_counted(server_, job); }

  /// Prints the name, the units of work, the allocations since the last round, and the most bytes so far.
  void end_round(const std::string& name, std::size_t units);

 private:
  address bind(stepped_loop& where, const pipeline_builder& build);
  void run_counted(stepped_loop& where, const std::function<void()>& job);

  const service* shown_;
  stepped_loop backend_;
  stepped_loop worker_;
  stepped_loop server_;
  address address_;
  heap_use used_;
  std::int64_t most_bytes_ = 0;
};

}  // namespace sluice::test
