// The jobs that are tasks and timers. Futures and coroutines are in odd_futures.cpp.

#include "scenarios/odd_jobs.hpp"

namespace sluice::test {

void odd_jobs::add(executor_group& executors, const loop_options& options) {
  for (executor& each : executors) venues_.push_back({.runs = &each, .options = &options});
}

void odd_jobs::do_one(const void* thread) {
  if (left_ == 0) return;
  --left_;
  try {
    switch (sim_.random(0, 9)) {
      case 0: return set_any_timer();
      case 1:
        return timers_.empty() ? set_any_timer() : cancel_timer(timers_[sim_.random(0, timers_.size() - 1)]);
      case 2: return start_future();
      case 3:
      case 4: return futures_.empty() ? start_future() : combine_futures();
      case 5: return futures_.empty() ? start_future() : cancel_future();
      case 6: return spawn_coroutine();
      default:
        for (std::size_t burst = 1 + sim_.random_size(3); burst != 0; --burst) give_task(thread);
    }
  } catch (const error& refusal) {
    sim_.check(refusal == errc::stopped && is_shutting_down_, "there is a cause for: " + refusal.message());
  }
}

/// Two executors that each waited for room on the other would wait for ever.
const venue& odd_jobs::pick_venue() {
  const venue& picked = venues_[sim_.random(0, venues_.size() - 1)];
  const auto here = std::ranges::find(venues_, executor::current(), &venue::runs);
  const bool both_wait = here != venues_.end() && here->when_full(rejection_policy::wait) &&
                         picked.when_full(rejection_policy::wait);
  return both_wait ? *here : picked;
}

void odd_jobs::dawdle() {
  if (sim_.chance(0.2)) sim_.sleep_for(sim_.random_duration(longest_delay_ / 10));
}

void odd_jobs::check_refusal(const venue& where, const error& refusal) {
  const bool may_be_full = where.when_full(rejection_policy::refuse) ||
                           (where.when_full(rejection_policy::wait) && where.runs->in_loop());
  sim_.check(refusal == errc::queue_full ? may_be_full : refusal == errc::stopped && is_shutting_down_,
             "there is a cause for: " + refusal.message());
}

void odd_jobs::give_task(const void* thread) {
  const venue& where = pick_venue();
  const void* const producer = executor::current() != nullptr ? executor::current() : thread;
  given_task& given = tasks_.emplace_back();
  const result<void> accepted = where.runs->try_execute([=, this, &where, &given, number = tasks_.size()] {
    ++given.runs;
    if (!given.was_accepted) {
      sim_.check(where.when_full(rejection_policy::run_in_caller), "a task does not run in its caller");
    } else {
      sim_.check(where.runs->in_loop(), "a task runs on its executor");
      sim_.check(std::exchange(last_task_run_[{producer, where.runs}], number) < number,
                 "tasks run in their producer's order");
    }
    dawdle();
    if (sim_.chance(0.3)) do_one(thread);
  });
  given.was_accepted = accepted.has_value();
  if (!accepted) check_refusal(where, accepted.error());
}

void odd_jobs::set_any_timer() {
  enum class kind : std::uint8_t { once, at_fixed_rate, with_fixed_delay };
  const kind how = one_of(sim_, {kind::once, kind::once, kind::at_fixed_rate, kind::with_fixed_delay});
  executor& where = *pick_venue().runs;
  const duration first = sim_.random_duration(longest_delay_);
  const duration period = sim_.random_duration(longest_delay_);
  // If it is refused, it stays as one that was cancelled.
  set_timer& set = timers_.emplace_back(set_timer{.due = where.now() + first,
                                                  .runs_left = how == kind::once ? 1 : sim_.random(1, 4),
                                                  .was_cancelled = true});
  const auto run = [=, this, &where, &set] {
    sim_.check(where.in_loop(), "a timer runs on its executor");
    sim_.check(where.now() >= set.due, "no timer is early");
    sim_.check(!set.was_cancelled, "no timer runs after its cancel");
    sim_.check(set.runs_left-- != 0, "a timer runs no more often than it should");
    dawdle();
    if (sim_.chance(0.3)) do_one(nullptr);
    if (how != kind::once && set.runs_left == 0) cancel_timer(set);
    set.due = (how == kind::at_fixed_rate ? set.due : where.now()) + period;
  };
  switch (how) {
    case kind::once: set.handle = where.schedule(first, run); break;
    case kind::at_fixed_rate: set.handle = where.schedule_at_fixed_rate(first, period, run); break;
    case kind::with_fixed_delay: set.handle = where.schedule_with_fixed_delay(first, period, run); break;
  }
  set.was_cancelled = false;
}

void odd_jobs::cancel_timer(set_timer& set) {
  if (set.handle.cancel()) {
    sim_.check(!std::exchange(set.was_cancelled, true), "only one cancel of a timer succeeds");
  } else {
    sim_.check(set.was_cancelled || set.runs_left == 0 || is_shutting_down_,
               "a pending timer can be cancelled");
  }
  sim_.check(!set.handle.is_pending(), "a cancelled timer is not pending");
}

bool odd_jobs::is_settled() const {
  using std::ranges::all_of;
  return all_of(tasks_,
                [](const given_task& each) { return each.runs != 0 || each.was_accepted == false; }) &&
         all_of(timers_, [](const set_timer& each) { return each.runs_left == 0 || each.was_cancelled; }) &&
         all_of(futures_, [](const promised& each) { return each.outcome.is_done(); }) &&
         all_of(frame_ends_, [](unsigned ends) { return ends != 0; });
}

void odd_jobs::judge() const {
  for (const given_task& each : tasks_) {
    sim_.check(each.runs == (*each.was_accepted ? 1 : 0),
               "an accepted task runs once, and a refused one never");
  }
  for (const set_timer& each : timers_)
    sim_.check(!each.handle.is_pending(), "timers end with their executor");
  for (const unsigned ends : frame_ends_) sim_.check(ends == 1, "a coroutine's frame is destroyed once");
}

}  // namespace sluice::test
