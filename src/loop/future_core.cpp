#include <sluice/loop/future_core.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>

#include <sluice/loop/loop_group.hpp>

#include "loop/guarded.hpp"
#include "loop/loop_core.hpp"

namespace sluice::detail {
namespace {

counted<loop_core> share(executor* any) {
  return any != nullptr ? counted(loop_core::of(*any)) : counted<loop_core>();
}

}  // namespace

struct future_core::listener_node {
  counted<loop_core> where;
  task_function call;
  listener_node* next = nullptr;
};

future_core::future_core(executor* home) noexcept : home_(share(home)) {}

future_core::listener_node* future_core::done_mark() noexcept {
  alignas(listener_node) static constinit char mark = 0;
  return reinterpret_cast<listener_node*>(&mark);
}

bool future_core::is_done() const noexcept {
  return listeners_.load(std::memory_order_acquire) == done_mark();
}

void future_core::publish() noexcept {
  listener_node* oldest = nullptr;
  for (listener_node* newest = listeners_.exchange(done_mark(), std::memory_order_acq_rel);
       newest != nullptr;) {
    listener_node* const moved = std::exchange(newest, newest->next);
    moved->next = std::exchange(oldest, moved);
  }
  while (oldest != nullptr) notify(std::exchange(oldest, oldest->next));
}

void future_core::listen(executor* where, task_function listener) {
  auto* added =
      new listener_node{share(where), std::move(listener), listeners_.load(std::memory_order_acquire)};
  while (added->next != done_mark()) {
    if (listeners_.compare_exchange_weak(added->next, added, std::memory_order_acq_rel)) return;
  }
  notify(added);
}

void future_core::notify(listener_node* listener) noexcept {
  const std::unique_ptr<listener_node> owned(listener);
  // A listener runs even if its loop has stopped, because something may depend on it to finish.
  if (owned->where && owned->where->push(owned->call, 0) == task_queue::push_result::queued) return;
  run_guarded("a future's listener", owned->call);
}

bool future_core::wait_for(duration limit) {
  if (is_done() || limit.count() <= 0) return is_done();
  if (home_ && home_->is_current()) {
    throw error(errc::would_deadlock, "wait for a future on " + home_->name(),
                "only this loop can complete it; use on_complete");
  }
  if (const loop_core* loop = loop_core::running();
      loop != nullptr && loop->parent() != nullptr && loop->parent()->terminated().state_.get() == this) {
    throw error(errc::would_deadlock, "wait for the group's end on " + loop->name(),
                "this loop has to end first; use on_complete");
  }
  struct signal {
    std::mutex mutex;
    std::condition_variable changed;
  };
  const auto done = std::make_shared<signal>();
  listen(nullptr, [done] {
    const std::scoped_lock lock(done->mutex);
    done->changed.notify_all();
  });
  std::unique_lock lock(done->mutex);
  return done->changed.wait_until(lock, deadline_after(std::chrono::steady_clock::now(), limit),
                                  [&] { return is_done(); });
}

}  // namespace sluice::detail
