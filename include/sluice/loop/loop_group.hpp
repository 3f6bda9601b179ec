#pragma once

#include <cstddef>

#include <sluice/loop/event_loop.hpp>
#include <sluice/loop/executor_group.hpp>

namespace sluice {

/// A set of event loops.
class loop_group : public executor_group {
 public:
  using value_type = event_loop;

  /// Throws if an option is invalid, or if io_uring is asked for and the kernel refuses it.
  explicit loop_group(loop_options options = {}) : loop_group(std::move(options), true) {}
  explicit loop_group(std::size_t threads) : loop_group(loop_options{.threads = threads}) {}
  ~loop_group() override;

  event_loop& next() final;

  event_loop& operator[](std::size_t index) const;
  detail::member_iterator<loop_group> begin() const noexcept { return {this, 0}; }
  detail::member_iterator<loop_group> end() const noexcept { return {this, size()}; }

  poller_kind poller() const noexcept;

 protected:
  loop_group(loop_options options, bool has_threads);
};

/// A group of one loop that has no thread, for a program with a main loop of its own.
///
/// The thread that makes it is the loop's until it destroys it, and is the one to call these. `automatic`
/// means epoll here, which is the poller that another main loop can watch.
class manual_loop final : public loop_group {
 public:
  explicit manual_loop(loop_options options = {});

  /// One turn, which waits for at most `longest_wait`. Returns whether there was anything to do.
  bool run_once(duration longest_wait = {});

  /// Runs turns until the future is done, and returns its `get()`.
  template <class T>
  T run_until(const future<T>& awaited) {
    const subscription wakes = awaited.subscribe([](const result<T>& /*outcome*/) {});
    while (!awaited.is_done() && !terminated().is_done()) run_once(duration::max());
    return awaited.get();
  }

  /// To sleep in another main loop: call `prepare_to_wait`, wait for at most that long for `descriptor` to be
  /// readable, and call `run_once`. On io_uring, `descriptor` throws.
  duration prepare_to_wait();
  int descriptor_number() const;
};

}  // namespace sluice
