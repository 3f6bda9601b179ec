#include "testing/simulator/turn_taker.hpp"

#include <algorithm>
#include <ranges>

#include <sluice/base/require.hpp>

namespace sluice::detail {

using namespace std::chrono_literals;

namespace {

constexpr std::uint64_t usual_weight = 16;

}  // namespace

turn_taker::turn_taker(manual_clock& clock, dice& roll, const fault_plan& plan, run_record& record,
                       duration time_limit)
    : clock_(clock),
      roll_(roll),
      plan_(plan),
      record_(record),
      time_limit_(time_limit),
      end_of_time_(deadline_after(clock.now(), time_limit)),
      longest_turn_(1 + roll.any_magnitude(100)),
      threads_{std::make_shared<thread>("main", usual_weight, std::make_unique<execution_stack>())},
      running_(threads_.front().get()) {}

void turn_taker::require_own_thread() const noexcept {
  require(std::this_thread::get_id() == real_thread_,
          "a real thread has used a simulation or one of its groups; start it with simulation::start_thread");
}

task_function turn_taker::start_thread(std::string name, task_function body) {
  require_own_thread();
  const auto started = std::make_shared<thread>(std::move(name), 1 + roll_.any_magnitude(4 * usual_weight));
  started->stack = execution_stack::make([this, body = std::move(body)]() mutable -> execution_stack& {
    try {
      std::exchange(body, nullptr)();
    } catch (...) {
      record_.fail(running_name(), error::from_current_exception("thread " + running_name()).message());
    }
    return end_running_thread();
  });
  threads_.push_back(started);
  record_.trace(running_name(), [&] { return "starts " + started->name; });
  return [this, started] {
    if (started->stack) wait_until([&] { return !started->stack; }, duration::max(), patience::endless);
  };
}

execution_stack& turn_taker::end_running_thread() {
  record_.trace(running_name(), [] { return "ends"; });
  const auto place = std::ranges::find(threads_, running_, &std::shared_ptr<thread>::get);
  const std::shared_ptr<thread> ended = std::move(*place);
  threads_.erase(place);
  execution_stack::recycle(std::move(ended->stack));
  return choose_next();
}

bool turn_taker::wait_until(const condition& holds, duration limit, patience how) {
  require_own_thread();
  require(!is_choosing_, "the condition of a simulation's run_until must only look, and never wait");
  thread& self = *running_;
  self.awaited = holds ? &holds : nullptr;
  self.deadline = deadline_after(now(), limit);
  self.how = how;
  self.stack->switch_to(choose_next());
  if (holds && holds()) return true;
  if (has_given_up_ && how == patience::gives_up) {
    throw error(errc::would_deadlock, "wait on " + self.name, "the simulation cannot go on");
  }
  return false;
}

execution_stack& turn_taker::choose_next() noexcept {
  is_choosing_ = true;
  // Every turn takes some time, or a busy loop would stop the clock.
  clock_.move_to(now() + std::chrono::microseconds(roll_.between(1, longest_turn_)));
  if (roll_.chance(plan_.thread_stall)) {
    running_->stalled_until = now() + roll_.up_to(50ms);
    record_.trace(running_name(), [] { return "stalls"; });
  }
  while (true) {
    while (!events_.empty() && events_.begin()->first <= now()) events_.extract(events_.begin()).mapped()();
    if (now() > end_of_time_) give_up("the time limit has passed");
    if (thread* const next = pick_runnable()) {
      is_choosing_ = false;
      running_ = next;
      return *next->stack;
    }
    const time_point change = next_change();
    if (change == time_point::max()) {
      give_up("nothing is left to happen");
    } else {
      clock_.move_to(std::min(change, deadline_after(end_of_time_, 1ns)));
    }
  }
}

turn_taker::thread* turn_taker::pick_runnable() {
  // The newest give up first, because they use what the older ones own.
  for (const auto& each : threads_ | std::views::reverse) {
    if (has_given_up_ && each->how == patience::gives_up) return each.get();
  }
  thread* picked = nullptr;
  std::uint64_t total = 0;
  for (const auto& each : threads_) {
    if (each->stalled_until > now() || !can_go_on(*each)) continue;
    total += each->weight;
    if (picked == nullptr || roll_.between(1, total) <= each->weight) picked = each.get();
  }
  return picked;
}

bool turn_taker::can_go_on(const thread& any) const {
  try {
    return any.deadline <= now() || (any.awaited != nullptr && (*any.awaited)());
  } catch (...) {
    return true;  // The thread asks again, and so gets the exception itself.
  }
}

time_point turn_taker::next_change() const {
  time_point next = events_.empty() ? time_point::max() : events_.begin()->first;
  for (const auto& each : threads_) {
    next = std::min(next, each->stalled_until > now() ? each->stalled_until : each->deadline);
  }
  return next;
}

/// The waits that can throw do so, and the others get as long again to shut down.
void turn_taker::give_up(const std::string& why) {
  if (has_given_up_)
    rule_broken(("a simulation cannot even shut down, after this: " + *record_.failure()).c_str());
  std::string waiting;
  for (const auto& each : threads_) {
    if (each->how == patience::gives_up)
      waiting += (waiting.empty() ? ", and waiting are: " : ", ") + each->name;
  }
  record_.fail("simulation", why + waiting);
  has_given_up_ = true;
  end_of_time_ = deadline_after(now(), std::max<duration>(time_limit_, 1h));
}

}  // namespace sluice::detail
