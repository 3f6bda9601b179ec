// Sluice's side of the rows that time one small operation. It prints the nanoseconds or the bytes for one.

#include <unistd.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <vector>

#include <sluice/sluice.hpp>

#include "support/command_line.hpp"

namespace {

using namespace std::chrono_literals;

/// `batch` does some operations and says how many.
double nanoseconds_for_one(const std::function<std::size_t()>& batch) {
  const auto repeat_for = [&](std::chrono::nanoseconds length) {
    const auto start = std::chrono::steady_clock::now();
    std::size_t operations = 0;
    while (std::chrono::steady_clock::now() - start < length) operations += batch();
    return static_cast<double>((std::chrono::steady_clock::now() - start).count()) /
           static_cast<double>(operations);
  };
  repeat_for(100ms);
  return repeat_for(300ms);
}

constexpr std::size_t batch_size = 100'000;

double take_and_release_a_buffer(sluice::event_loop& loop) {
  const auto batch = [] {
    for (std::size_t i = 0; i < batch_size; ++i) {
      sluice::buffer taken(256);
      asm volatile("" : : "r"(&taken) : "memory");  // The compiler must assume that it was used.
    }
    return batch_size;
  };
  return loop.submit([&] { return nanoseconds_for_one(batch); }).get();
}

double run_a_task_from_another_thread(sluice::event_loop& loop) {
  // On a cache line of its own, as the JVM's is, and not beside the producer's variables.
  struct alignas(64) lone_counter {
    std::size_t runs = 0;
  } counter;
  return nanoseconds_for_one([&] {
    for (std::size_t i = 0; i < batch_size; ++i) loop.execute([&counter] { ++counter.runs; });
    return loop.submit([&] { return std::exchange(counter.runs, 0); }).get();
  });
}

sluice::timer set_a_timer(sluice::event_loop& loop, std::minstd_rand& random) {
  return loop.schedule(1h + std::chrono::milliseconds(random() % 3'600'000), [] {});
}

double set_and_cancel_a_timer(sluice::event_loop& loop, std::size_t timers) {
  std::vector<sluice::timer> pending(timers);
  std::size_t oldest = 0;
  std::minstd_rand random(std::random_device{}());
  const auto batch = [&] {
    for (std::size_t i = 0; i < batch_size; ++i, oldest = (oldest + 1) % pending.size()) {
      pending[oldest].cancel();
      pending[oldest] = set_a_timer(loop, random);
    }
    return batch_size;
  };
  const auto fill_and_measure = [&] {
    for (std::size_t set = 0; set < pending.size();) set += batch();
    return nanoseconds_for_one(batch);
  };
  return loop.submit(fill_and_measure).get();
}

double resident_bytes() {
  std::size_t mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

double bytes_for_a_timer(sluice::event_loop& loop, std::size_t timers) {
  std::vector<sluice::timer> pending(timers);
  std::minstd_rand random(std::random_device{}());
  const auto fill_and_measure = [&] {
    const double before = resident_bytes();
    for (sluice::timer& each : pending) each = set_a_timer(loop, random);
    return (resident_bytes() - before) / static_cast<double>(timers);
  };
  return loop.submit(fill_and_measure).get();
}

}  // namespace

int main(int argc, char** argv) try {
  std::size_t timers = 1'000'000;
  const std::map<std::string, std::function<double(sluice::event_loop&)>> operations{
      {"buffer", take_and_release_a_buffer},
      {"task", run_a_task_from_another_thread},
      {"timer", [&](sluice::event_loop& loop) { return set_and_cancel_a_timer(loop, timers); }},
      {"timer_memory", [&](sluice::event_loop& loop) { return bytes_for_a_timer(loop, timers); }}};
  std::string name;
  bench::command_line parser("Times one small operation of Sluice's.");
  parser.add_choice("operation", name, bench::names_in(operations));
  parser.add_count("--timers", timers, 100'000'000, "How many are pending");
  parser.parse(argc, argv);

  sluice::loop_group loops(1);
  std::cout << operations.at(name)(loops.next()) << '\n';
} catch (const std::exception& failure) {
  std::cerr << "micro: " << failure.what() << '\n';
  return 1;
}
