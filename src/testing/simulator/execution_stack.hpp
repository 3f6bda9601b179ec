#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace sluice::detail {

/// A stack of calls that one real thread can leave and come back to. Each has its own loop, pool and
/// exceptions in flight, as a thread has.
class execution_stack {
 public:
  /// It returns the stack that runs next.
  using job = std::move_only_function<execution_stack&()>;

  /// Stands for the one that the caller is on.
  execution_stack() noexcept;
  execution_stack(const execution_stack&) = delete;
  execution_stack& operator=(const execution_stack&) = delete;
  ~execution_stack();

  /// One that does `work` when it is first switched to.
  static std::unique_ptr<execution_stack> make(job work);

  /// Keeps one whose job is returning for the next `make`, which then costs no page faults.
  static void recycle(std::unique_ptr<execution_stack> finished);

  /// Call it on the running stack. It returns when another switches back.
  void switch_to(execution_stack& next) noexcept;

 private:
  explicit execution_stack(std::size_t size);

  [[noreturn]] static void run_jobs() noexcept;
  void jump_to(execution_stack& next) noexcept;

  ucontext_t registers_{};
  void* memory_ = nullptr;
  job job_;

  // For the sanitizers.
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
  void* race_detector_state_ = nullptr;
};

}  // namespace sluice::detail
