// What a group does after many seconds, on a clock that jumps over each wait.

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include <sluice/loop/executor_group.hpp>

#include "loop/group_core.hpp"
#include "loop/loop_core.hpp"
#include "support/held_loop.hpp"
#include "support/mailbox.hpp"

namespace sluice::test::long_waits_test {
namespace {

using namespace std::chrono_literals;

struct jumping_clock final : detail::clock_source {
  time_point now() const noexcept override { return reading; }
  std::atomic<time_point> reading = time_point();
};

/// It starts with idle memory, as io_uring has after a burst.
class jumping_waiter final : public detail::waiter {
 public:
  jumping_waiter(jumping_clock& clock, mailbox<time_point>& releases)
      : clock_(&clock), releases_(&releases) {}

  void wait(duration timeout) override {
    if (timeout == duration::max()) return std::this_thread::yield();
    clock_->reading = clock_->now() + timeout;
  }
  bool has_idle_memory() const noexcept override { return has_idle_memory_; }
  void release_idle_memory() override {
    has_idle_memory_ = false;
    releases_->put(clock_->now());
  }
  bool dispatch() override { return false; }
  void wake() noexcept override {}

 private:
  jumping_clock* clock_;
  mailbox<time_point>* releases_;
  bool has_idle_memory_ = true;
};

/// One loop, with default options.
class jumping_group final : public executor_group {
 public:
  explicit jumping_group(mailbox<time_point>& releases)
      : executor_group(std::make_shared<detail::group_core>(
            detail::group_core::resolved({.threads = 1}, "jumping"), [&](detail::loop_parts& parts) {
              const auto clock = std::make_shared<jumping_clock>();
              parts.waiter = std::make_unique<jumping_waiter>(*clock, releases);
              parts.clock = clock;
            })) {}
};

/// Stands for a channel that never finishes by itself.
struct endless_work final : detail::resident {
  void drain() override {}
  void evict() override {
    unlink();
    evictions.put(executor::current()->now());
  }
  mailbox<time_point> evictions;
};

class long_waits : public ::testing::Test {
 protected:
  mailbox<time_point> releases;
  endless_work stuck;
  jumping_group loops{releases};
};

TEST_F(long_waits, a_shutdown_aborts_what_is_left_after_15_seconds) {
  const future<time_point> begun = loops.submit([&] {
    detail::loop_core::running()->residents().add(stuck, detail::shutdown_stage::draining_servers);
    loops.shutdown();
    return loops[0].now();
  });
  EXPECT_EQ(stuck.evictions.take() - begun.get(), 15s);
}

TEST_F(long_waits, a_poller_is_asked_for_its_idle_memory_within_10_seconds) {
  catch_up(loops[0]);
  EXPECT_LE(releases.take().time_since_epoch(), 10s);
}

}  // namespace
}  // namespace sluice::test::long_waits_test
