#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <sluice/loop/loop_group.hpp>

#include "loop/loop_core.hpp"

namespace sluice::detail {

/// A group's loops, and the shutdown that takes them through its stages together.
class group_core final : private loop_host {
 public:
  static const std::shared_ptr<group_core>& of(const executor_group& any) noexcept { return any.core_; }

  /// Checks the options, and fills in the defaults that depend on the process.
  static loop_options resolved(loop_options options, const std::string& default_name);

  /// Takes resolved options. `equip` gives each loop its waiter, unless a simulation does. Call `join` before
  /// destroying it.
  group_core(loop_options options, const std::function<void(loop_parts&)>& equip);
  group_core(const group_core&) = delete;
  group_core& operator=(const group_core&) = delete;
  virtual ~group_core() = default;

  const loop_options& options() const noexcept { return *options_; }
  std::size_t size() const noexcept { return loops_.size(); }
  loop_core& at(std::size_t index) const;
  loop_core& next();

  void shutdown(duration timeout);
  future<void> shutting_down() const noexcept { return shutting_down_.get_future(); }
  future<void> terminated() const noexcept { return terminated_->get_future(); }

  /// While one exists, a shutdown takes accepted channels for undrained, until its deadline. It is for those
  /// that may yet come to a loop which has drained its own.
  class intake {
   public:
    explicit intake(std::shared_ptr<group_core> workers);
    intake(const intake&) = delete;
    intake& operator=(const intake&) = delete;
    ~intake();

   private:
    std::shared_ptr<group_core> workers_;
  };

  /// The loop that the calling thread must run itself, or null.
  loop_core* driven_loop() const noexcept;
  bool drive(duration longest_wait);

  /// Shuts down, if that has not begun, and waits for the threads.
  void join();

 private:
  void on_stage_done(std::size_t index, shutdown_stage stage) override;
  void announce_stage();
  void advance(std::unique_lock<std::mutex> lock);
  void advance_at(time_point when);

  std::shared_ptr<const loop_options> options_;
  std::vector<counted<loop_core>> loops_;
  std::atomic<std::size_t> turn_ = 0;
  promise<void> shutting_down_{nullptr};
  std::shared_ptr<promise<void>> terminated_ = std::make_shared<promise<void>>(nullptr);

  bool is_driving_ = false;

  std::mutex mutex_;
  shutdown_stage stage_ = shutdown_stage::running;
  time_point deadline_ = time_point::max();
  std::vector<shutdown_stage> stages_done_;
  std::size_t intakes_ = 0;
};

}  // namespace sluice::detail
