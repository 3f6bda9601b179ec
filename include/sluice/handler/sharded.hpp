#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <sluice/channel/channel.hpp>
#include <sluice/handler/detail/shard_queues.hpp>
#include <sluice/loop/combinators.hpp>
#include <sluice/loop/loop_group.hpp>
#include <sluice/loop/loop_local.hpp>

namespace sluice {

/// The bound on the tasks that wait for one loop of a `sharded`.
struct shard_options {
  /// While a loop has more than this to do, the channels that give it more stop reading.
  std::size_t high_water_mark = std::size_t{256} << 10;
};

/// State that a server's channels share, as one `Shard` on each loop, which needs no lock. It is a handle for
/// any thread, and its copies are the same shards. The loops must outlast its use.
///
/// Calls take effect in one order, which every shard sees. So state may be split between the shards, or be
/// the same in all. A shard runs one task at a time. On the caller's own loop that is at once if none is
/// waiting, with no allocation. A task that throws is logged, and one for a loop that has ended is dropped.
template <class Shard>
class sharded {
 public:
  /// Each loop calls `make` before its first task, and destroys its shard when it ends.
  sharded(loop_group& loops, std::function<Shard(const sharded&)> make, const shard_options& options = {})
      : core_(std::make_shared<core>(loops, std::move(make), options)) {}

  /// Each shard is `Shard()`.
  explicit sharded(loop_group& loops, const shard_options& options = {})
      : sharded(loops, [](const sharded& /*all*/) { return Shard(); }, options) {}

  /// A shard's index is that of its loop.
  std::size_t size() const noexcept { return core_->size(); }

  /// Has that shard run `task(Shard&)`, which holds about `bytes` of memory.
  ///
  /// `sender` stops reading while the shard is behind, which is the only bound. The peer's FIN and a shutdown
  /// wait for the task, so it can reply. Give an empty channel for a task that no input has caused.
  template <std::invocable<Shard&> Task>
  void tell(std::size_t index, const channel& sender, std::size_t bytes, const Task& task) const {
    send(index, 1, sender, bytes, task);
  }

  /// The same for every shard.
  template <std::invocable<Shard&> Task>
  void tell_all(const channel& sender, std::size_t bytes, const Task& task) const {
    send(0, size(), sender, bytes, task);
  }

  /// Has every shard run `task(Shard&)`, and gives what they return in the order of their indexes, or the
  /// first exception. It takes its place in the one order, so all answers reflect the same earlier calls.
  template <std::invocable<Shard&> Task>
  [[nodiscard]] auto ask_all(const Task& task) const {
    using answer = std::remove_cvref_t<std::invoke_result_t<const Task&, Shard&>>;
    const auto asked = std::make_shared<std::vector<promise<answer>>>();
    std::vector<future<answer>> answers;
    while (answers.size() < size()) answers.push_back(asked->emplace_back(nullptr).get_future());
    tell_all({}, 0, [asked, task](Shard& own) {
      (*asked)[executor::current()->index()].set_from([&]() -> answer { return task(own); });
    });
    return when_all(std::move(answers));
  }

 private:
  struct core : detail::shard_queues {
    core(loop_group& loops, std::function<Shard(const sharded&)> make, const shard_options& options)
        : shard_queues(loops, options.high_water_mark), shards([this, make = std::move(make)] {
            return make(sharded(std::static_pointer_cast<core>(shared_from_this())));
          }) {}

    loop_local<Shard> shards;
  };

  explicit sharded(std::shared_ptr<core> existing) noexcept : core_(std::move(existing)) {}

  template <class Task>
  void send(std::size_t first, std::size_t count, const channel& sender, std::size_t bytes,
            const Task& task) const {
    const loop_local<Shard>& shards = core_->shards;
    core_->send({.first = first,
                 .count = count,
                 .sender = sender,
                 .size = sizeof task + bytes,
                 .run_here = [&] { task(*shards); },
                 .copy = [&]() -> task_function { return [&shards, task] { task(*shards); }; }});
  }

  std::shared_ptr<core> core_;
};

}  // namespace sluice
