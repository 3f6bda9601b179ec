// What crosses threads while 64 loops answer messages.

#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>

#include <sluice/sluice.hpp>

#include "budgets/costs/customer.hpp"
#include "sharing/recorder.hpp"
#include "support/test_server.hpp"

namespace sluice::test::sharing_test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t loop_count = 64;

/// A service on watched loops, with a client on each that has had its first replies.
class busy_server {
 public:
  busy_server(const service& served, poller_kind poller)
      : loops_({.threads = loop_count,
                .poller = poller,
                .on_thread_start = watch,
                .io_uring = {.receive_buffers = 8, .submission_entries = 16, .completion_entries = 64}}) {
    surroundings around{.loops = loops_, .workers = workers_};
    if (served.make_backend) around.backend = bind(backend_, served.make_backend(around));
    const address bound = bind(loops_, served.make_pipeline(around));
    while (customers_.size() < loop_count) customers_.emplace_back(served, bound);
    answer(1);
    answer(1);  // Every loop has now left the turns in which connections were opened.
  }

  ~busy_server() {
    customers_.clear();
    value_of(loops_.shutdown({}));
  }

  /// A batch of that size on each connection.
  void answer(unsigned batch) {
    for (customer& each : customers_) each.ask(batch);
    const auto is_waiting = [](customer& each) { return !each.advance(); };
    if (!eventually([&] { return std::ranges::count_if(customers_, is_waiting) == 0; }))
      throw std::runtime_error("the server does not answer");
  }

 private:
  static void watch(executor& /*thread*/) { watch_this_thread(); }

  static address bind(loop_group& loops, const pipeline_builder& build) {
    return value_of(server_bootstrap(loops).pipeline(build).bind("127.0.0.1:0")).local_address();
  }

  loop_group backend_{1};
  worker_group workers_{{.threads = 4, .on_thread_start = watch}};
  loop_group loops_;
  std::vector<customer> customers_;
};

class loops : public both_pollers {
 protected:
  loops() { configure_log({.level = log_level::error}); }  // Clients leave without a farewell.

  /// `between` runs between the two batches that are recorded.
  static std::vector<shared_line> shared_by(
      const service& served, const std::function<void()>& between = [] {}) {
    busy_server server(served, GetParam());
    start_recording();
    server.answer(1);
    between();
    server.answer(3);
    const recording seen = stop_recording();
    EXPECT_EQ(seen.threads, loop_count) << served.name;
    return seen.shared;
  }

  static void expect_no_sharing(const service& served, const std::function<void()>& between = [] {}) {
    const std::vector<shared_line> shared = shared_by(served, between);
    EXPECT_EQ(shared.size(), 0U) << served.name << ":\n" << report_on(shared);
  }

  static service calling_for_each_line(const std::function<void(context&)>& call) {
    return line_service("control", [call](pipeline& p, const surroundings& /*around*/) {
      p.add([call](context& ctx, std::string line) {
        call(ctx);
        ctx.write(std::move(line));
      });
    });
  }
};
ON_BOTH_POLLERS(loops);

/// Answers when its channel has become idle, and then from a timer.
struct late_repeater : reader<std::string>, observer<idle_event> {
  void on_read(context& /*ctx*/, std::string line) override { lines.push_back(std::move(line)); }
  void on_event(context& ctx, const idle_event& /*event*/) override {
    for (const std::string& line : std::exchange(lines, {}))
      ctx.loop().schedule(1ms, [to = ctx.channel(), line] { to.write(line); });
  }

  std::vector<std::string> lines;
};

TEST_P(loops, that_serve_share_nothing) {
  for (const service& each : local_services()) expect_no_sharing(each);
  expect_no_sharing(file_service());
}

TEST_P(loops, that_use_one_client_share_nothing) {
  for (const service& each : client_services()) expect_no_sharing(each);
}

TEST_P(loops, share_nothing_when_the_date_changes) {
  const auto await_next_second = [] {
    const std::time_t before = std::time(nullptr);
    EXPECT_TRUE(eventually([&] { return std::time(nullptr) != before; }));
  };
  expect_no_sharing(http_service(), await_next_second);
  expect_no_sharing(http2_service(), await_next_second);
}

TEST_P(loops, share_nothing_for_timers_and_idle_timeouts) {
  expect_no_sharing(line_service("timers", [](pipeline& p, const surroundings& /*around*/) {
    p.add(idle_monitor({.reading = 100ms})).add(read_timeout(never_due)).add(late_repeater());
  }));
}

TEST_P(loops, hand_over_to_a_worker_for_each_batch_and_not_for_each_message) {
  constexpr unsigned batch = 200;
  const service offloaded = offloaded_service();
  busy_server server(offloaded, GetParam());
  start_recording();
  server.answer(batch);
  std::size_t total = 0;
  for (const shared_line& each : stop_recording().shared) total += each.handovers;
  RecordProperty("for_a_batch", std::to_string(total / loop_count));
  EXPECT_GE(total, loop_count);
  EXPECT_LT(total, loop_count * batch / 2);
}

TEST_P(loops, that_bump_one_counter_are_caught_and_the_code_is_named) {
  alignas(64) static std::atomic<int> counter;
  const auto shared = shared_by(calling_for_each_line([](context& /*ctx*/) { ++counter; }));
  const std::string place = "sharing_test.cpp:" + std::to_string(__LINE__ - 1);
  ASSERT_EQ(shared.size(), 1U) << report_on(shared);
  EXPECT_EQ(shared[0].threads, loop_count);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, place, report_on(shared));
}

TEST_P(loops, whose_own_counters_are_neighbours_are_caught) {
  alignas(64) std::array<std::uint64_t, loop_count> counters{};
  const auto shared =
      shared_by(calling_for_each_line([&](context& ctx) { ++counters.at(ctx.loop().index()); }));
  EXPECT_EQ(shared.size(), sizeof counters / 64);
}

TEST_P(loops, that_take_one_lock_inside_openssl_are_caught) {
  CRYPTO_RWLOCK* const lock = CRYPTO_THREAD_lock_new();
  const auto shared = shared_by(calling_for_each_line([lock](context& /*ctx*/) {
    if (CRYPTO_THREAD_read_lock(lock) == 1) CRYPTO_THREAD_unlock(lock);
  }));
  CRYPTO_THREAD_lock_free(lock);
  EXPECT_EQ(shared.size(), 1U);
}

}  // namespace
}  // namespace sluice::test::sharing_test
