// Does each piece of work for some rounds, and prints a line for each round. budgets_test.py runs this under
// callgrind and strace, and judges the counts. Usage: costs epoll|io_uring|growth

#include <valgrind/valgrind.h>

#include <iostream>
#include <string_view>
#include <vector>

#include <sluice/base/log.hpp>

#include "budgets/costs/stage.hpp"
#include "http2/server_frames.hpp"

namespace sluice::test {
namespace {

/// Pools fill in the first rounds. The median of the last three is what counts.
constexpr unsigned rounds = 7;
constexpr unsigned rounds_for_growth = 3;

constexpr int poller_is_refused = 77;

std::vector<customer> connect_to(const stage& server, std::size_t count) {
  std::vector<customer> customers;
  while (customers.size() < count) customers.push_back(server.connect());
  return customers;
}

void count_batches(const service& counted, poller_kind poller) {
  constexpr std::size_t connections = 4;
  stage server(counted, poller);
  std::vector<customer> customers = connect_to(server, connections);
  for (unsigned round = 0; round < rounds; ++round) {
    for (customer& each : customers) each.ask(counted.batch);
    server.serve(customers);
    server.end_round(counted.name, connections * counted.batch);
  }
}

/// That many are open at once. Each has one line answered, and is closed by its client.
void count_connections(unsigned count, poller_kind poller, unsigned round_count) {
  const service lines = line_service();
  stage server(lines, poller);
  for (unsigned round = 0; round < round_count; ++round) {
    std::vector<customer> customers = connect_to(server, count);
    server.settle();
    for (customer& each : customers) each.ask(1);
    server.serve(customers);
    customers.clear();
    server.settle();
    server.end_round("connection", count);
  }
}

void count_tasks(unsigned count, poller_kind poller) {
  const service lines = line_service();
  stage server(lines, poller);
  for (unsigned round = 0; round < rounds; ++round) {
    std::size_t ran = 0;
    server.run_on_loop([&] {
      for (unsigned i = 0; i < count; ++i) server.loop().execute([&ran] { ++ran; });
    });
    server.settle();
    server.end_round("task", ran);
  }
}

/// That many are set, with scattered delays, and then cancelled.
void count_timers(unsigned count, poller_kind poller, unsigned round_count) {
  const service lines = line_service();
  stage server(lines, poller);
  std::vector<timer> timers(count);
  for (unsigned round = 0; round < round_count; ++round) {
    server.run_on_loop([&] {
      for (unsigned i = 0; i < count; ++i)
        timers[i] = server.loop().schedule(std::chrono::milliseconds(600'000 + i * 7919 % 600'000), [] {});
    });
    std::size_t cancelled = 0;
    server.run_on_loop([&] {
      for (timer& each : timers) cancelled += std::exchange(each, {}).cancel() ? 1U : 0U;
    });
    server.end_round("timer", cancelled);
  }
}

/// That many are open at once on one connection, and then get their bodies.
void count_streams(unsigned count) {
  const service web = http2_service();
  stage server(web, poller_kind::epoll);
  std::vector<customer> one = connect_to(server, 1);
  for (unsigned round = 0; round < rounds_for_growth; ++round) {
    const unsigned first = 2 * round * count + 1;
    one[0].say(h2::for_streams(first, count, [](unsigned id) { return h2::post(id, "/whole"); }), 0);
    server.serve(one);
    one[0].say(h2::for_streams(first, count, [](unsigned id) { return h2::last_data(id, "x"); }), count);
    server.serve(one);
    server.end_round("http2_stream", count);
  }
}

void count_bytes(const service& counted, std::size_t size) {
  stage server(counted, poller_kind::epoll);
  std::vector<customer> one = connect_to(server, 1);
  for (unsigned round = 0; round < rounds_for_growth; ++round) {
    one[0].ask(1);
    server.serve(one);
    server.end_round(counted.name, size);
  }
}

void count_steady_work(poller_kind poller) {
  for (const auto& family :
       {local_services(), {offloaded_service(), other_thread_service()}, client_services()}) {
    for (const service& each : family) count_batches(each, poller);
  }
  if (RUNNING_ON_VALGRIND == 0) count_batches(file_service(), poller);
  count_tasks(256, poller);
  count_timers(256, poller, rounds);
  count_connections(1, poller, rounds);
}

void count_growth() {
  for (const unsigned times : {1U, 10U}) {
    const std::size_t size = times * std::size_t{100'000};
    for (const service& each : bulk_services(size)) count_bytes(each, size);
    count_timers(times * 2000, poller_kind::epoll, rounds_for_growth);
    count_connections(times * 40, poller_kind::epoll, rounds_for_growth);
    count_streams(times * 100);
  }
}

int count(std::string_view what) {
  configure_log({.level = log_level::error});  // Clients leave without a farewell.
  if (what == "growth") {
    count_growth();
  } else if (what == "epoll") {
    count_steady_work(poller_kind::epoll);
  } else if (what != "io_uring") {
    std::cerr << "Usage: costs epoll|io_uring|growth\n";
    return 2;
  } else if (loop_group(1).poller() == poller_kind::io_uring) {
    count_steady_work(poller_kind::io_uring);
  } else {
    return poller_is_refused;
  }
  return 0;
}

}  // namespace
}  // namespace sluice::test

int main(int argc, char** argv) { return sluice::test::count(argc == 2 ? argv[1] : ""); }
