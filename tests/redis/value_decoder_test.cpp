#include "redis/wire.hpp"

namespace sluice::test::value_decoder_test {
namespace {

journal values_in(std::string_view input, const redis::decoder_options& limits = {}) {
  return decode_all_splits<redis::value_decoder>(input, limits);
}

journal at_once(std::string_view input) { return decode_at_once<redis::value_decoder>(input); }

TEST(redis_replies, of_resp2_do_not_depend_on_splits) {
  EXPECT_THAT(
      values_in(
          "+OK\r\n-ERR x\r\n:-12\r\n:+3\r\n$4\r\na\r\nb\r\n$0\r\n\r\n$-1\r\n*-1\r\n*2\r\n*0\r\n*1\r\n+\r\n"),
      ElementsAre("+OK", "-ERR x", "-12", "3", R"("a\r\nb")", R"("")", "null", "*null", "[[], [+]]"));
}

TEST(redis_replies, of_resp3_do_not_depend_on_splits) {
  EXPECT_THAT(
      values_in("_\r\n#t\r\n,1.5e3\r\n,-inf\r\n,-nan\r\n,+2\r\n(-123\r\n!3\r\nE\nx\r\n=4\r\ntxt:\r\n"),
      ElementsAre("null", "true", ",1500", ",-inf", ",nan", ",2", "(-123", R"(!"E\nx")", R"(=txt"")"));
  EXPECT_THAT(values_in("%1\r\n*1\r\n:1\r\n~1\r\n#f\r\n>2\r\n+a\r\n%0\r\n"),
              ElementsAre("{[1]: ~[false]}", ">[+a, {}]"));
}

TEST(redis_replies, keep_attributes_with_the_value_that_follows_them) {
  EXPECT_THAT(values_in("|1\r\n+a\r\n:1\r\n*2\r\n:2\r\n|0\r\n|1\r\n+b\r\n|1\r\n_\r\n_\r\n:3\r\n|1\r\n:4\r\n:"
                        "5\r\n:6\r\n:7\r\n"),
              ElementsAre("|{+a: 1} [2, |{+b: |{null: null} 3, 4: 5} 6]", "7"));
}

TEST(redis_replies, that_are_streamed_arrive_whole) {
  EXPECT_THAT(values_in("$?\r\n;2\r\nab\r\n;1\r\n\n\r\n;0\r\n$?\r\n;0\r\n~?\r\n.\r\n"),
              ElementsAre(R"("ab\n")", R"("")", "~[]"));
  EXPECT_THAT(values_in("*1\r\n%?\r\n$?\r\n;1\r\nk\r\n;0\r\n|0\r\n*?\r\n*1\r\n:1\r\n.\r\n.\r\n:2\r\n"),
              ElementsAre(R"([{"k": [[1]]}])", "2"));
}

TEST(redis_replies, that_are_malformed_end_the_stream) {
  for (const char* bad : {"x",
                          "\r\n",
                          "+a\n",
                          "+a\rb\r\n",
                          ":\r\n",
                          ":1x\r\n",
                          ":+-1\r\n",
                          ":9223372036854775808\r\n",
                          ":00000000000000000000000",
                          ",\r\n",
                          "(1.5\r\n",
                          "#x\r\n",
                          "_x\r\n",
                          "$-2\r\n",
                          "$01\r\na\r\n",
                          "$1\r\nab\r\n",
                          "!-1\r\n",
                          "!?\r\n",
                          "=3\r\ntxt\r\n",
                          "=4\r\ntxt.\r\n",
                          "*-2\r\n",
                          "%-1\r\n",
                          ">?\r\n",
                          "|?\r\n",
                          ".\r\n",
                          ";0\r\n",
                          "*1\r\n.\r\n",
                          "*?\r\n.x\r\n",
                          "*?\r\n|0\r\n.\r\n",
                          "%?\r\n_\r\n.\r\n",
                          "$?\r\n_\r\n"}) {
    EXPECT_THAT(at_once(":1\r\n" + std::string(bad) + ":2\r\n"), ElementsAre("1", StartsWith(complaint(""))))
        << bad;
  }
  EXPECT_THAT(values_in(":1\r\n*2\r\n_\r\n\x01:2\r\n"),
              ElementsAre("1", complaint(R"(expected a value, got '\x01')")));
}

TEST(redis_replies, that_are_cut_short_are_an_error_with_the_leftover) {
  EXPECT_THAT(values_in("*2\r\n:1\r\n$3\r\nab"),
              ElementsAre("error: decode: the input ended 14 bytes into a message [*2\r\n:1\r\n$3\r\nab]"));
}

TEST(redis_replies, may_be_exactly_at_each_limit) {
  EXPECT_THAT(values_in("+abc\r\n*2\r\n*1\r\n_\r\n_\r\n",
                        {.max_length = 14, .max_line = 3, .max_elements = 3, .max_depth = 2}),
              ElementsAre("+abc", "[[null], null]"));
}

TEST(redis_replies, after_one_that_is_too_long_arrive_intact) {
  EXPECT_THAT(
      values_in("$9\r\n\r\n:2\r\n:3\r\r\n*?\r\n$?\r\n;3\r\nabc\r\n;0\r\n%1\r\n_\r\n_\r\n.\r\n:1\r\n",
                {.max_length = 14}),
      ElementsAre(complaint("a message is over 14 bytes"), complaint("a message is over 14 bytes"), "1"));
  EXPECT_THAT(values_in("+abcd\r\n*3\r\n-abcdef\r\n+abc\r\r\n_\r\n:1\r\n", {.max_line = 3}),
              ElementsAre(complaint("a line is over 3 bytes"), complaint("a line is over 3 bytes"), "1"));
  EXPECT_THAT(
      values_in("%2\r\n_\r\n_\r\n_\r\n_\r\n~?\r\n_\r\n_\r\n_\r\n_\r\n.\r\n:1\r\n", {.max_elements = 3}),
      ElementsAre(complaint("a message has over 3 elements"), complaint("a message has over 3 elements"),
                  "1"));
}

TEST(redis_replies, that_break_the_rules_while_they_are_skipped_still_end_the_stream) {
  EXPECT_THAT(
      values_in("*2\r\n_\r\nx:1\r\n", {.max_elements = 1}),
      ElementsAre(complaint("a message has over 1 elements"), complaint("expected a value, got 'x'")));
}

TEST(redis_replies, are_refused_as_soon_as_a_default_limit_is_known_to_be_passed) {
  const std::string too_long = complaint("a message is over 16777216 bytes");
  EXPECT_THAT(at_once("$16777203\r\n"), ElementsAre());
  EXPECT_THAT(at_once("$16777204\r\n"), ElementsAre(too_long));
  EXPECT_THAT(at_once("$9223372036854775807\r\n"), ElementsAre(too_long));
  EXPECT_THAT(at_once("*1048576\r\n"), ElementsAre());
  for (const char* header : {"*1048577\r\n", "%9223372036854775807\r\n", "*1048576\r\n*1\r\n"})
    EXPECT_THAT(at_once(header), ElementsAre(complaint("a message has over 1048576 elements")));
  EXPECT_THAT(at_once("+" + std::string(8192, 'x') + "\r"), ElementsAre());
  EXPECT_THAT(at_once("+" + std::string(8193, 'x')), ElementsAre(complaint("a line is over 8192 bytes")));
}

TEST(redis_replies, nest_64_deep_and_no_deeper) {
  EXPECT_THAT(at_once(repeated("*1\r\n", 64) + "_\r\n"),
              ElementsAre(repeated("[", 64) + "null" + repeated("]", 64)));
  for (const char* opening : {"*1\r\n", "~?\r\n", "|1\r\n"})
    EXPECT_THAT(at_once(repeated(opening, 65)), ElementsAre(complaint("a message is nested over 64 deep")));
  EXPECT_EQ(thrown_by([] { redis::value_decoder({.max_depth = 1025}); }), std::errc::invalid_argument);
}

TEST(redis_replies, take_no_stack_for_a_run_of_attributes) {
  EXPECT_THAT(at_once(repeated("|0\r\n", 30'000) + ":1\r\n"), ElementsAre("1"));
}

TEST(redis_replies, keep_no_larger_block_alive) {
  bytes read = bytes::copy_of("$40\r\n" + std::string(40, 'x') + "\r\n" + std::string(60'000, '+'));
  EXPECT_FALSE(redis::value_decoder().decode(read).message->share_text().pins_larger_block());
}

}  // namespace
}  // namespace sluice::test::value_decoder_test
