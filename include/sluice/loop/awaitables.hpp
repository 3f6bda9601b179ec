#pragma once

// What a `task` can await besides other tasks: a future, `sleep_for`, `run_on`, and any of them `within` a
// limit.

#include <atomic>
#include <coroutine>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <sluice/loop/combinators.hpp>
#include <sluice/loop/task.hpp>

namespace sluice {
namespace detail {

/// For awaiters whose destructor undoes what they began.
struct pinned_in_place {
  pinned_in_place() = default;
  pinned_in_place(const pinned_in_place&) = delete;
  pinned_in_place& operator=(const pinned_in_place&) = delete;
  ~pinned_in_place() = default;
};

template <class T>
class future_awaiter : pinned_in_place {
 public:
  explicit future_awaiter(future<T> awaited) noexcept
      : state_(&future_access::state_of(awaited)), owned_(future_access::take_state(awaited)) {}
  ~future_awaiter() {
    if (was_resumed_) return;
    owned_ = counted<future_core>(*state_);
    resumes_ = {};
    state_->abandon();
    // The cancel may have come too late, and then nobody owns what the operation made.
    if (state_->is_operation) undo_when_done(*state_);
  }

  bool await_ready() const noexcept { return state_->is_done(); }
  void await_suspend(std::coroutine_handle<> waiting) {
    resumes_ =
        future_core::subscribe(std::move(owned_), executor::current(), [waiting] { waiting.resume(); });
  }
  T await_resume() {
    was_resumed_ = true;
    if constexpr (!std::is_void_v<T>) {
      // Nobody else can want a copy.
      if (state_->has_references(1) && *state_->outcome) return std::move(**state_->outcome);
    }
    return get_from(*state_);
  }

 private:
  future_state<T>* state_;
  counted<future_core> owned_;  // Until the subscription takes it over.
  subscription resumes_;
  bool was_resumed_ = false;
};

class sleep_awaiter : pinned_in_place {
 public:
  explicit sleep_awaiter(duration length) noexcept : length_(length) {}
  ~sleep_awaiter() { alarm_.cancel(); }

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> waiting) {
    alarm_ = executor::current()->schedule(length_, waiting);
  }
  void await_resume() const noexcept {}

 private:
  duration length_;
  timer alarm_;
};

template <class Function>
class elsewhere_awaiter final : fiber::pin, pinned_in_place {
  using value = std::invoke_result_t<Function&>;

 public:
  elsewhere_awaiter(scheduler& where, Function& function) noexcept : where_(&where), function_(&function) {}
  ~elsewhere_awaiter() {
    if (returned_.exception) log_orphaned(returned_.exception);
  }

  bool await_ready() const noexcept { return false; }

  template <std::derived_from<task_frame> Promise>
  void await_suspend(std::coroutine_handle<Promise> waiting) {
    // The function and its result stay in the frame, which the other thread touches only if it claims it.
    outcome_ = where_->submit([this, claimed = claimed_] {
      if (!claimed->exchange(true)) call();
    });
    fiber* const owner = waiting.promise().owner;
    owner->set_pin(this);
    resumes_ =
        outcome_->subscribe([owner, waiting](const result<void>& /*outcome*/) { owner->unpin(waiting); });
  }

  value await_resume() {
    outcome_->get();  // Throws if the work was refused.
    if (returned_.exception) std::rethrow_exception(std::exchange(returned_.exception, nullptr));
    return returned_.take();
  }

 private:
  void call() noexcept {
    try {
      if constexpr (std::is_void_v<value>) {
        (*function_)();
      } else {
        returned_.return_value((*function_)());
      }
    } catch (...) {
      returned_.unhandled_exception();
    }
  }

  bool try_cancel() noexcept override { return outcome_->is_done() || !claimed_->exchange(true); }

  scheduler* where_;
  Function* function_;
  std::shared_ptr<std::atomic<bool>> claimed_ = std::make_shared<std::atomic<bool>>(false);
  task_value<value> returned_;
  std::optional<future<void>> outcome_;
  subscription resumes_;
};

template <class T>
class limited_awaiter : pinned_in_place {
 public:
  /// `has_just_succeeded` is asked when the time is up.
  limited_awaiter(duration limit, task<T> work, std::move_only_function<bool()> has_just_succeeded) noexcept
      : limit_(limit), work_(std::move(work)), has_just_succeeded_(std::move(has_just_succeeded)) {}
  ~limited_awaiter() { alarm_.cancel(); }

  bool await_ready() const noexcept { return false; }

  template <std::derived_from<task_frame> Promise>
  bool await_suspend(std::coroutine_handle<Promise> waiting) {
    alarm_ = executor::current()->schedule(limit_, [this, waiting] {
      if (has_just_succeeded_ && has_just_succeeded_()) return;
      waiting.promise().owner->interrupt(waiting.promise().depth + 1, [this, waiting] {
        fiber::unwind(task_access::take_frame(std::move(work_)));
        timed_out_ = true;
        waiting.resume();
      });
    });
    return work_.await_suspend(waiting);
  }

  T await_resume() {
    if (timed_out_) throw error(std::errc::timed_out, "wait");
    return work_.await_resume();
  }

 private:
  duration limit_;
  task<T> work_;
  std::move_only_function<bool()> has_just_succeeded_;
  timer alarm_;
  bool timed_out_ = false;
};

template <class Awaitable>
std::move_only_function<bool()> last_look_at(const Awaitable& /*other*/) {
  return {};
}

/// A value that has come, such as a piece of a body, may be the only copy, and must not be lost to a timeout.
template <class T>
std::move_only_function<bool()> last_look_at(const future<T>& awaited) {
  return [awaited] {
    awaited.abandon();
    return awaited.is_done() && future_access::state_of(awaited).outcome->has_value();
  };
}

template <class Awaitable>
struct awaited : std::type_identity<decltype(std::declval<Awaitable&>().await_resume())> {};
template <class T>
struct awaited<future<T>> : std::type_identity<T> {};

template <class Awaitable>
task<typename awaited<Awaitable>::type> as_task(Awaitable awaitable) {
  co_return co_await awaitable;
}

}  // namespace detail

/// Gives the value, or throws the error. If the task is cancelled, so is an operation that it awaits.
template <class T>
detail::future_awaiter<T> operator co_await(future<T> awaited) noexcept {
  return detail::future_awaiter<T>(std::move(awaited));
}

inline task<void> sleep_for(duration length) {
  detail::sleep_awaiter sleeping(length);
  co_await sleeping;
}

/// Calls `function` on `where`, and gives what it returns or throws. It may use the task's variables: a
/// timeout or a cancel skips it if it has not started, and otherwise takes effect when it returns.
template <std::invocable Function>
task<std::invoke_result_t<Function&>> run_on(scheduler& where, Function function) {
  detail::elsewhere_awaiter<Function> running(where, function);
  co_return co_await running;
}

/// Awaits anything, but cancels it after `limit` and throws `std::errc::timed_out`. A future that has its
/// value by then still gives it.
template <class Awaitable>
task<typename detail::awaited<Awaitable>::type> within(duration limit, Awaitable awaitable) {
  auto has_just_succeeded = detail::last_look_at(awaitable);
  detail::limited_awaiter limited(limit, detail::as_task(std::move(awaitable)),
                                  std::move(has_just_succeeded));
  co_return co_await limited;
}

}  // namespace sluice
