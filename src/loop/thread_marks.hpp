#pragma once

namespace sluice::detail {

class nested_listeners;
class resident;

/// What a thread is in the middle of. These are together so that a simulation, whose threads share one real
/// one, can give each its own.
struct thread_marks {
  nested_listeners* listeners = nullptr;
  resident* offloaded_handler = nullptr;  ///< The link of the one that is being called.
  bool unwinds_coroutine = false;
};

constinit inline thread_local thread_marks this_thread_marks;

}  // namespace sluice::detail
