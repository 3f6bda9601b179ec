#pragma once

// Internal: the part of a future's state that does not depend on its value's type.

#include <atomic>
#include <concepts>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include <sluice/base/counted.hpp>
#include <sluice/base/error.hpp>
#include <sluice/base/time.hpp>

namespace sluice {
class executor;
class subscription;
}  // namespace sluice

namespace sluice::detail {

class loop_core;
void retain(loop_core& loop) noexcept;
void release(loop_core& loop) noexcept;

[[gnu::tls_model("initial-exec")]] extern constinit thread_local loop_core* this_thread_loop;
executor* current_executor() noexcept;

struct future_listener;

class future_core {
 public:
  /// `home` is the executor that is expected to complete it, or null.
  explicit future_core(executor* home) noexcept;
  future_core(const future_core&) = delete;
  future_core& operator=(const future_core&) = delete;
  ~future_core() = default;

  executor* home() const noexcept;

  /// True for the one caller that may store the outcome, and must then call `publish`.
  bool claim() noexcept { return !claimed_.exchange(true, std::memory_order_relaxed); }
  void publish() noexcept;

  bool is_done() const noexcept { return done_.load(std::memory_order_acquire); }

  /// Runs `call` on `where`, or with null on the thread that completes the future. `call` keeps this alive.
  std::shared_ptr<future_listener> listen(executor* where, std::move_only_function<void()> call);
  void forget(future_listener& listener) noexcept;

  /// Returns whether it is done. Throws on a thread that it depends on.
  bool wait_for(duration limit);

  // The producer sets these before anybody else has the future.
  bool can_be_cancelled = true;
  bool is_operation = false;  ///< It is cancelled when the one who waits for it gives up.
  const char* logs_unseen_error_as = nullptr;
  const void* ends_with_group = nullptr;

  std::atomic<bool> was_seen = false;

 protected:
  void log_if_unseen(const error& failure) const noexcept;

 private:
  counted<loop_core> home_;
  std::mutex mutex_;
  std::shared_ptr<future_listener> first_;
  future_listener* last_ = nullptr;
  std::atomic<bool> claimed_ = false;
  std::atomic<bool> done_ = false;
};

template <class T>
struct future_state : future_core {
  using future_core::future_core;
  ~future_state() {
    if (outcome && !*outcome) log_if_unseen(outcome->error());
  }

  bool complete(result<T>&& value) {
    if (!claim()) return false;
    outcome.emplace(std::move(value));
    publish();
    return true;
  }

  std::optional<result<T>> outcome;

  /// Disposes of an outcome that came for a task which was cancelled before it could take it. Read it only
  /// once the future has succeeded: a derived one gets it with its value.
  void (*undo)(const result<T>& outcome) = nullptr;
};

/// For one who will not take the value of `awaited`, which may have come already or may still come.
template <template <class> class Future, class T>
void undo_when_done(const Future<T>& awaited, future_state<T>& state) {
  state.listen(nullptr, [awaited, &state] {
    if (*state.outcome && state.undo != nullptr) state.undo(*state.outcome);
  });
}

/// A vector claims to be copyable whatever it holds, so the types that `when_all` makes are looked into.
template <class T>
inline constexpr bool can_be_copied = std::copy_constructible<T>;
template <class T>
inline constexpr bool can_be_copied<std::vector<T>> = can_be_copied<T>;
template <class... T>  // NOLINTNEXTLINE(misc-redundant-expression): two of the types may be the same.
inline constexpr bool can_be_copied<std::tuple<T...>> = (can_be_copied<T> && ...);

/// How the library's own code reaches the state behind a future or a promise.
struct future_access {
  template <class Handle>
  static auto& state_of(const Handle& handle) noexcept {
    return *handle.state_;
  }
};

}  // namespace sluice::detail
