#include <sluice/loop/executor_group.hpp>

#include <poll.h>

#include <array>
#include <condition_variable>
#include <mutex>

#include <sluice/loop/signal_trap.hpp>

#include "loop/group_core.hpp"
#include "loop/service_manager.hpp"
#include "loop/wake_event.hpp"

namespace sluice {
namespace {

/// Where an executor without I/O sleeps.
class parking final : public detail::waiter {
 public:
  void wait(duration timeout) override {
    if (timeout.count() == 0) return;
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline_after(std::chrono::steady_clock::now(), timeout),
                        [&] { return std::exchange(woken_, false); });
  }

  bool dispatch() override { return false; }

  void wake() noexcept override {
    std::unique_lock lock(mutex_);
    woken_ = true;
    lock.unlock();
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool woken_ = false;
};

std::shared_ptr<detail::group_core> make_workers(loop_options options) {
  options = detail::group_core::resolved(std::move(options), "worker");
  return std::make_shared<detail::group_core>(std::move(options), [](detail::loop_parts& parts) {
    parts.waiter = std::make_unique<parking>();
    parts.is_worker = true;
  });
}

loop_options with_one_thread(loop_options options) {
  options.threads = 1;
  return options;
}

// Each of these also returns when a shutdown begins.

void drive_until_signal(detail::group_core& core, const signal_trap& trap) {
  if (core.shutting_down().is_done()) return;  // The loop may take no more watches.
  const descriptor_watch signalled =
      core.driven_loop()->watch(trap.descriptor_number(), {.readable = true}, [](readiness /*ready*/) {});
  pollfd caught{.fd = trap.descriptor_number(), .events = POLLIN, .revents = 0};
  while (!core.shutting_down().is_done() && poll(&caught, 1, 0) != 1) core.drive(duration::max());
}

void sleep_until_signal(const detail::group_core& core, const signal_trap& trap) {
  // The event is shared, because the listener may be running on another thread as this returns.
  const auto begun = std::make_shared<detail::wake_event>();
  const subscription told =
      core.shutting_down().subscribe([begun](const result<void>& /*begun*/) { begun->signal(); });
  std::array<pollfd, 2> either{{{.fd = trap.descriptor_number(), .events = POLLIN, .revents = 0},
                                {.fd = begun->number(), .events = POLLIN, .revents = 0}}};
  detail::value_or_throw(detail::system_call(poll, either.data(), either.size(), -1), "wait for a signal");
}

}  // namespace

worker_group::worker_group(loop_options options) : executor_group(make_workers(std::move(options))) {}
worker::worker(loop_options options) : executor_group(make_workers(with_one_thread(std::move(options)))) {}

executor_group::~executor_group() { core_->join(); }

executor& executor_group::next() { return core_->next(); }
std::size_t executor_group::size() const noexcept { return core_->size(); }
executor& executor_group::operator[](std::size_t index) const { return core_->at(index); }

future<void> executor_group::shutdown() { return shutdown(core_->options().shutdown_timeout); }

future<void> executor_group::shutdown(duration timeout) {
  future<void> done = terminated();
  core_->shutdown(timeout);
  return done;
}

future<void> executor_group::shutting_down() const { return core_->shutting_down(); }
future<void> executor_group::terminated() const { return core_->terminated(); }

void executor_group::run_until_signal() {
  detail::loop_core* const driven = core_->driven_loop();
  if (const executor* loop = executor::current(); loop != nullptr && driven == nullptr) {
    throw error(errc::would_deadlock, "run_until_signal on " + loop->name(), "it would block that loop");
  }
  if (detail::simulator* simulated = detail::simulator::current()) {
    const auto must_stop = [&] { return simulated->is_signalled() || shutting_down().is_done(); };
    while (!must_stop()) {
      driven != nullptr ? core_->drive(duration::max()) : simulated->wait_until(must_stop, duration::max());
    }
    return core_->join();
  }
  const signal_trap trap;
  detail::notify_service_manager("READY=1");
  driven != nullptr ? drive_until_signal(*core_, trap) : sleep_until_signal(*core_, trap);
  detail::notify_service_manager("STOPPING=1");
  core_->join();
}

}  // namespace sluice
