// The phases of a run: a warm-up, a steady stretch, a burst half-way, its recovery, and a steady stretch
// again.

#include "soak/run.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "soak/load.hpp"
#include "soak/verdicts.hpp"
#include "support/eventually.hpp"

namespace sluice::soak {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

/// Before the server starts, so that it inherits the limit.
void allow_descriptors_for(std::size_t connections) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_max < connections + connections / 10 + 100) {
    throw std::runtime_error("a process may open only " + std::to_string(limit.rlim_max) +
                             " descriptors; raise `ulimit -Hn`, or ask for fewer --connections");
  }
}

class soak_run {
 public:
  explicit soak_run(const settings& wanted) : wanted_(wanted) {}

  history play() {
    std::cout << "  seconds   resident MiB   descriptors   MiB checked\n";
    history seen{.connections = wanted_.connections, .at_start = show(take_sample(), "no connections")};
    clients_.emplace(server_.addresses(), wanted_.connections, wanted_.seed);

    keep_busy_until(length_ / 5, "warm-up");
    seen.before_burst = keep_busy_until(length_ / 2, "steady");
    seen.burst = burst();
    seen.recovery =
        keep_busy_until(elapsed() + std::min<duration>(recovery_time, length_ / 5), "recovery", 2s);
    keep_busy_until(length_ * 7 / 10, "steady");
    seen.last_stretch = keep_busy_until(length_, "steady");

    clients_->finish();
    (void)test::eventually([&] { return server_.descriptors() == seen.at_start.descriptors; });
    seen.at_end = show(take_sample(), "no connections");
    seen.exited_cleanly = server_.stop();

    std::cout << '\n';
    for (const auto& [name, count] : clients_->played())
      std::cout << std::setw(9) << count << "   " << name << '\n';
    std::cout << '\n';
    return seen;
  }

 private:
  duration elapsed() const { return steady_clock::now() - start_; }

  sample take_sample() const {
    return {.at = elapsed(), .mebibytes = server_.resident_mebibytes(), .descriptors = server_.descriptors()};
  }

  sample show(const sample& taken, std::string_view phase) {
    last_shown_ = taken.at;
    std::cout << std::setw(9) << std::chrono::duration<double>(taken.at).count() << std::setw(15)
              << taken.mebibytes << std::setw(14) << taken.descriptors << std::setw(14)
              << (clients_ ? clients_->bytes_checked() >> 20 : 0) << "   " << phase << '\n';
    return taken;
  }

  samples keep_busy_until(duration end, std::string_view phase, duration between_lines = 30s) {
    samples taken;
    while (elapsed() < end) {
      clients_->run_until(start_ + std::min<duration>(end, elapsed() + between_samples_), wanted_.rate);
      taken.push_back(take_sample());
      if (elapsed() >= end || elapsed() - last_shown_ >= between_lines) show(taken.back(), phase);
    }
    return taken;
  }

  /// Ends when the last of its replies has been read. All the samples are from before that.
  samples burst() {
    const std::size_t connections = std::min<std::size_t>(wanted_.connections / 10 + 1, 200);
    clients_->begin_burst(connections, std::min<duration>(3s, length_ / 10));
    samples taken;
    do {
      taken.push_back(take_sample());
      clients_->run_until(steady_clock::now() + 200ms, wanted_.rate);
    } while (clients_->is_bursting());
    show(std::ranges::max(taken, {}, &sample::mebibytes), "the burst's peak");
    show(taken.back(), "the burst's end");
    return taken;
  }

  settings wanted_;
  duration length_ = std::chrono::seconds(wanted_.seconds);
  duration between_samples_ = std::min<duration>(1s, length_ / 20);
  server_process server_;
  std::optional<load> clients_;
  time_point start_ = steady_clock::now();
  duration last_shown_ = {};
};

}  // namespace

bool run(const settings& wanted) {
  allow_descriptors_for(wanted.connections);
  std::cout << std::unitbuf << std::fixed << std::setprecision(1);
  return judge(soak_run(wanted).play(), wanted.seconds >= seconds_to_judge_memory);
}

}  // namespace sluice::soak
