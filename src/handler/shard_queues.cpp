#include <sluice/handler/detail/shard_queues.hpp>

#include <mutex>
#include <vector>

#include "loop/run_task.hpp"

namespace sluice::detail {

/// What a loop takes from its queue at one time. The tokens end after the tasks.
struct shard_batch {
  void add(task_function task, const channel& sender, std::size_t size) {
    if (sender && (work.empty() || work.back().channel() != sender)) work.push_back(sender.begin_work());
    tasks.push_back(std::move(task));
    charge += size;
  }

  std::vector<work_token> work;
  std::vector<task_function> tasks;
  std::size_t charge = 0;
};

struct shard_queue {
  template <class Task>
  void run(Task& task) noexcept {
    is_running = true;
    run_task("a shard's task", task);
    is_running = false;
  }

  event_loop* loop = nullptr;
  shard_batch waiting = {};  // Under the lock.
  bool is_running = false;   // The loop's own.
};

/// An order enters all its queues under one lock, which gives every shard the same sequence.
struct shard_queues::state {
  std::size_t high_water_mark = 0;
  std::mutex mutex;
  std::vector<shard_queue> queues;
};

shard_queues::shard_queues(loop_group& loops, std::size_t high_water_mark)
    : state_(std::make_unique<state>()) {
  state_->high_water_mark = high_water_mark;
  for (event_loop& each : loops) state_->queues.push_back({.loop = &each});
}

shard_queues::~shard_queues() = default;

std::size_t shard_queues::size() const noexcept { return state_->queues.size(); }

void shard_queues::send(const order& given) {
  if (given.first >= size())
    throw error(std::errc::invalid_argument, "tell a shard", "there is no such index");
  shard_queue* own = nullptr;
  std::vector<std::size_t> behind;
  std::vector<std::size_t> asleep;
  {
    const std::scoped_lock lock(state_->mutex);
    for (std::size_t index = given.first; index < given.first + given.count; ++index) {
      shard_queue& queue = state_->queues[index];
      const bool was_empty = queue.waiting.tasks.empty();
      if (was_empty && queue.loop->in_loop() && !queue.is_running) {
        own = &queue;
        continue;
      }
      queue.waiting.add(given.copy(), given.sender, given.size);
      if (was_empty) asleep.push_back(index);
      if (given.sender && queue.waiting.charge > state_->high_water_mark) behind.push_back(index);
    }
  }
  for (const std::size_t index : asleep) wake(index);
  for (const std::size_t index : behind) pause_until_served(index, given.sender);
  if (own != nullptr) own->run(given.run_here);
}

void shard_queues::pause_until_served(std::size_t index, const channel& sender) {
  task_function holds = [pause = sender.pause_reading()] {};
  const std::scoped_lock lock(state_->mutex);
  shard_batch& waiting = state_->queues[index].waiting;
  if (!waiting.tasks.empty()) waiting.tasks.push_back(std::move(holds));
}

void shard_queues::wake(std::size_t index) {
  shard_queue& queue = state_->queues[index];
  const auto take = [self = shared_from_this(), &queue] {
    const std::scoped_lock lock(self->state_->mutex);
    return std::exchange(queue.waiting, {});
  };
  const auto serve = [take, &queue] {
    shard_batch batch = take();
    for (task_function& each : batch.tasks) queue.run(each);
  };
  if (!queue.loop->post(serve)) take();
}

}  // namespace sluice::detail
