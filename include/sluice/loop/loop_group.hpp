#pragma once

#include <cstddef>
#include <memory>

#include <sluice/loop/event_loop.hpp>
#include <sluice/loop/future.hpp>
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

/// A set of event loops. Any thread may use it.
class loop_group final : public scheduler {
 public:
  using value_type = event_loop;
  using iterator = detail::member_iterator<loop_group>;

  /// Throws if an option is invalid, or if io_uring is asked for and the kernel refuses it.
  explicit loop_group(loop_options options = {});
  explicit loop_group(std::size_t threads) : loop_group(loop_options{.threads = threads}) {}

  /// Shuts down gracefully and joins the threads, so it cannot run on one of them.
  ~loop_group();

  event_loop& next() override;

  std::size_t size() const noexcept;
  event_loop& operator[](std::size_t index) const;
  iterator begin() const noexcept { return {this, 0}; }
  iterator end() const noexcept { return {this, size()}; }

  sluice::transport transport() const noexcept;

  /// Starts a graceful shutdown and returns `terminated()`.
  ///
  /// Listeners close, handlers get `on_shutdown`, and each channel closes once its work in progress is done:
  /// accepted channels first, then clients. What is left after the timeout is aborted. Then the queued tasks
  /// run, and later ones are refused. Another call can only bring the deadline forward.
  future<void> shutdown();
  future<void> shutdown(duration timeout);

  /// Completes when a shutdown begins.
  future<void> shutting_down() const;

  /// Completes when every loop has ended.
  future<void> terminated() const;

  /// Blocks until SIGINT, SIGTERM or `shutdown`, and then until the shutdown is over. A second signal ends
  /// the process.
  void run_until_signal();

 private:
  friend class detail::group_core;

  std::shared_ptr<detail::group_core> core_;
};

}  // namespace sluice
