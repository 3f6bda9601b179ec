#include "loop/timer_node.hpp"

#include <thread>

#include "base/guarded.hpp"
#include "loop/loop_core.hpp"

namespace sluice {

bool timer::cancel() const { return node_ && node_->cancel(); }
bool timer::is_pending() const noexcept { return node_ && node_->is_pending(); }

namespace detail {

void retain(timer_node& node) noexcept { node.references_.add(); }

void release(timer_node& node) noexcept {
  if (node.references_.drop()) delete &node;
}

timer_node::timer_node(loop_core& loop, repeat how, duration interval, task_function task) noexcept
    : repeat_(how), interval_(interval), loop_(&loop), task_(std::move(task)) {}

timer timer_node::schedule(loop_core& loop, duration first, repeat how, duration interval,
                           task_function task) {
  if (!task) throw error(std::errc::invalid_argument, "schedule on " + loop.name(), "the task is empty");
  auto node = counted<timer_node>::adopt(new timer_node(loop, how, interval, std::move(task)));
  node->deadline = deadline_after(loop.now(), first);
  if (loop.is_current() && loop.takes_work()) {
    node->references_.add_unshared();
    loop.timers().add(*node);
  } else if (!loop.post([node] { node->arm(); })) {
    throw error(errc::stopped, "schedule on " + loop.name());
  }
  return timer(std::move(node));
}

bool timer_node::leave_pending(state next) noexcept {
  state expected = state::pending;
  return state_.compare_exchange_strong(expected, next, std::memory_order_acq_rel);
}

bool timer_node::cancel() {
  const bool is_on_loop = loop_ == loop_core::running();
  if (!leave_pending(is_on_loop ? state::over : state::being_cancelled)) return false;
  if (is_on_loop) {
    disarm();
  } else {
    loop_->post(
        [node = counted(*this)] { node->disarm(); });  // A loop that refuses this discards its timers.
    state_.store(state::over, std::memory_order_release);
  }
  return true;
}

void timer_node::arm() noexcept {
  retain(*this);
  is_pending() ? loop_->timers().add(*this) : discard();
}

void timer_node::disarm() noexcept {
  if (!is_linked()) return;  // It is running or not armed yet, and will see that it was cancelled.
  if (state_.load(std::memory_order_acquire) == state::being_cancelled) {
    loop_->timers().remove(*this);
    return discard();
  }
  // The caller has a reference of its own. Leaving the list misses the cache, which an atomic write would
  // wait for.
  const task_function dropped = std::move(task_);
  (void)references_.drop();
  loop_->timers().remove(*this);
}

void timer_node::fire() noexcept {
  if (repeat_ == repeat::never ? leave_pending(state::over) : is_pending()) {
    run_guarded("a timer", task_);
  }
  if (!is_pending()) return discard();
  deadline = deadline_after(repeat_ == repeat::at_fixed_rate ? deadline : loop_->now(), interval_);
  loop_->timers().add(*this);
}

void timer_node::discard() noexcept {
  if (is_pending()) leave_pending(state::over);
  while (state_.load(std::memory_order_acquire) == state::being_cancelled) std::this_thread::yield();
  task_ = nullptr;  // Here, and not with the last handle, so that what it captured ends on the loop.
  release(*this);
}

}  // namespace detail
}  // namespace sluice
