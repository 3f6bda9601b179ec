// A server in a process of its own gets SIGTERM while it is busy.

#include <sys/mman.h>

#include <vector>

#include <sluice/channel/message_stream.hpp>
#include <sluice/channel/offload.hpp>
#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/loop/signal_trap.hpp>

#include "faults/child_process.hpp"
#include "faults/fixture.hpp"

namespace sluice::test::sigterm_test {
namespace {

using namespace std::chrono_literals;

class sigterm : public fault_test {};
ON_BOTH_POLLERS(sigterm);

constexpr std::size_t request_size = 5000;

/// What the server tells the test, in memory that both processes see.
struct server_report {
  static std::shared_ptr<server_report> make() {
    void* const memory =
        mmap(nullptr, sizeof(server_report), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return {new (memory) server_report, [](server_report* made) { munmap(made, sizeof *made); }};
  }

  std::atomic<std::uint16_t> port = 0;
  std::atomic<std::size_t> taken = 0;
};

// Three ways to answer late, so that the signal always finds work in progress.

void answer_from_a_timer(context& ctx, bytes request) {
  ctx.schedule(2ms, [&ctx, work = ctx.begin_work(), request = std::move(request)]() mutable {
    ctx.write(std::move(request));
  });
}

void answer_after_blocking(context& ctx, bytes request) {
  std::this_thread::sleep_for(200us);
  ctx.write(std::move(request));
}

task<> answer_after_sleeping(message_stream<bytes>& client) {
  while (auto request = co_await client.read()) {
    co_await sleep_for(200us);
    co_await client.write(std::move(*request));
  }
}

void serve_until_signal(const loop_options& options, server_report& report) {
  worker workers;
  loop_group loops(options);
  const auto build = [&](pipeline& p) {
    p.add(fixed_length_decoder(request_size)).add([&](context& ctx, bytes request) {
      ++report.taken;
      ctx.pass(std::move(request));
    });
    switch (p.channel().id() % 3) {
      case 0: p.add(answer_from_a_timer); break;
      case 1: p.add(offload(workers, answer_after_blocking)); break;
      default: p.add(coroutine(answer_after_sleeping));
    }
  };
  const signal_trap trap;
  report.port = value_of(server_bootstrap(loops).pipeline(build).bind("127.0.0.1:0")).local_address().port();
  loops.run_until_signal();
}

/// Keeps several requests under way until the server ends the stream. Returns how many replies came.
std::size_t keep_asking(peer far, std::uint64_t first_seed, std::atomic<std::size_t>& busy_clients) {
  constexpr std::size_t under_way = 8;
  const auto request = [&](std::size_t number) { return patterned_bytes(request_size, first_seed + number); };
  for (std::size_t number = 0; number < under_way; ++number) far.send(request(number));
  for (std::size_t replies = 0;; ++replies) {
    const std::string reply = far.read(request_size);
    if (reply != request(replies)) {
      EXPECT_TRUE(reply.empty()) << "a reply is cut or wrong";
      EXPECT_TRUE(far.saw_fin());
      return replies;
    }
    if (replies == 2 * under_way) ++busy_clients;
    try {
      far.send(request(replies + under_way));
    } catch (const std::system_error& failure) {
      // The server does not wait for a client that has been sent everything and is slow to read it.
      EXPECT_EQ(failure.code(), std::errc::broken_pipe);
    }
  }
}

TEST_P(sigterm, under_load_every_request_that_was_taken_gets_its_whole_reply_and_the_exit_is_clean) {
  const auto report = server_report::make();
  child_process server([&] {
    serve_until_signal(on_poller({.threads = 2, .shutdown_timeout = never_due}), *report);
    EXPECT_EQ(captured.lines(), std::vector<std::string>());
  });
  ASSERT_TRUE(eventually([&] { return report->port != 0; }));
  const address where = address::parse("127.0.0.1", report->port).value();

  std::atomic<std::size_t> busy_clients = 0;
  std::vector<std::future<std::size_t>> clients;
  for (std::uint64_t i = 0; i < 18; ++i) {
    clients.push_back(
        std::async(std::launch::async, keep_asking, peer(where), i << 32, std::ref(busy_clients)));
  }
  EXPECT_TRUE(eventually([&] { return busy_clients == clients.size(); }));
  server.signal(SIGTERM);

  EXPECT_TRUE(server.exits_with_0());
  std::size_t replies = 0;
  for (auto& client : clients) replies += client.get();
  EXPECT_EQ(replies, report->taken);
}

}  // namespace
}  // namespace sluice::test::sigterm_test
