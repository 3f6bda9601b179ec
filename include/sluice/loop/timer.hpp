#pragma once

#include <utility>

#include <sluice/base/detail/counted.hpp>

namespace sluice {

namespace detail {
class timer_node;
void retain(timer_node& node) noexcept;
void release(timer_node& node) noexcept;
}  // namespace detail

/// A handle to a scheduled task, for any thread. Dropping the handle leaves the task scheduled.
class timer {
 public:
  timer() noexcept = default;
  explicit timer(detail::counted<detail::timer_node> node) noexcept : node_(std::move(node)) {}

  /// No run starts after this returns. False means that there was none left to prevent.
  bool cancel() const;

  /// Whether a run is still to come.
  bool is_pending() const noexcept;

 private:
  detail::counted<detail::timer_node> node_;
};

}  // namespace sluice
