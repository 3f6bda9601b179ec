#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <sluice/base/error.hpp>
#include <sluice/base/time.hpp>
#include <sluice/loop/future_core.hpp>

namespace sluice {

template <class T>
class promise;

/// A value or an error that comes later, exactly once. Copies share it, and any thread may use them.
template <class T = void>
class future {
 public:
  using value_type = T;

  bool is_done() const noexcept { return state_->is_done(); }

  /// Calls `listener(const result<T>&)` once. Added on a loop, it runs there as a task. Added on another
  /// thread, it runs on the thread that completes the future, or at once if that has happened.
  template <std::invocable<const result<T>&> Listener>
  const future& on_complete(Listener listener) const {
    state_->listen(detail::current_executor(),
                   [state = state_, listener = std::move(listener)]() mutable { listener(*state->outcome); });
    return *this;
  }

  // The next three block. On the loop that must complete the future they throw `errc::would_deadlock`.

  /// Returns whether the future is done.
  bool wait_for(duration limit) const { return state_->wait_for(limit); }

  const result<T>& wait() const {
    wait_for(duration::max());
    return *state_->outcome;
  }

  /// Returns a copy of the value, or moves out one that cannot be copied. Throws the error.
  T get() const {
    if (!wait()) throw state_->outcome->error();
    if constexpr (std::copy_constructible<T>) {
      return **state_->outcome;
    } else if constexpr (!std::is_void_v<T>) {
      return std::move(**state_->outcome);
    }
  }

  /// Completes the future with `std::errc::operation_canceled`, unless it is done. Returns whether it did.
  bool cancel() const {
    return !is_done() && state_->complete(std::unexpected(error(std::errc::operation_canceled, "")));
  }

 private:
  friend class promise<T>;
  friend class detail::future_core;
  explicit future(std::shared_ptr<detail::future_state<T>> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<detail::future_state<T>> state_;
};

/// The side that completes a future, from any thread. Dropping it first gives `errc::broken_promise`.
template <class T = void>
class promise {
 public:
  /// Belongs to the calling thread's loop, if it has one.
  promise() : promise(detail::current_executor()) {}

  /// `home` is the loop that will complete it, and so must never wait for it. It may be null.
  explicit promise(executor* home) : state_(std::make_shared<detail::future_state<T>>(home)) {}

  promise(promise&&) noexcept = default;
  promise& operator=(promise&& other) noexcept {
    promise(std::move(other)).state_.swap(state_);
    return *this;
  }
  ~promise() {
    if (state_ && !is_done()) set_error(error(errc::broken_promise, ""));
  }

  future<T> get_future() const noexcept { return future<T>(state_); }

  /// True also when the future was cancelled.
  bool is_done() const noexcept { return state_->is_done(); }

  // Each of these returns false, and changes nothing, if the future is done.

  bool set_result(result<T> outcome) { return state_->complete(std::move(outcome)); }
  bool set_error(const error& failure) { return set_result(std::unexpected(failure)); }

  template <class... Value>
  bool set_value(Value&&... value) {
    return set_result(result<T>(std::in_place, std::forward<Value>(value)...));
  }

  /// Completes with what `function` returns or throws.
  template <std::invocable Function>
  bool set_from(Function&& function) {
    try {
      if constexpr (std::is_void_v<T>) {
        std::forward<Function>(function)();
        return set_value();
      } else {
        return set_value(std::forward<Function>(function)());
      }
    } catch (...) {
      return set_error(error::from_current_exception(""));
    }
  }

 private:
  std::shared_ptr<detail::future_state<T>> state_;
};

/// A future that is done already.
template <class T>
future<T> completed_future(result<T> outcome) {
  promise<T> done(nullptr);
  done.set_result(std::move(outcome));
  return done.get_future();
}

template <class T>
future<T> failed_future(const error& failure) {
  return completed_future<T>(std::unexpected(failure));
}

}  // namespace sluice
