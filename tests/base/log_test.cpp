#include <sluice/base/log.hpp>

#include <gmock/gmock.h>

#include <stdexcept>
#include <thread>

#include "base/thread_name.hpp"
#include "support/eventually.hpp"
#include "support/log_capture.hpp"

namespace sluice::test::log_test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string as_logged(std::string_view text) {
  const log_capture captured;
  log(log_level::info, text);
  const std::string line = captured.lines().at(0);
  return line.substr(line.find("] ") + 2);
}

/// What reaches standard error when a line is logged with these options.
std::string standard_error_with(log_options options) {
  configure_log(std::move(options));
  ::testing::internal::CaptureStderr();
  log(log_level::debug, "detail");
  log(log_level::info, "hello");
  configure_log({});
  return ::testing::internal::GetCapturedStderr();
}

TEST(the_log, keeps_only_lines_at_or_above_its_level) {
  const log_capture captured(log_level::warning);
  for (const auto level :
       {log_level::debug, log_level::info, log_level::warning, log_level::error, log_level::off}) {
    log(level, "text");
  }
  EXPECT_THAT(captured.lines(), ElementsAre(StartsWith("warning ["), StartsWith("error [")));
}

TEST(the_log, can_be_turned_off) {
  const log_capture captured(log_level::off);
  log(log_level::error, "text");
  EXPECT_FALSE(log_enabled(log_level::error));
  EXPECT_TRUE(captured.lines().empty());
}

TEST(the_log, goes_to_standard_error_from_info_up_by_default) {
  EXPECT_THAT(standard_error_with({}), ContainsRegex("^[-0-9]{10}T[:0-9]{8}Z info \\[.+\\] hello\n$"));
}

TEST(the_log, survives_a_sink_that_throws) {
  EXPECT_THAT(standard_error_with({.sink = [](const log_line&) { throw std::runtime_error("full"); }}),
              HasSubstr("the log sink threw"));
}

TEST(the_log, lets_a_sink_log) {
  std::string seen;
  standard_error_with({.sink = [&](const log_line& line) {
    seen += line.text;
    if (line.level == log_level::info) log(log_level::error, " again");
  }});
  EXPECT_EQ(seen, "hello again");
}

TEST(the_log, names_the_thread) {
  const log_capture captured;
  std::thread([] {
    detail::set_thread_name("worker-3");
    log(log_level::info, "hello");
  }).join();
  EXPECT_THAT(captured.lines(), ElementsAre("info [worker-3] hello"));
}

TEST(the_log, escapes_control_characters) {
  EXPECT_EQ(as_logged("one\r\ntwo"), R"(one\x0d\x0atwo)");
  EXPECT_EQ(as_logged("\x1b[2J\x7f"), R"(\x1b[2J\x7f)");
  EXPECT_EQ(as_logged(std::string_view("a\0z", 3)), R"(a\x00z)");
  EXPECT_EQ(as_logged("\u009b2J"), R"(\xc2\x9b2J)");
}

TEST(the_log, leaves_other_text_as_it_is) { EXPECT_EQ(as_logged("Grüße £5 日本 %s"), "Grüße £5 日本 %s"); }

TEST(the_log, cuts_a_long_line) {
  EXPECT_EQ(as_logged(std::string(2048, 'x')), std::string(2048, 'x'));
  EXPECT_EQ(as_logged(std::string(100'000, 'x')), std::string(2048, 'x') + "...");
}

TEST(the_log, limits_a_flood_and_then_says_how_much_it_left_out) {
  const auto start = std::chrono::steady_clock::now();
  const log_capture captured(log_level::info, 1);
  std::size_t logged = 0;
  ASSERT_TRUE(eventually([&] {
    log(log_level::info, "flood");
    ++logged;
    return captured.lines().size() == 2;
  }));
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(1));
  EXPECT_THAT(captured.lines()[1], EndsWith(std::to_string(logged - 2) + " earlier lines were left out)"));
}

TEST(the_log, takes_20_lines_a_second_by_default) {
  std::int64_t taken = 0;
  const auto start = std::chrono::steady_clock::now();
  configure_log({.sink = [&](const log_line& /*line*/) { ++taken; }});
  for (int i = 0; i < 1000; ++i) log(log_level::error, "flood");
  configure_log({});
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
  EXPECT_GE(taken, 20);
  EXPECT_LE(taken, 20 * seconds.count());
}

TEST(the_log, does_not_let_a_flood_at_one_level_hide_another) {
  const log_capture captured(log_level::debug, 2);
  for (int i = 0; i < 100; ++i) log(log_level::debug, "flood");
  log(log_level::error, "important");
  EXPECT_THAT(captured.lines().back(), EndsWith("] important"));
}

}  // namespace
}  // namespace sluice::test::log_test
