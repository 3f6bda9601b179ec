// The timers' public API on the manual clock, beside a list of what is due when. Random operations come from
// outside the loop's turns and from inside timers.

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <thread>
#include <utility>

#include "support/seeded_random.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test::timer_model_test {
namespace {

using namespace std::chrono_literals;

class modelled_timers {
 public:
  explicit modelled_timers(std::uint64_t seed) : random_(seed) {}

  void step() {
    meddle();
    clock_.advance(any_length(random_.up_to(9) == 0 ? 52 : 22));
    for (const modelled& each : timers_) {
      ASSERT_EQ(each.handle.is_pending(), each.is_pending);
      ASSERT_EQ(each.capture.expired(), !each.is_pending);
      ASSERT_TRUE(!each.is_pending || each.turn().first > now()) << "a timer is overdue";
    }
  }

 private:
  enum class repeat : std::uint8_t { never, at_fixed_rate, with_fixed_delay };

  /// Times are unsigned, so that the sum of the clock and any delay fits.
  struct modelled {
    /// Timers run at the first tick that is not early, and then in the order in which they were set.
    std::pair<std::uint64_t, std::size_t> turn() const {
      constexpr auto tick = static_cast<std::uint64_t>(detail::timer_wheel::tick.count());
      return {(due + tick - 1) / tick * tick, set_as};
    }

    repeat how;
    duration interval;
    std::uint64_t due;
    std::size_t set_as;
    std::size_t runs_left;  ///< Then it cancels itself, since its interval may be none.
    bool is_pending = true;
    timer handle = {};
    std::weak_ptr<int> capture = {};
  };

  static std::uint64_t length_of(duration delay) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(delay.count(), 0));
  }

  std::uint64_t now() const { return length_of(loop_.now().time_since_epoch()); }

  /// Every order of magnitude is as likely as the next.
  duration any_length(std::size_t most_bits) {
    return 1ns * static_cast<std::int64_t>(random_.up_to(std::size_t{1} << random_.up_to(most_bits)));
  }

  duration any_delay() {
    switch (random_.up_to(9)) {
      case 0: return std::chrono::hours::max();
      case 1: return random_.up_to(1) == 0 ? duration(std::chrono::hours::min()) : duration(-any_length(62));
      case 2: return any_length(62);
      default: return any_length(28);
    }
  }

  void meddle() {
    if (timers_.empty() || random_.up_to(2) != 0) return schedule();
    // The latest are the likeliest to be pending still.
    cancel(timers_[timers_.size() - 1 - random_.up_to(std::min<std::size_t>(timers_.size() - 1, 8))]);
  }

  void schedule() {
    const duration first = any_delay();
    modelled& added = timers_.emplace_back(modelled{.how = static_cast<repeat>(random_.up_to(2)),
                                                    .interval = any_delay(),
                                                    .due = now() + length_of(first),
                                                    .set_as = ++times_set_,
                                                    .runs_left = 1 + random_.up_to(5)});
    auto capture = std::make_shared<int>();
    added.capture = capture;
    task_function task = [this, &added, capture = std::move(capture)] { run(added); };
    if (added.how == repeat::never) {
      added.handle = loop_.schedule(first, std::move(task));
    } else if (added.how == repeat::at_fixed_rate) {
      added.handle = loop_.schedule_at_fixed_rate(first, added.interval, std::move(task));
    } else {
      added.handle = loop_.schedule_with_fixed_delay(first, added.interval, std::move(task));
    }
  }

  void cancel(modelled& target) {
    const auto call = [&] { EXPECT_EQ(target.handle.cancel(), std::exchange(target.is_pending, false)); };
    random_.up_to(9) == 0 ? std::thread(call).join() : call();
  }

  void run(modelled& running) {
    ASSERT_TRUE(running.is_pending);
    EXPECT_EQ(now(), running.turn().first);
    EXPECT_TRUE(std::ranges::none_of(
        timers_, [&](const modelled& other) { return other.is_pending && other.turn() < running.turn(); }));

    running.is_pending = running.how != repeat::never;
    EXPECT_EQ(running.handle.is_pending(), running.is_pending);
    if (random_.up_to(4) == 0) meddle();
    if (--running.runs_left == 0) cancel(running);
    running.due = (running.how == repeat::at_fixed_rate ? running.due : now()) + length_of(running.interval);
    running.set_as = ++times_set_;
  }

  seeded_random random_;
  std::deque<modelled> timers_;
  std::size_t times_set_ = 0;
  detail::embedded_loop clock_;
  executor& loop_ = clock_.core();
};

TEST(random_timers, run_when_and_in_the_order_that_a_list_says_unless_they_are_cancelled) {
  for (std::uint64_t seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    modelled_timers timers(seed);
    for (int step = 0; step < 200 && !HasFailure(); ++step) timers.step();
  }
}

}  // namespace
}  // namespace sluice::test::timer_model_test
