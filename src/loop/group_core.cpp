#include "loop/group_core.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include <sluice/base/require.hpp>

#include "base/process_limits.hpp"
#include "base/text.hpp"
#include "base/thread_name.hpp"

namespace sluice::detail {
namespace {

constexpr std::size_t most_threads = 4096;

void check(bool valid, std::string_view rule) {
  if (!valid) throw error(std::errc::invalid_argument, "make a group", rule);
}

std::size_t default_threads() {
  const char* const setting =
      std::getenv("SLUICE_THREADS");  // NOLINT(concurrency-mt-unsafe): we never set it.
  if (setting == nullptr || trimmed(setting).empty()) return usable_cores();
  const std::size_t threads = parse_number<std::size_t>(setting).value_or(0);
  check(threads >= 1 && threads <= most_threads,
        "SLUICE_THREADS must be a number from 1 to 4096, not '" + std::string(setting) + "'");
  return threads;
}

/// A long name is cut, so that the index survives in the thread's name.
std::string loop_name(const std::string& group, std::size_t index) {
  const std::string suffix = "-" + std::to_string(index);
  return std::string(cut_at_character(group, longest_thread_name - suffix.size())) + suffix;
}

}  // namespace

loop_options group_core::resolved(loop_options options, const std::string& default_name) {
  check(options.threads <= most_threads, "threads must be at most 4096");
  check(options.io_ratio >= 1 && options.io_ratio <= 100, "io_ratio must be from 1 to 100");
  check(options.trim_interval.count() > 0, "trim_interval must be positive");
  check(std::has_single_bit(options.io_uring.receive_buffers) && options.io_uring.receive_buffers <= 32768,
        "io_uring.receive_buffers must be a power of two, at most 32768");
  check(options.io_uring.receive_buffer_size != 0, "io_uring.receive_buffer_size must not be 0");
  check(options.io_uring.submission_entries != 0 &&
            options.io_uring.completion_entries >= options.io_uring.submission_entries,
        "io_uring needs at least one submission entry, and as many completion entries");

  if (simulator* simulated = simulator::current()) simulated->resolve(options, default_name);
  static constinit std::atomic<unsigned> unnamed_groups = 0;
  if (options.name.empty()) options.name = default_name + std::to_string(++unnamed_groups);
  if (options.threads == 0) options.threads = default_threads();
  if (options.write_budget == 0) options.write_budget = memory_limit() / 4 / options.threads;
  return options;
}

group_core::group_core(loop_options options, const std::function<void(loop_parts&)>& equip)
    : options_(std::make_shared<const loop_options>(std::move(options))),
      stages_done_(options_->threads, shutdown_stage::running) {
  future_access::state_of(shutting_down_).can_be_cancelled = false;
  future_access::state_of(*terminated_).can_be_cancelled = false;
  future_access::state_of(*terminated_).ends_with_group = static_cast<loop_host*>(this);
  // Descriptors are made now and threads later, so that a loop can still start when descriptors have run out.
  for (std::size_t index = 0; index < options_->threads; ++index) {
    loop_parts parts{
        .name = loop_name(options_->name, index), .index = index, .options = options_, .host = this};
    equip(parts);
    if (simulator* simulated = simulator::current()) simulated->equip(parts);
    loops_.push_back(loop_core::make(std::move(parts)));
  }
}

loop_core& group_core::at(std::size_t index) const {
  if (index >= size()) {
    throw error(std::errc::invalid_argument, "choose loop " + std::to_string(index) + " of " + options_->name,
                "the group has " + std::to_string(size()));
  }
  return *loops_[index];
}

loop_core& group_core::next() {
  if (options_->chooser) return at(options_->chooser(size()));
  return size() == 1 ? *loops_.front() : *loops_[turn_.fetch_add(1, std::memory_order_relaxed) % size()];
}

void group_core::shutdown(duration timeout) {
  shutting_down_.set_value();
  std::unique_lock lock(mutex_);
  deadline_ = std::min(deadline_, deadline_after(loops_.front()->now(), timeout));
  stage_ = std::max(stage_, shutdown_stage::draining_servers);
  announce_stage();
  advance(std::move(lock));
}

group_core::intake::intake(std::shared_ptr<group_core> workers) : workers_(std::move(workers)) {
  const std::scoped_lock lock(workers_->mutex_);
  ++workers_->intakes_;
}

group_core::intake::~intake() {
  std::unique_lock lock(workers_->mutex_);
  if (--workers_->intakes_ == 0 && workers_->stage_ == shutdown_stage::draining_servers)
    workers_->advance(std::move(lock));
}

loop_core* group_core::driven_loop() const noexcept {
  return loops_.front()->parts().has_thread ? nullptr : loops_.front().get();
}

bool group_core::drive(duration longest_wait) {
  loop_core& loop = *driven_loop();
  if (loop.has_ended()) return false;
  require(loop.is_current() && !is_driving_,
          "only its own thread can run a manual loop, and not from inside a turn");
  is_driving_ = true;
  const bool worked = loop.run_turn(longest_wait);
  is_driving_ = false;
  if (loop.has_ended()) {
    loop.leave();
    on_stage_done(0, shutdown_stage::stopping);
  }
  return worked;
}

void group_core::join() {
  if (!shutting_down_.is_done()) shutdown(options_->shutdown_timeout);
  while (driven_loop() != nullptr && !driven_loop()->has_ended()) drive(duration::max());
  for (const auto& loop : loops_) {
    require(!loop->is_current(), "a group cannot be destroyed or waited for on one of its own threads");
  }
  const future<void> ended = terminated();
  if (simulator* simulated = loops_.front()->parts().simulator; simulated != nullptr && !ended.is_done()) {
    simulated->wait_for_end([&] { return ended.is_done(); });
  }
  ended.wait();
  for (const auto& loop : loops_) loop->join();
}

void group_core::on_stage_done(std::size_t index, shutdown_stage stage) {
  std::unique_lock lock(mutex_);
  stages_done_[index] = std::max(stages_done_[index], stage);
  advance(std::move(lock));
}

void group_core::announce_stage() {
  for (std::size_t index = 0; index < size(); ++index) {
    if (loops_[index]->begin_stage(stage_, deadline_)) stages_done_[index] = stage_;
  }
}

void group_core::advance(std::unique_lock<std::mutex> lock) {
  while (std::ranges::min(stages_done_) == stage_) {
    if (stage_ == shutdown_stage::stopping) {
      // Through a copy of the pointer, because whoever waits for this may destroy the group at once.
      const auto finish = terminated_;
      lock.unlock();
      finish->set_value();
      return;
    }
    if (stage_ == shutdown_stage::draining_servers && intakes_ != 0 && loops_.front()->now() < deadline_) {
      const time_point deadline = deadline_;
      lock.unlock();
      return advance_at(deadline);
    }
    stage_ = static_cast<shutdown_stage>(std::to_underlying(stage_) + 1);
    announce_stage();
  }
}

/// The loops have finished the stage, and will not report it again.
void group_core::advance_at(time_point when) {
  loop_core& loop = *loops_.front();
  loop.post([this, &loop, when] {
    if (loop.takes_work()) loop.schedule(when - loop.now(), [this] { advance(std::unique_lock(mutex_)); });
  });
}

}  // namespace sluice::detail
