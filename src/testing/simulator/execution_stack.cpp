#include "testing/simulator/execution_stack.hpp"

#include <cxxabi.h>
#include <sys/mman.h>

#include <utility>
#include <vector>

#include <sluice/buffer/detail/block.hpp>
#include <sluice/loop/detail/future_core.hpp>

#include "base/system_call.hpp"
#include "loop/thread_marks.hpp"

// Weak, so that a program built with a sanitizer can follow the switches even if this library was not.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, std::size_t* size);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_destroy_fiber(void* fiber);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace sluice::detail {
namespace {

constexpr std::size_t stack_size = std::size_t{8} << 20;
constexpr std::size_t guard_size = std::size_t{64} << 10;

/// As the Itanium C++ ABI lays out `__cxa_eh_globals`.
struct exceptions_in_flight {
  void* caught = nullptr;
  unsigned uncaught = 0;
};

/// Takes the thread's own state away for as long as it lives.
class thread_state_aside {
 public:
  thread_state_aside() noexcept { swap(); }
  thread_state_aside(const thread_state_aside&) = delete;
  thread_state_aside& operator=(const thread_state_aside&) = delete;
  ~thread_state_aside() { swap(); }

 private:
  void swap() noexcept {
    std::swap(loop_, this_thread_loop);
    std::swap(pool_, this_thread_pool);
    std::swap(marks_, this_thread_marks);
    std::swap(exceptions_, *reinterpret_cast<exceptions_in_flight*>(abi::__cxa_get_globals()));
  }

  loop_core* loop_ = nullptr;
  free_lists* pool_ = &no_pool;
  thread_marks marks_;
  exceptions_in_flight exceptions_;
};

constinit thread_local execution_stack* leaving = nullptr;
constinit thread_local execution_stack* arriving = nullptr;
thread_local std::vector<std::unique_ptr<execution_stack>> spare_stacks;

}  // namespace

execution_stack::execution_stack() noexcept
    : race_detector_state_(__tsan_get_current_fiber != nullptr ? __tsan_get_current_fiber() : nullptr) {}

execution_stack::execution_stack(std::size_t size)
    : memory_(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)),
      bottom_(memory_),
      size_(size) {
  if (memory_ == MAP_FAILED) throw error(static_cast<std::errc>(errno), "start a simulated thread");
  mprotect(memory_, guard_size, PROT_NONE);
  if (__tsan_create_fiber != nullptr) race_detector_state_ = __tsan_create_fiber(0);
  getcontext(&registers_);
  registers_.uc_stack = {.ss_sp = memory_, .ss_flags = 0, .ss_size = size};
  makecontext(&registers_, run_jobs, 0);
}

execution_stack::~execution_stack() {
  if (memory_ == nullptr) return;
  if (__tsan_destroy_fiber != nullptr) __tsan_destroy_fiber(race_detector_state_);
  munmap(memory_, size_);
}

std::unique_ptr<execution_stack> execution_stack::make(job work) {
  if (spare_stacks.empty()) recycle(std::unique_ptr<execution_stack>(new execution_stack(stack_size)));
  std::unique_ptr<execution_stack> made = std::move(spare_stacks.back());
  spare_stacks.pop_back();
  made->job_ = std::move(work);
  return made;
}

void execution_stack::recycle(std::unique_ptr<execution_stack> finished) {
  spare_stacks.push_back(std::move(finished));
}

void execution_stack::run_jobs() noexcept {
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(nullptr, &leaving->bottom_, &leaving->size_);
  execution_stack& self = *arriving;
  while (true) {
    execution_stack& next = std::exchange(self.job_, nullptr)();
    self.switch_to(next);
  }
}

void execution_stack::switch_to(execution_stack& next) noexcept {
  if (&next == this) return;
  const thread_state_aside aside;
  leaving = this;
  arriving = &next;
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(&saved, next.bottom_, next.size_);
  jump_to(next);
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(saved, &leaving->bottom_, &leaving->size_);
}

/// Not `swapcontext`, which makes AddressSanitizer warn and forget what it knows of the stack.
void execution_stack::jump_to(execution_stack& next) noexcept {
  volatile bool is_back = false;
  getcontext(&registers_);
  if (is_back) return;
  is_back = true;
  if (__tsan_switch_to_fiber != nullptr) __tsan_switch_to_fiber(next.race_detector_state_, 0);
  setcontext(&next.registers_);
}

}  // namespace sluice::detail
