// No sockets: a group hands out its loops in turn, and runs a task and a fixed-rate timer.

#include <chrono>
#include <iostream>

#include <sluice/sluice.hpp>

using namespace std::chrono_literals;

int main() try {
  sluice::loop_group loops({.threads = 2, .name = "demo"});
  for (int i = 0; i < 4; ++i) std::cout << "next loop: " << loops.next().name() << '\n';

  const auto task = loops.submit([] { return sluice::executor::current()->name(); });
  std::cout << "a task ran on " << task.get() << '\n';

  sluice::promise<void> enough;
  const auto finished = enough.get_future();
  const auto ticker =
      loops.schedule_at_fixed_rate(0ms, 200ms, [ticks = 0, enough = std::move(enough)]() mutable {
        if (enough.is_done()) return;
        std::cout << "tick " << ++ticks << " on " << sluice::executor::current()->name() << '\n'
                  << std::flush;
        if (ticks == 5) enough.set_value();
      });
  finished.get();
  ticker.cancel();
} catch (const std::exception& failure) {
  std::cerr << "timers: " << failure.what() << '\n';
  return 1;
}
