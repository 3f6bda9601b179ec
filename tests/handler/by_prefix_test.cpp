#include <sluice/handler/by_prefix.hpp>

#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/embedded_channel.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/thrown_by.hpp"

namespace sluice::test::by_prefix_test {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using testing::output_end;

/// Passes on each line with this label in front.
pipeline_builder lines_as(const std::string& label) {
  return [label](pipeline& p) {
    p.add(line_codec({.deliver_unterminated = true}));
    p.add([label](context& ctx, bytes line) { ctx.pass(label + line.to_string()); });
  };
}

pipeline_builder with(const by_prefix& chooser) {
  return [chooser](pipeline& p) { p.add("chooser", chooser); };
}

pipeline_builder nested() {
  return with(
      by_prefix({{"", lines_as("other ")}, {"GET", lines_as("short ")}, {"GET /", lines_as("long ")}}));
}

pipeline_builder strict() { return with(by_prefix({{"GET", lines_as("")}, {"PUT", lines_as("")}})); }

TEST(by_prefix, gives_the_whole_stream_to_the_longest_match_however_it_is_split) {
  EXPECT_THAT(testing::check_splits(nested(), "GET /a\nb\n"), ElementsAre("long GET /a", "long b"));
  EXPECT_THAT(testing::check_splits(nested(), "GET a\nb\n"), ElementsAre("short GET a", "short b"));
  EXPECT_THAT(testing::check_splits(nested(), "GEM\nb\n"), ElementsAre("other GEM", "other b"));
}

TEST(by_prefix, chooses_at_the_first_byte_that_settles_it_and_leaves) {
  embedded_channel wire(nested());
  wire.receive("GE");
  EXPECT_THAT(wire.pipeline().names(), ElementsAre("chooser"));
  wire.receive("\n");
  EXPECT_EQ(wire.next_read<std::string>(), "other GE");
  EXPECT_THAT(wire.pipeline().names(), Not(Contains("chooser")));
  wire.advance(1h);
  EXPECT_TRUE(wire.channel().is_open());
}

TEST(by_prefix, chooses_by_what_it_has_at_the_fin) {
  EXPECT_THAT(testing::check_splits(nested(), "GET "), ElementsAre("short GET "));
  EXPECT_THAT(testing::check_splits(nested(), "G"), ElementsAre("other G"));
}

TEST(by_prefix, lets_a_peer_that_sends_nothing_close_cleanly) {
  embedded_channel wire(strict());
  wire.receive_fin();
  EXPECT_FALSE(wire.next_error());
  EXPECT_EQ(wire.sent_end(), output_end::fin);
}

TEST(by_prefix, fails_the_channel_when_nothing_matches) {
  embedded_channel unknown(strict());
  unknown.receive("PO");
  EXPECT_EQ(unknown.next_error().value(), errc::malformed);
  EXPECT_EQ(unknown.sent_end(), output_end::reset);

  embedded_channel cut(strict());
  cut.receive("PU");
  cut.receive_fin();
  EXPECT_EQ(cut.next_error().value(), errc::truncated);
}

TEST(by_prefix, times_out_after_10_s_but_not_during_a_pause) {
  embedded_channel wire(strict());
  wire.receive("P");
  read_pause pause = wire.channel().pause_reading();
  wire.advance(10s);
  pause.release();
  wire.advance(9s);
  EXPECT_TRUE(wire.channel().is_open());
  wire.advance(2s);
  EXPECT_EQ(wire.next_error().value(), std::errc::timed_out);
}

TEST(by_prefix, gives_a_slow_or_silent_peer_to_the_empty_prefix) {
  for (const std::string early : {"", "GE"}) {
    embedded_channel wire(nested());
    wire.receive(early);
    wire.advance(11s);
    wire.receive("T /\n");
    EXPECT_EQ(wire.next_read<std::string>(), "other " + early + "T /");
  }
}

TEST(by_prefix, shows_a_function_no_more_than_the_limit) {
  const auto by_colon = [](std::string_view first, bool /*is_last*/) {
    return first.contains(':') ? lines_as("") : pipeline_builder();
  };
  const pipeline_builder build = with(by_prefix(by_colon, {.max_length = 4}));
  EXPECT_THAT(testing::check_splits(build, "abc:d\n"), ElementsAre("abc:d"));
  EXPECT_THAT(testing::check_splits(build, "abcd:\n"), ElementsAre(HasSubstr("error: choose a pipeline")));
}

TEST(by_prefix, can_choose_another_one) {
  const pipeline_builder inner = by_prefix({{"ab", lines_as("inner ")}}).builder();
  EXPECT_THAT(testing::check_splits(with(by_prefix({{"a", inner}})), "abc\n"), ElementsAre("inner abc"));
}

TEST(by_prefix, hands_its_input_on_when_it_is_removed) {
  embedded_channel wire(strict());
  wire.receive("PU");
  wire.pipeline().remove("chooser");
  EXPECT_EQ(wire.next_read<bytes>().value(), "PU");
  EXPECT_THAT(wire.pipeline().names(), IsEmpty());
}

TEST(by_prefix, refuses_a_prefix_that_could_never_match) {
  EXPECT_EQ(thrown_by([] { by_prefix({{"long", lines_as("")}}, {.max_length = 3}); }),
            std::errc::invalid_argument);
}

TEST(by_prefix, refuses_a_timeout_of_zero) {
  EXPECT_EQ(thrown_by([] { (void)by_prefix({{"a", lines_as("a ")}}, {.timeout = {}}); }),
            std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::by_prefix_test
