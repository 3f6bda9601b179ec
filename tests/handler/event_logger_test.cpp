#include <sluice/handler/event_logger.hpp>

#include <gmock/gmock.h>

#include "support/log_capture.hpp"
#include "support/peer.hpp"
#include "support/probes.hpp"

namespace sluice::test::event_logger_test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

struct ping {};

/// What the logger with the name "wire" has said.
journal said(const log_capture& log) {
  constexpr std::string_view label = " wire: ";
  journal texts;
  for (const std::string& line : only(log.lines(), label))
    texts.push_back(line.substr(line.find(label) + label.size()));
  return texts;
}

pipeline_builder logged(const event_logger_options& options = {}) {
  return [options](pipeline& p) { p.add("wire", event_logger(options)); };
}

TEST(the_event_logger, logs_a_channels_life_and_changes_nothing) {
  const log_capture log(log_level::info);
  embedded_channel wire(logged());
  wire.receive("hi\n");
  wire.receive(ping());
  wire.channel().write("!");
  wire.channel().pass_event(7);
  wire.receive_fin();

  EXPECT_THAT(said(log), ElementsAre("added", "active", "read 3 bytes: 68 69 0a |hi.|", "read complete",
                                     AllOf(StartsWith("read "), EndsWith("::ping")), "read complete",
                                     "write 1 byte: 21 |!|", "event int", "input closed", "flush", "close",
                                     "inactive", "removed"));
  EXPECT_EQ(wire.next_read<bytes>(), "hi\n");
  EXPECT_TRUE(wire.next_read<ping>());
  EXPECT_EQ(wire.sent(), "!");
}

TEST(the_event_logger, logs_writability_and_errors_and_hands_those_on) {
  const log_capture log(log_level::info);
  embedded_channel wire(logged({.max_dump = 0}));
  wire.channel().write(std::string(100'000, 'x'));
  wire.receive_reset();
  EXPECT_THAT(said(log), ::testing::IsSupersetOf({"write 100000 bytes", "unwritable", "writable"}));
  EXPECT_THAT(only(said(log), "error"), ElementsAre(HasSubstr("reset")));
  EXPECT_EQ(code_of(wire.next_error()), std::errc::connection_reset);
}

TEST(the_event_logger, shows_a_peers_control_characters_as_dots) {
  const log_capture log;
  embedded_channel(logged()).receive(std::string("\x1b[2J\r\n\xc2\x9b"));
  EXPECT_THAT(only(said(log), "bytes"), ElementsAre("read 8 bytes: 1b 5b 32 4a 0d 0a c2 9b |.[2J....|"));
}

TEST(a_dump, is_whole_though_it_is_longer_than_a_line_of_the_log) {
  const log_capture log;
  const std::string data = patterned_bytes(3000);
  embedded_channel wire(logged({.max_dump = 3000}));
  chain parts = chain::copy_of(data.substr(0, 100));
  wire.channel().write(std::move(parts.append(chain::copy_of(data.substr(100)))));

  std::string dumped;
  for (const std::string& line : only(said(log), "write 3000 bytes")) {
    EXPECT_THAT(line, AllOf(HasSubstr(", " + std::to_string(dumped.size()) + " to "), EndsWith("|")));
    for (std::size_t at = line.find(": ") + 2; line.at(at) != '|'; at += 3) {
      dumped += static_cast<char>(std::stoi(line.substr(at, 2), nullptr, 16));
    }
  }
  EXPECT_EQ(dumped, data);
}

TEST(a_dump, says_how_much_it_leaves_out) {
  const log_capture log;
  embedded_channel(logged({.max_dump = 2})).receive("hello");
  EXPECT_THAT(only(said(log), "bytes"),
              ElementsAre("read 5 bytes, 0 to 1: 68 65 |he| (3 more are not shown)"));
}

TEST(a_dump, that_the_logs_rate_cuts_short_does_not_pass_for_whole) {
  const log_capture log(log_level::info, 3);
  embedded_channel(logged()).receive(std::string(600, 'x'));
  EXPECT_THAT(said(log).at(2), StartsWith("read 600 bytes, 0 to 255: "));
}

TEST(the_event_logger, is_silent_below_the_logs_level) {
  const log_capture log(log_level::info);
  embedded_channel(logged({.level = log_level::debug})).receive("hello");
  EXPECT_THAT(log.lines(), IsEmpty());
}

}  // namespace
}  // namespace sluice::test::event_logger_test
