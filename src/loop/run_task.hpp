#pragma once

#include "base/guarded.hpp"
#include "loop/loop_core.hpp"

namespace sluice::detail {

inline void count_error() noexcept {
  if (loop_core* loop = loop_core::running()) loop->counters().errors.add();
}

/// As `run_guarded`, and what it logs counts among the errors of the calling loop.
template <class Task>
void run_task(std::string_view what, Task&& task) noexcept {
  if (!run_guarded(what, task)) count_error();
}

}  // namespace sluice::detail
