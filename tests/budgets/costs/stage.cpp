#include "budgets/costs/stage.hpp"

#include <sys/prctl.h>
#include <valgrind/callgrind.h>

#include <algorithm>
#include <ctime>
#include <iostream>
#include <stdexcept>

#include <sluice/bootstrap/server_bootstrap.hpp>

// The clocks stand still, so that no count depends on how slow the tools or the machine are.
constexpr std::time_t standing_time = 1'000'000'000;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t /*clock*/, timespec* now) noexcept {
  *now = {.tv_sec = standing_time, .tv_nsec = 0};
  return 0;
}

extern "C" std::time_t time(std::time_t* now) noexcept {
  return now != nullptr ? *now = standing_time : standing_time;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace sluice::test {

stepped_loop::stepped_loop(poller_kind poller)
    : thread_([this] {
        for (begun_.acquire(); job_ != nullptr; begun_.acquire()) {
          (*std::exchange(job_, nullptr))();
          ended_.release();
        }
      }) {
  run([&] { loop_.emplace(loop_options{.poller = poller, .shutdown_timeout = {}}); });
}

stepped_loop::~stepped_loop() {
  run([&] { loop_.reset(); });
  begun_.release();
}

void stepped_loop::run(const std::function<void()>& job) {
  job_ = &job;
  begun_.release();
  ended_.acquire();
}

bool stepped_loop::run_turns() {
  bool worked = false;
  while (loop_->run_once()) worked = true;
  (void)loop_->prepare_to_wait();  // The next task from another thread pays for a wake-up.
  return worked;
}

stage::stage(const service& shown, poller_kind poller)
    : shown_(&shown), backend_(poller_kind::epoll), worker_(poller_kind::epoll), server_(poller) {
  surroundings around{.loops = server_.group(), .workers = worker_.group()};
  if (shown.make_backend) around.backend = bind(backend_, shown.make_backend(around));
  address_ = bind(server_, shown.make_pipeline(around));

  // The loop takes its read buffer for this connection. Counted, it would hide how the rest grows.
  peer(address_).close();
  settle();
  used_ = {};
  most_bytes_ = 0;
}

stage::~stage() { settle(); }

address stage::bind(stepped_loop& where, const pipeline_builder& build) {
  const future<server> bound = server_bootstrap(where.group()).pipeline(build).bind("127.0.0.1:0");
  settle();
  return bound.get().local_address();
}

void stage::serve(std::span<customer> customers) {
  constexpr unsigned most_steps = 100'000;
  const auto is_waiting = [](customer& each) { return !each.advance(); };
  for (unsigned steps = 0; std::ranges::count_if(customers, is_waiting) != 0; ++steps) {
    if (steps == most_steps) throw std::runtime_error(shown_->name + " does not answer");
    settle();
  }
}

void stage::settle() {
  for (bool others_worked = true; others_worked;) {
    others_worked = false;
    run_counted(server_, [&] { server_.run_turns(); });
    if (shown_->uses_workers) run_counted(worker_, [&] { others_worked |= worker_.run_turns(); });
    if (shown_->make_backend) backend_.run([&] { others_worked |= backend_.run_turns(); });
  }
}

void stage::run_counted(stepped_loop& where, const std::function<void()>& job) {
  where.run([&] {
    const heap_use before = heap_use_of_this_thread();
    prctl(PR_SET_NAME, "counted");
    CALLGRIND_TOGGLE_COLLECT;
    job();
    CALLGRIND_TOGGLE_COLLECT;
    prctl(PR_SET_NAME, "resting");
    const heap_use after = heap_use_of_this_thread();
    used_.allocations += after.allocations - before.allocations;
    used_.bytes += after.bytes - before.bytes;
    most_bytes_ = std::max(most_bytes_, used_.bytes);
  });
}

void stage::end_round(const std::string& name, std::size_t units) {
  CALLGRIND_DUMP_STATS;
  std::cout << name << ' ' << units << ' ' << std::exchange(used_.allocations, 0) << ' ' << most_bytes_
            << '\n'
            << std::flush;
}

}  // namespace sluice::test
