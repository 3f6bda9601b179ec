// The jobs that are futures and coroutines.

#include "scenarios/odd_jobs.hpp"

namespace sluice::test {
namespace {

error planned_failure() { return {std::errc::io_error, "fail as planned"}; }

}  // namespace

/// A local variable that counts the ends of its frame.
class odd_jobs::frame_mark {
 public:
  frame_mark(odd_jobs& jobs, executor& home)
      : ends(jobs.frame_ends_.emplace_back()), sim_(jobs.sim_), home_(home) {}
  frame_mark(const frame_mark&) = delete;
  frame_mark& operator=(const frame_mark&) = delete;
  ~frame_mark() {
    sim_.check(home_.in_loop(), "a coroutine ends on its executor");
    ++ends;
  }

  unsigned& ends;

 private:
  simulation& sim_;
  executor& home_;
};

void odd_jobs::keep(future<int> outcome, int value) {
  outcome.on_complete([this, value, added_on = executor::current()](const result<int>& got) {
    sim_.check(added_on == nullptr || added_on->in_loop() || is_shutting_down_,
               "a listener runs on its loop");
    if (got) return (void)sim_.check(*got == value, "a future gives its own value");
    const error& cause = got.error();
    const bool is_routine = cause == std::errc::io_error || cause == std::errc::operation_canceled ||
                            cause == std::errc::timed_out || cause == errc::queue_full;
    const bool is_from_shutdown = cause == errc::stopped || cause == errc::broken_promise;
    sim_.check(is_routine || (is_from_shutdown && is_shutting_down_),
               "there is a cause for: " + cause.message());
  });
  futures_.push_back({.outcome = tally_.watch("a future", std::move(outcome)), .value = value});
}

void odd_jobs::start_future() {
  const int value = static_cast<int>(sim_.random(0, 999));
  const auto compute = [this, value] {
    dawdle();
    if (sim_.chance(0.15)) throw planned_failure();
    return value;
  };
  executor& where = *pick_venue().runs;
  if (sim_.chance(0.5)) return keep(where.submit(compute), value);
  promise<int> later(&where);
  keep(later.get_future(), value);
  where.schedule(sim_.random_duration(longest_delay_),
                 [later = std::move(later), compute]() mutable { later.set_from(compute); });
}

void odd_jobs::combine_futures() {
  const promised& one = pick_future(futures_.size());
  const promised& other = pick_future(futures_.size());
  const std::vector<future<int>> both{one.outcome, other.outcome};
  const int value = one.value;
  switch (sim_.random(0, 5)) {
    case 0: return keep(one.outcome.then([](int got) { return got + 1; }), value + 1);
    case 1: return keep(one.outcome.then([&other](int /*got*/) { return other.outcome; }), other.value);
    case 2: return keep(one.outcome.or_else([value](const error& /*cause*/) { return value; }), value);
    case 3: {
      const duration limit = sim_.random_duration(longest_delay_);
      return keep(with_timeout(one.outcome, limit, *pick_venue().runs), value);
    }
    case 4:
      return keep(when_all(both).then([](const std::vector<int>& got) { return got[0] - (got[1] / 2); }),
                  value - (other.value / 2));
    default:
      return keep(when_any(both).then([both](std::size_t first) {
        return both[first].is_done() && both[first].wait() ? 1 : 0;
      }),
                  1);
  }
}

void odd_jobs::cancel_future() {
  const future<int>& chosen = pick_future(futures_.size()).outcome;
  const bool was_done = chosen.is_done();
  sim_.check(chosen.cancel() != was_done, "a cancel says whether it came in time");
  sim_.check(was_done || chosen.wait().error() == std::errc::operation_canceled, "a cancel is the outcome");
}

void odd_jobs::spawn_coroutine() {
  executor& home = *pick_venue().runs;
  keep(spawn(home,
             [this, &home, older_futures = futures_.size()]() -> task<int> {
               co_await take_steps(home, older_futures, 0);
               co_return 7;
             }),
       7);
}

/// It awaits only futures that are older than itself, since a later one might wait for it.
task<> odd_jobs::take_steps(executor& home, std::size_t older_futures, unsigned depth) {
  for (std::uint64_t steps = sim_.random(1, 3); steps != 0; --steps) {
    try {
      co_await take_step(home, older_futures, depth);
    } catch (const error& thrown) {
      sim_.note("a coroutine catches: " + thrown.message());
    }
    sim_.check(home.in_loop(), "a coroutine stays on its executor");
  }
}

task<> odd_jobs::take_step(executor& home, std::size_t older_futures, unsigned depth) {
  const frame_mark mark(*this, home);
  const duration length = sim_.random_duration(longest_delay_);
  const time_point due = home.now() + length;
  const std::uint64_t kind = sim_.random(0, depth < 2 ? 4 : 2);
  if (kind == 0 && older_futures != 0) {
    const promised& awaited = pick_future(older_futures);
    const int got = co_await awaited.outcome;
    sim_.check(got == awaited.value, "an await gives the future's value");
  } else if (kind == 1) {
    const auto use_frame = [this, length, &ends = mark.ends] {
      sim_.sleep_for(length / 10);
      sim_.check(ends == 0, "a frame lasts while run_on uses it");
    };
    co_await run_on(*pick_venue().runs, use_frame);
  } else if (kind <= 2) {
    co_await sleep_for(length);
    sim_.check(home.now() >= due, "no sleep ends early");
  } else {
    try {
      co_await within(length, take_steps(home, older_futures, depth + 1));
    } catch (const error& thrown) {
      sim_.check(thrown == std::errc::timed_out && home.now() >= due,
                 "within throws only when its time is up");
    }
  }
}

}  // namespace sluice::test
