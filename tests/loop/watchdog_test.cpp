#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::watchdog_test {
namespace {

using namespace std::chrono_literals;

bool has_logged(const log_capture& log, std::string_view text) {
  return std::ranges::any_of(log.lines(), [&](const std::string& line) { return line.contains(text); });
}

/// Blocks until the log names it.
class sleeper final : public reader<bytes> {
 public:
  explicit sleeper(const log_capture& log) : log_(&log) {}

  void on_read(context& ctx, bytes /*input*/) override {
    ctx.write(eventually([&] { return has_logged(*log_, "in handler 'culprit', a "); }) ? "y" : "n");
  }

 private:
  const log_capture* log_;
};

using watchdogs = both_pollers;
ON_BOTH_POLLERS(watchdogs);

TEST_P(watchdogs, names_the_handler_while_it_blocks) {
  const log_capture log;
  test_server server(on_poller({.name = "io", .watchdog = 10ms}), [&](pipeline& p) {
    p.add("bystander", [](context& ctx, bytes input) { ctx.pass(std::move(input)); });
    p.add("culprit", sleeper(log));
  });
  EXPECT_EQ(server.connect().far.exchange("?"), "y");
  EXPECT_TRUE(has_logged(log, "io-0 has been blocked for 10 ms"));
  EXPECT_TRUE(has_logged(log, "sleeper"));
}

TEST(watchdog, is_quiet_while_its_loop_sleeps_and_then_still_sees_a_task_that_blocks) {
  const log_capture log;
  worker watched({.watchdog = 20ms});
  worker clock;
  catch_up(watched.next());
  mailbox<std::size_t> lines_so_far;
  // The first turn may have been slow on a busy machine, so only the time after it counts.
  for (const auto delay : {100ms, 300ms})
    clock.schedule(delay, [&] { lines_so_far.put(log.lines().size()); });
  const std::size_t before = lines_so_far.take();
  EXPECT_EQ(lines_so_far.take(), before);

  const held_loop held(watched.next());
  ASSERT_TRUE(eventually([&] { return log.lines().size() > before; }));
  EXPECT_TRUE(log.lines().back().ends_with("in a task, a timer or a callback"));
}

TEST(watchdog, is_quiet_about_quick_turns_and_does_not_delay_the_end) {
  const log_capture log;
  {
    worker watched({.watchdog = never_due});
    for (int turn = 0; turn < 100; ++turn) catch_up(watched.next());
  }
  EXPECT_TRUE(log.lines().empty());
}

}  // namespace
}  // namespace sluice::test::watchdog_test
