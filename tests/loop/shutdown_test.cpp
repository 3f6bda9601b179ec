#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "loop/loop_core.hpp"
#include "support/both_pollers.hpp"
#include "support/eventually.hpp"
#include "support/held_loop.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::shutdown_test {
namespace {

using namespace std::chrono_literals;
using detail::shutdown_stage;

/// Stands for a channel with work in progress, which ends only when told to or when it is evicted.
class unfinished_work final : public detail::resident {
 public:
  void start_on(executor& loop, shutdown_stage drains_in) {
    loop.submit([&] { detail::loop_core::of(loop).residents().add(*this, drains_in); }).get();
  }
  void finish_on(executor& loop) {
    loop.execute([this] { unlink(); });
  }

  void drain() override { draining = true; }
  void evict() override {
    evicted = true;
    unlink();
  }

  std::atomic<bool> draining = false;
  std::atomic<bool> evicted = false;
};

std::ptrdiff_t open_descriptors() {
  return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
}

using shutdowns = both_pollers;
ON_BOTH_POLLERS(shutdowns);

TEST_P(shutdowns, do_not_wait_for_the_timeout_when_nothing_is_in_progress) {
  loop_group loops(on_poller({.threads = 3}));
  catch_up(loops[1]);
  EXPECT_FALSE(loops.shutting_down().is_done());
  EXPECT_TRUE(loops.shutdown(1h).wait_for(patience));
  EXPECT_TRUE(loops.shutting_down().is_done());
  EXPECT_TRUE(loops.shutdown().is_done());
}

TEST_P(shutdowns, run_the_queued_tasks_even_with_no_time_left) {
  int ran = 0;
  loop_group loops(on_poller());
  held_loop held(loops[0]);
  for (int i = 0; i < 10'000; ++i) loops.execute([&] { ++ran; });
  EXPECT_FALSE(loops.shutdown(0s).is_done());
  held.release();
  loops.terminated().get();
  EXPECT_EQ(ran, 10'000);
}

TEST_P(shutdowns, refuse_later_work_whether_or_not_the_loop_ever_ran) {
  loop_group loops(on_poller({.threads = 2, .when_full = rejection_policy::run_in_caller}));
  catch_up(loops[0]);
  loops.shutdown().get();
  const auto task = [] { ADD_FAILURE() << "a refused task ran"; };
  for (event_loop& loop : loops) {
    EXPECT_EQ(thrown_by([&] { loop.execute(task); }), errc::stopped);
    EXPECT_EQ(thrown_by([&] { loop.submit(task).get(); }), errc::stopped);
    EXPECT_EQ(thrown_by([&] { loop.schedule(0s, task); }), errc::stopped);
  }
}

TEST_P(shutdowns, run_or_refuse_every_task_that_races_with_them) {
  for (int round = 0; round < 40; ++round) {
    std::atomic<int> accepted = 0;
    std::atomic<int> ran = 0;
    loop_group loops(on_poller({.threads = 2, .max_queued_tasks = 300, .when_full = rejection_policy::wait}));
    const auto post_until_refused = [&] {
      while (loops.try_execute([&] { ++ran; })) ++accepted;
    };
    {
      const std::jthread first(post_until_refused);
      const std::jthread second(post_until_refused);
      while (accepted < round * 10) std::this_thread::yield();
      loops.shutdown().get();
    }
    ASSERT_EQ(ran, accepted) << round;
  }
}

TEST_P(shutdowns, cancel_pending_timers_whose_handles_may_outlive_the_group) {
  const auto captured = std::make_shared<int>();
  const timer pending = loop_group(on_poller()).schedule(1h, [captured] { ADD_FAILURE() << "it ran"; });
  EXPECT_FALSE(pending.is_pending());
  EXPECT_FALSE(pending.cancel());
  EXPECT_EQ(captured.use_count(), 1);
}

TEST_P(shutdowns, can_be_started_by_a_task) {
  loop_group loops(on_poller({.threads = 2}));
  loops.execute([&] { loops.shutdown(); });
  EXPECT_TRUE(loops.terminated().wait_for(patience));
}

TEST_P(shutdowns, drain_servers_on_all_loops_before_clients_and_take_work_meanwhile) {
  unfinished_work server;
  unfinished_work client;
  loop_group loops(on_poller({.threads = 3}));
  server.start_on(loops[0], shutdown_stage::draining_servers);
  client.start_on(loops[1], shutdown_stage::draining_clients);
  const future<> done = loops.shutdown(1h);
  EXPECT_TRUE(eventually([&] { return server.draining.load(); }));
  for (const std::size_t index : {0U, 1U, 2U, 1U}) catch_up(loops[index]);
  EXPECT_FALSE(client.draining);

  server.finish_on(loops[0]);
  EXPECT_TRUE(eventually([&] { return client.draining.load(); }));
  EXPECT_FALSE(done.is_done());
  client.finish_on(loops[1]);
  done.get();
  EXPECT_FALSE(server.evicted || client.evicted);
}

TEST_P(shutdowns, abort_what_is_left_at_the_earliest_deadline_that_was_given) {
  unfinished_work stuck;
  loop_group loops(on_poller());
  stuck.start_on(loops[0], shutdown_stage::draining_servers);
  const time_point start = loops[0].now();
  loops.shutdown(1h);
  loops.shutdown(20ms);
  ASSERT_TRUE(loops.shutdown(1h).wait_for(patience));
  EXPECT_GE(loops[0].now() - start, 20ms);
  EXPECT_TRUE(stuck.evicted);
}

TEST_P(shutdowns, leave_no_descriptor_open) {
  const std::ptrdiff_t before = open_descriptors();
  loop_group loops(on_poller({.threads = 2}));
  catch_up(loops[0]);
  loops.shutdown().get();
  EXPECT_EQ(open_descriptors(), before);
}

}  // namespace
}  // namespace sluice::test::shutdown_test
