#pragma once

// Internal: the part of a future's state that does not depend on its value's type.

#include <atomic>
#include <functional>
#include <optional>

#include <sluice/base/counted.hpp>
#include <sluice/base/error.hpp>
#include <sluice/base/time.hpp>

namespace sluice {
class executor;
}

namespace sluice::detail {

class loop_core;
void retain(loop_core& loop) noexcept;
void release(loop_core& loop) noexcept;

[[gnu::tls_model("initial-exec")]] extern constinit thread_local loop_core* this_thread_loop;

class future_core {
 public:
  /// `home` is the executor that is expected to complete it, or null.
  explicit future_core(executor* home) noexcept;
  future_core(const future_core&) = delete;
  future_core& operator=(const future_core&) = delete;
  ~future_core() = default;

  /// True for the one caller that may store the outcome, and must then call `publish`.
  bool claim() noexcept { return !claimed_.exchange(true, std::memory_order_relaxed); }
  void publish() noexcept;

  bool is_done() const noexcept;

  /// Runs `listener` on `where`, or with null on the thread that completes the future.
  void listen(executor* where, std::move_only_function<void()> listener);

  /// Returns whether it is done. Throws on the home executor's own thread.
  bool wait_for(duration limit);

 private:
  struct listener_node;
  static listener_node* done_mark() noexcept;
  static void notify(listener_node* listener) noexcept;

  counted<loop_core> home_;
  std::atomic<listener_node*> listeners_ = nullptr;  // Newest first, or the mark that says done.
  std::atomic<bool> claimed_ = false;
};

template <class T>
struct future_state : future_core {
  using future_core::future_core;

  bool complete(result<T>&& value) {
    if (!claim()) return false;
    outcome.emplace(std::move(value));
    publish();
    return true;
  }

  std::optional<result<T>> outcome;
};

executor* current_executor() noexcept;

}  // namespace sluice::detail
