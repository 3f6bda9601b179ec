#pragma once

#include <deque>
#include <map>
#include <optional>

#include "scenarios/scenario.hpp"

namespace sluice::test {

/// One executor, and what its group's options and state allow it to do.
struct venue {
  executor* runs;
  const loop_options* options;

  bool when_full(rejection_policy policy) const {
    return options->max_queued_tasks != 0 && options->when_full == policy;
  }
};

/// Gives random tasks, timers, futures and coroutines to executors, and checks what becomes of each.
/// Declare it before the groups.
class odd_jobs {
 public:
  odd_jobs(simulation& sim, future_tally& tally) : sim_(sim), tally_(tally) {}

  /// `options` are those of the group, and must last.
  void add(executor_group& executors, const loop_options& options);

  std::size_t left() const noexcept { return left_; }

  /// Does one thing on the calling thread. `thread` stands for it, if it is no executor.
  void do_one(const void* thread);

  void note_shutdown() noexcept { is_shutting_down_ = true; }

  /// Whether all has run or completed that is going to, with no shutdown to help.
  bool is_settled() const;

  /// Call it when the groups have ended.
  void judge() const;

 private:
  struct given_task {
    std::optional<bool> was_accepted = {};
    unsigned runs = 0;
  };

  struct set_timer {
    time_point due;
    std::uint64_t runs_left;
    timer handle = {};
    bool was_cancelled = false;
  };

  /// If it succeeds, then with this value.
  struct promised {
    future<int> outcome;
    int value;
  };

  class frame_mark;

  const venue& pick_venue();
  const promised& pick_future(std::size_t among_first) { return futures_[sim_.random(0, among_first - 1)]; }
  void dawdle();
  void check_refusal(const venue& where, const error& refusal);

  void give_task(const void* thread);
  void set_any_timer();
  void cancel_timer(set_timer& set);

  void keep(future<int> outcome, int value);
  void start_future();
  void combine_futures();
  void cancel_future();

  void spawn_coroutine();
  task<> take_steps(executor& home, std::size_t older_futures, unsigned depth);
  task<> take_step(executor& home, std::size_t older_futures, unsigned depth);

  simulation& sim_;
  future_tally& tally_;
  std::size_t left_ = sim_.random(1, 60);
  duration longest_delay_ = sim_.random_duration(200ms);
  bool is_shutting_down_ = false;

  std::vector<venue> venues_;
  std::deque<given_task> tasks_;
  std::map<std::pair<const void*, const executor*>, std::size_t> last_task_run_;  // By producer.
  std::deque<set_timer> timers_;
  std::deque<promised> futures_;
  std::deque<unsigned> frame_ends_;
};

}  // namespace sluice::test
