#include <sluice/loop/future_core.hpp>

#include <condition_variable>
#include <list>

#include <sluice/loop/future.hpp>

#include "base/guarded.hpp"
#include "loop/loop_core.hpp"
#include "loop/thread_marks.hpp"

namespace sluice {
namespace detail {

struct future_listener {
  void run() noexcept {
    task_function called = std::move(call);
    if (!is_forgotten.load(std::memory_order_acquire)) run_guarded("a future's listener", called);
  }

  counted<loop_core> where;
  task_function call;
  std::atomic<bool> is_forgotten = false;
  std::shared_ptr<future_listener> next = nullptr;
  future_listener* previous = nullptr;
};

/// The listeners that one thread is running inside each other. Along a chain of futures each completes the
/// next, so past some depth they wait here for the stack to unwind.
class nested_listeners {
 public:
  static void run(const std::shared_ptr<future_listener>& listener) noexcept {
    nested_listeners*& current = this_thread_marks.listeners;
    if (current != nullptr) return current->run_or_postpone(listener);
    nested_listeners outermost;
    current = &outermost;
    outermost.run_or_postpone(listener);
    run_postponed();
    current = nullptr;
  }

  static void run_postponed() noexcept {
    nested_listeners* const current = this_thread_marks.listeners;
    while (current != nullptr && !current->postponed_.empty()) {
      const std::shared_ptr<future_listener> oldest = std::move(current->postponed_.front());
      current->postponed_.pop_front();
      oldest->run();
    }
  }

 private:
  void run_or_postpone(const std::shared_ptr<future_listener>& listener) noexcept {
    constexpr unsigned deepest = 32;
    if (depth_ == deepest) return postponed_.push_back(listener);
    ++depth_;
    listener->run();
    --depth_;
  }

  std::list<std::shared_ptr<future_listener>> postponed_;  // An empty list allocates nothing.
  unsigned depth_ = 0;
};

namespace {

counted<loop_core> share(executor* any) {
  return any != nullptr ? counted(loop_core::of(*any)) : counted<loop_core>();
}

void notify(const std::shared_ptr<future_listener>& listener) noexcept {
  // A listener runs even if its loop has stopped, because something may depend on it to finish.
  if (!listener->where || !listener->where->post([listener] { listener->run(); })) {
    nested_listeners::run(listener);
  }
}

}  // namespace

future_core::future_core(executor* home) noexcept : home_(share(home)) {}

executor* future_core::home() const noexcept { return home_.get(); }

void future_core::publish() noexcept {
  std::unique_lock lock(mutex_);
  done_.store(true, std::memory_order_release);
  std::shared_ptr<future_listener> next = std::move(first_);
  lock.unlock();
  while (const std::shared_ptr<future_listener> listener = std::move(next)) {
    next = std::move(listener->next);
    notify(listener);
  }
}

std::shared_ptr<future_listener> future_core::listen(executor* where, task_function call) {
  auto added = std::make_shared<future_listener>(share(where), std::move(call));
  std::unique_lock lock(mutex_);
  if (is_done()) {
    lock.unlock();
    notify(added);
  } else {
    added->previous = std::exchange(last_, added.get());
    (added->previous != nullptr ? added->previous->next : first_) = added;
  }
  return added;
}

void future_core::forget(future_listener& listener) noexcept {
  listener.is_forgotten.store(true, std::memory_order_release);
  const std::scoped_lock lock(mutex_);
  if (is_done()) return;
  (listener.next ? listener.next->previous : last_) = listener.previous;
  (listener.previous != nullptr ? listener.previous->next : first_) = std::move(listener.next);
}

bool future_core::wait_for(duration limit) {
  if (is_done() || limit.count() <= 0) return is_done();
  if (const loop_core* loop = loop_core::running();
      loop != nullptr &&
      (loop == home_.get() || (ends_with_group != nullptr && loop->parts().host == ends_with_group))) {
    throw error(errc::would_deadlock, "wait for a future on " + loop->name(),
                "only this loop can complete it; use on_complete or co_await");
  }
  nested_listeners::run_postponed();  // It may be one of these that completes the future.
  if (simulator* simulated = simulator::current()) {
    if (home_ && home_->parts().simulator == nullptr && !home_->parts().clock) {
      throw error(std::errc::not_supported, "wait for " + home_->name() + " in a simulation",
                  "its group runs on real time; make it inside the scenario");
    }
    return simulated->wait_until([this] { return is_done(); }, limit);
  }
  const auto changed = std::make_shared<std::condition_variable>();
  const auto listener = listen(nullptr, [changed] { changed->notify_all(); });
  std::unique_lock lock(mutex_);
  changed->wait_until(lock, deadline_after(std::chrono::steady_clock::now(), limit),
                      [&] { return is_done(); });
  lock.unlock();
  forget(*listener);
  return is_done();
}

void future_core::log_if_unseen(const error& failure) const noexcept {
  if (logs_unseen_error_as == nullptr || was_seen || failure == std::errc::operation_canceled) return;
  log(log_level::error,
      logs_unseen_error_as + (" failed, and nobody looked at its future: " + failure.message()));
}

}  // namespace detail

subscription& subscription::operator=(subscription&& other) noexcept {
  subscription replaced(std::move(other));
  source_.swap(replaced.source_);
  listener_.swap(replaced.listener_);
  return *this;
}

subscription::~subscription() {
  if (listener_) source_->forget(*listener_);
}

}  // namespace sluice
