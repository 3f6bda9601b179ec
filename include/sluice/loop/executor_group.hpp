#pragma once

#include <cstddef>
#include <memory>

#include <sluice/loop/executor.hpp>
#include <sluice/loop/loop_options.hpp>

namespace sluice {

namespace detail {
class group_core;

template <class Group>
struct member_iterator {
  using difference_type = std::ptrdiff_t;
  using value_type = typename Group::value_type;

  value_type& operator*() const { return (*group)[index]; }
  member_iterator& operator++() noexcept { return ++index, *this; }
  member_iterator operator++(int) noexcept { return {group, index++}; }
  bool operator==(const member_iterator&) const = default;

  const Group* group = nullptr;
  std::size_t index = 0;
};
}  // namespace detail

/// What a `loop_group` and a `worker_group` have in common. Any thread may use it. Its destructor shuts down
/// gracefully and joins the threads, so it cannot run on one of them.
class executor_group : public scheduler {
 public:
  using value_type = executor;

  virtual ~executor_group();

  executor& next() override;

  std::size_t size() const noexcept;
  executor& operator[](std::size_t index) const;
  detail::member_iterator<executor_group> begin() const noexcept { return {this, 0}; }
  detail::member_iterator<executor_group> end() const noexcept { return {this, size()}; }

  /// Starts a graceful shutdown and returns `terminated()`.
  ///
  /// Listeners close, handlers get `on_shutdown`, and each channel that uses the group closes once its work
  /// in progress is done: accepted channels first, then clients. What is left after the timeout is aborted.
  /// Then the queued tasks run, and later ones are refused. Another call can only bring the deadline forward.
  future<void> shutdown();
  future<void> shutdown(duration timeout);

  /// Completes when a shutdown begins.
  future<void> shutting_down() const;

  /// Completes when every thread has ended.
  future<void> terminated() const;

  /// Blocks until SIGINT, SIGTERM or `shutdown`, and then until the shutdown is over. A second signal ends
  /// the process.
  void run_until_signal();

 protected:
  explicit executor_group(std::shared_ptr<detail::group_core> core) noexcept : core_(std::move(core)) {}

  detail::group_core& core() const noexcept { return *core_; }

 private:
  friend class detail::group_core;

  std::shared_ptr<detail::group_core> core_;
};

/// Executors without I/O, for work that is slow or blocks. The options about I/O do not apply.
class worker_group final : public executor_group {
 public:
  explicit worker_group(loop_options options = {});
  explicit worker_group(std::size_t threads) : worker_group(loop_options{.threads = threads}) {}
};

/// One such executor, which `next()` gives.
class worker final : public executor_group {
 public:
  explicit worker(loop_options options = {});
};

}  // namespace sluice
