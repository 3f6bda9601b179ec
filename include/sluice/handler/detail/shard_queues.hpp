#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include <sluice/channel/channel.hpp>
#include <sluice/loop/loop_group.hpp>

namespace sluice::detail {

/// The queues of a `sharded`, which need not know its type.
class shard_queues : public std::enable_shared_from_this<shard_queues> {
 public:
  shard_queues(loop_group& loops, std::size_t high_water_mark);
  ~shard_queues();

  std::size_t size() const noexcept;

  /// One call of `tell` or `tell_all`.
  struct order {
    std::size_t first;
    std::size_t count;
    const channel& sender;
    std::size_t size;
    std::function<void()> run_here;
    std::function<task_function()> copy;
  };
  void send(const order& given);

 private:
  struct state;

  void wake(std::size_t index);
  void pause_until_served(std::size_t index, const channel& sender);

  std::unique_ptr<state> state_;
};

}  // namespace sluice::detail
