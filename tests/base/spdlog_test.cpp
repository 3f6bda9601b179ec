// The log's sink, with the real spdlog.

#include <spdlog/spdlog.h>

#include <gtest/gtest.h>
#include <spdlog/sinks/ostream_sink.h>

#include <sstream>

#include <sluice/base/log.hpp>

namespace sluice::test::spdlog_test {
namespace {

TEST(a_sink_for_spdlog, keeps_each_level_and_takes_no_text_for_a_format) {
  std::ostringstream written;
  const auto logger =
      std::make_shared<spdlog::logger>("net", std::make_shared<spdlog::sinks::ostream_sink_mt>(written));
  logger->set_pattern("%n %l: %v");
  logger->set_level(spdlog::level::debug);

  configure_log({.level = log_level::debug, .sink = sink_for(logger)});
  log(log_level::debug, "one");
  log(log_level::info, "{} {:x");
  log(log_level::warning, "three\nfour");
  log(log_level::error, "five");
  configure_log({});
  EXPECT_EQ(written.str(),
            "net debug: one\nnet info: {} {:x\nnet warning: three\\x0afour\nnet error: five\n");
}

}  // namespace
}  // namespace sluice::test::spdlog_test
