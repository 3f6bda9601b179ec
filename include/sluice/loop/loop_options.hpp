#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <sluice/base/time.hpp>

namespace sluice {

class executor;

/// How loops learn of I/O. `automatic` is io_uring where the kernel allows it, and epoll elsewhere.
enum class poller_kind : std::uint8_t { automatic, epoll, io_uring };

/// "auto", "epoll" or "io_uring".
std::string_view to_string(poller_kind kind) noexcept;

/// What a loop does when it has nothing to do.
enum class wait_strategy : std::uint8_t {
  block,            ///< Sleeps, and uses no CPU.
  spin_then_block,  ///< Polls for `spin_time` after its last work, then sleeps.
  busy_poll,        ///< Never sleeps: the lowest latency, for a whole core.
};

/// What becomes of a task that finds the queue at its bound.
enum class rejection_policy : std::uint8_t {
  refuse,         ///< The caller gets `errc::queue_full`.
  wait,           ///< The caller waits for room. The executor's own thread is refused instead.
  run_in_caller,  ///< The caller runs the task itself.
};

struct io_uring_options {
  /// The provided buffer ring, which a loop's connections read all but bulk into. The count is a power of
  /// two.
  unsigned receive_buffers = 256;
  unsigned receive_buffer_size = 64 * 1024;

  unsigned submission_entries = 256;
  unsigned completion_entries = 2048;
};

struct loop_options {
  /// With 0, the environment variable SLUICE_THREADS, or else one for each core that the process may use.
  std::size_t threads = 0;

  /// Threads are named "<name>-<index>". Unnamed groups are "sluice1", "worker2" and so on.
  std::string name = {};

  poller_kind poller = poller_kind::automatic;

  /// Runs on each thread before its first task, for set-up such as pinning it to a core.
  std::function<void(executor&)> on_thread_start = {};

  /// Picks the index for `next()`, given the group's size, on any thread. The default is round robin.
  std::function<std::size_t(std::size_t size)> chooser = {};

  /// The percentage of a busy loop's time that is for I/O. With 100, a turn runs all tasks that are queued.
  int io_ratio = 50;

  wait_strategy wait = wait_strategy::block;
  duration spin_time = std::chrono::microseconds(50);

  /// The most tasks that may wait on one loop, or 0 for no bound.
  std::size_t max_queued_tasks = 0;
  rejection_policy when_full = rejection_policy::refuse;

  /// After this many wake-ups in a row for nothing, a loop logs it and rebuilds its poller. 0 never does.
  unsigned max_idle_wakeups = 512;

  /// If not 0, a turn that takes this long is logged while it lasts, with the handler that is running. It
  /// costs a thread for each loop, and some speed.
  duration watchdog = {};

  /// The most that one loop's channels may have queued for writing. With 0, the loop's share of a quarter of
  /// the process's memory limit.
  std::size_t write_budget = 0;

  /// Pooled memory goes back to the system when it has been unused for one to two times this long.
  duration trim_interval = std::chrono::seconds(4);

  /// How long a graceful shutdown waits before it aborts what is left.
  duration shutdown_timeout = std::chrono::seconds(15);

  io_uring_options io_uring = {};
};

}  // namespace sluice
