#pragma once

#include <sluice/loop/executor.hpp>

namespace sluice::test {

/// Keeps a loop inside one task, so that whatever is posted meanwhile stays in its queue.
class held_loop {
 public:
  /// Returns once the loop is held.
  explicit held_loop(executor& loop) {
    promise<> entered;
    const future<> held = entered.get_future();
    loop.execute([entered = std::move(entered), released = released_.get_future()]() mutable {
      entered.set_value();
      released.wait();
    });
    held.wait();
  }

  /// The destructor does this too.
  void release() { released_.set_value(); }

 private:
  promise<> released_;
};

/// Returns when the tasks that this thread has posted so far have run.
inline void catch_up(executor& loop) {
  loop.submit([] {}).get();
}

}  // namespace sluice::test
