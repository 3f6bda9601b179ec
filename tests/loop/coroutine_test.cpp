// Tasks, and what they await on their own loop, on a manual clock.

#include <gmock/gmock.h>

#include <memory>
#include <stdexcept>

#include "support/coroutines.hpp"
#include "support/log_capture.hpp"
#include "support/probes.hpp"

namespace sluice::test::coroutine_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class coroutines : public ::testing::Test {
 protected:
  template <class Work>
  auto start(Work work) {
    auto outcome = spawn(host.channel().loop(), std::move(work));
    host.run();
    return outcome;
  }

  task<> guarded(task<> inner) {
    const frame_guard guard(alive);
    co_await inner;
  }

  std::atomic<int> alive = 0;
  testing::embedded_channel host{no_handlers};
};

task<> count(int& runs) {
  ++runs;
  co_return;
}

task<> throw_after(duration delay) {
  co_await sleep_for(delay);
  throw std::out_of_range("boom");
}

task<int> value_in(future<int> pending) { co_return co_await pending; }

TEST_F(coroutines, start_now_runs_until_the_first_wait_and_logs_what_is_thrown) {
  const log_capture logged;
  int runs = 0;
  host.channel().loop().execute([&] {
    start_now(count(runs));
    EXPECT_EQ(runs, 1);
    start_now(guarded(throw_after(1s)));
    EXPECT_EQ(alive, 1);
  });
  host.run();
  host.advance(1s);
  EXPECT_EQ(alive, 0);
  EXPECT_THAT(logged.lines(), ElementsAre(HasSubstr("boom")));
}

TEST_F(coroutines, a_started_task_is_cancelled_after_the_caller_has_returned) {
  host.channel().loop().execute([&] {
    start_now(guarded(throw_after(1s))).cancel();
    EXPECT_EQ(alive, 1);
  });
  host.run();
  EXPECT_EQ(alive, 0);
}

task<> use_as_stream(channel connection) {
  const message_stream<bytes> stream;
  connection.pipeline().add(stream.handler());
  co_return;
}

struct starts_when_dropped {
  ~starts_when_dropped() { start_now(use_as_stream(connection)); }
  channel connection;
};

task<> start_another_when_cancelled(channel connection) {
  const starts_when_dropped starter{std::move(connection)};
  co_await sleep_for(1s);
}

TEST_F(coroutines, a_task_that_starts_during_a_cancel_ends_its_stream_cleanly) {
  start(start_another_when_cancelled(host.channel())).cancel();
  host.run();
  EXPECT_EQ(host.sent_end(), testing::output_end::fin);
}

TEST_F(coroutines, an_await_moves_a_value_out_only_if_nobody_else_has_its_future) {
  using holder = std::shared_ptr<int>;
  const auto count_owners = [](future<holder> pending) -> task<long> {
    auto awaiter = operator co_await(std::move(pending));
    const holder got = co_await awaiter;
    co_return got.use_count();
  };
  promise<holder> alone;
  promise<holder> shared;
  const future<holder> kept = shared.get_future();
  const future<long> of_alone = start(count_owners(alone.get_future()));
  const future<long> of_shared = start(count_owners(kept));
  promise(std::move(alone)).set_value(std::make_shared<int>());
  promise(std::move(shared)).set_value(std::make_shared<int>());
  host.run();
  EXPECT_EQ(of_alone.get(), 1);
  EXPECT_EQ(of_shared.get(), 2);
  EXPECT_NE(kept.get(), nullptr);
}

TEST_F(coroutines, a_task_runs_only_when_it_is_awaited_or_spawned) {
  int runs = 0;
  (void)count(runs);
  task<> kept = count(runs);
  host.run();
  EXPECT_EQ(runs, 0);
  start(std::move(kept)).get();
  EXPECT_EQ(runs, 1);
}

TEST_F(coroutines, a_sleep_ends_at_its_time) {
  const future<> slept = start(sleep_for(1s));
  host.advance(999ms);
  EXPECT_FALSE(slept.is_done());
  host.advance(1ms);
  EXPECT_TRUE(slept.is_done());
}

TEST_F(coroutines, awaiting_a_future_gives_its_value_or_throws_its_error) {
  promise<int> good;
  promise<int> bad;
  const future<int> value = start(value_in(good.get_future()));
  const auto code = start(code_from(bad.get_future()));
  good.set_value(7);
  bad.set_error(error(errc::malformed, ""));
  host.run();
  EXPECT_EQ(value.get(), 7);
  EXPECT_EQ(code.get(), errc::malformed);
}

TEST_F(coroutines, move_only_values_pass_through_futures_tasks_and_limits) {
  promise<std::unique_ptr<int>> source;
  const auto outcome = start([&, more = std::make_unique<int>(1)]() -> task<std::unique_ptr<int>> {
    std::unique_ptr<int> value = co_await within(1s, source.get_future());
    *value += *more;
    co_return value;
  });
  source.set_value(std::make_unique<int>(2));
  host.run();
  EXPECT_EQ(*outcome.get(), 3);
}

[[gnu::noinline]] std::uintptr_t stack_position() {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
}

TEST_F(coroutines, a_million_ready_awaits_do_not_grow_the_stack) {
  int runs = 0;
  const future<> ready = completed_future<void>({});
  const auto growth = start([&]() -> task<std::uintptr_t> {
    const std::uintptr_t first = stack_position();
    while (runs < 1'000'000) {
      co_await count(runs);
      co_await ready;
    }
    co_return first - stack_position();
  });
  EXPECT_EQ(growth.get(), 0U);
}

TEST_F(coroutines, an_exception_keeps_its_type_on_the_way_to_the_awaiting_task) {
  const auto caught = start([]() -> task<std::string> {
    try {
      co_await within(1h, throw_after(1s));
    } catch (const std::out_of_range& thrown) {
      co_return thrown.what();
    }
    co_return "nothing";
  });
  host.advance(1s);
  EXPECT_EQ(caught.get(), "boom");
}

TEST_F(coroutines, an_exception_is_logged_only_if_nobody_looks_at_the_future) {
  const log_capture log;
  {
    const future<> watched = start(throw_after(1s));
    host.advance(1s);
    EXPECT_THAT(watched.wait().error().message(), HasSubstr("boom"));
  }
  EXPECT_TRUE(log.lines().empty());
  start(throw_after(1s));
  host.advance(1s);
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("boom")));
}

TEST_F(coroutines, an_exception_that_races_with_a_cancel_is_logged) {
  const log_capture log;
  std::optional<future<>> own;
  own = start([&]() -> task<> {
    co_await sleep_for(1s);
    own->cancel();
    throw std::runtime_error("boom");
  });
  host.advance(1s);
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("boom")));
}

TEST_F(coroutines, an_exception_is_logged_if_the_task_that_awaited_it_is_cancelled_first) {
  const log_capture log;
  promise<> go;
  std::optional<future<>> parent;
  parent = start([&]() -> task<> {
    const future<> child = spawn(*executor::current(), [&]() -> task<> {
      co_await go.get_future();
      parent->cancel();
      throw std::runtime_error("boom");
    });
    co_await child;
  });
  go.set_value();
  host.run();
  EXPECT_THAT(log.lines(), ElementsAre(HasSubstr("boom")));
}

TEST_F(coroutines, a_limit_unwinds_the_work_and_throws_at_its_time) {
  const auto code = start(code_from(within(1s, guarded(guarded(throw_after(2s))))));
  host.advance(999ms);
  EXPECT_EQ(alive, 2);
  host.advance(1ms);
  EXPECT_EQ(alive, 0);
  host.advance(1h);
  EXPECT_EQ(code.get(), std::errc::timed_out);
}

TEST_F(coroutines, a_limit_that_was_met_does_not_disturb_later_awaits) {
  const future<> done = start([]() -> task<> {
    co_await within(2s, sleep_for(1s));
    co_await sleep_for(5s);
  });
  host.advance(5s);
  EXPECT_FALSE(done.is_done());
  host.advance(1s);
  EXPECT_TRUE(done.wait());
}

TEST_F(coroutines, an_inner_limit_can_be_caught_and_an_outer_one_cannot) {
  int caught = 0;
  const auto retry = [&]() -> task<> {
    while (true) {
      const std::error_code code = co_await code_from(within(2s, guarded(wait_for_ever())));
      caught += code == std::errc::timed_out ? 1 : 100;
    }
  };
  const auto code = start(code_from(within(5s, retry())));
  host.advance(1h);
  EXPECT_EQ(code.get(), std::errc::timed_out);
  EXPECT_EQ(caught, 2);
  EXPECT_EQ(alive, 0);
}

TEST_F(coroutines, nested_limits_may_fall_due_together) {
  const auto code = start(code_from(within(1s, within(1s, guarded(wait_for_ever())))));
  host.advance(1s);
  EXPECT_EQ(code.get(), std::errc::timed_out);
  EXPECT_EQ(alive, 0);
}

TEST_F(coroutines, giving_up_cancels_an_operation_and_leaves_a_shared_future_alone) {
  promise<> shared;
  const future<> operation = start(guarded(wait_for_ever()));
  const auto first = start(code_from(within(1s, shared.get_future())));
  const auto second = start(code_from(within(1s, operation)));
  host.advance(1s);
  EXPECT_EQ(first.get(), std::errc::timed_out);
  EXPECT_EQ(second.get(), std::errc::timed_out);
  EXPECT_EQ(code_of(operation), std::errc::operation_canceled);
  EXPECT_EQ(alive, 0);
  EXPECT_TRUE(shared.set_value());
}

TEST_F(coroutines, a_cancel_unwinds_every_frame_and_resumes_none) {
  promise<> source;
  bool resumed = false;
  const auto wait = [&]() -> task<> {
    co_await code_from(source.get_future());
    resumed = true;
  };
  const future<> running = start(guarded(within(1s, guarded(wait()))));
  EXPECT_EQ(alive, 2);
  running.cancel();
  source.set_value();
  host.advance(1h);
  EXPECT_EQ(alive, 0);
  EXPECT_FALSE(resumed);
}

TEST_F(coroutines, one_that_is_cancelled_before_its_start_never_runs) {
  int runs = 0;
  spawn(host.channel().loop(), count(runs)).cancel();
  host.run();
  EXPECT_EQ(runs, 0);
}

}  // namespace
}  // namespace sluice::test::coroutine_test
