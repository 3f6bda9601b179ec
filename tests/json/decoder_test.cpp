#include <gmock/gmock.h>

#include <sluice/json.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::decoder_test {
namespace {

using testing::embedded_channel;

const std::string rs = "\x1e";
const std::string bom = "\xef\xbb\xbf";

std::string bad(const std::string& cause) { return "error: read a JSON value: " + cause; }
std::string bad_array(const std::string& cause) { return "error: read a JSON array: " + cause; }

const std::string mismatched = bad("its brackets do not match");
const std::string bad_word = bad("it is no number, true, false or null");
const std::string bad_start = bad("no value starts with its first byte");
const std::string control = bad("a string holds a line break or another control character");

journal values_of(std::string_view input, const json::options& options = {}) {
  return testing::check_splits([&](pipeline& p) { p.add(json::decoder(options)); }, input);
}

journal elements_of(std::string_view input, json::options options = {}) {
  options.unwrap_array = true;
  return values_of(input, options);
}

/// For input that is too long to check at every split.
journal values_in_one_read(std::string_view input, const json::options& options = {}) {
  journal seen;
  embedded_channel([&](pipeline& p) { p.add(json::decoder(options)).add(collector(seen)); }).receive(input);
  return seen;
}

TEST(json_values, of_every_kind_need_nothing_between_them) {
  EXPECT_EQ(values_of(R"({"a":[1,{}]}[]"x"""-1.5e+3{}true"y"null[0]false 0)"),
            (journal{R"({"a":[1,{}]})", "[]", R"("x")", R"("")", "-1.5e+3", "{}", "true", R"("y")", "null",
                     "[0]", "false", "0"}));
}

TEST(json_values, keep_their_own_whitespace_and_lose_what_is_between_them) {
  EXPECT_EQ(values_of(bom + " {\r\n\t\"a\": 1\r\n}\r\n\r\n12\r\n" + bom + rs + rs + "[]\n"),
            (journal{"{\r\n\t\"a\": 1\r\n}", "12", "[]"}));
}

TEST(json_values, may_hold_brackets_quotes_and_backslashes_in_strings) {
  const journal values{R"({"}":"]\"}"})", R"(["\\"])", R"("\\\"[")", R"(["é\u005d", "\\\\"])"};
  EXPECT_EQ(values_of(values[0] + values[1] + values[2] + values[3]), values);
}

TEST(json_values, may_have_an_escape_anywhere_in_a_block_of_the_scanner) {
  for (std::size_t padding = 50; padding < 135; ++padding) {
    const std::string value = "[\"" + std::string(padding, 'x') + R"(\\\"]\\",{}])";
    EXPECT_EQ(values_in_one_read(value + value), (journal{value, value})) << padding;
  }
}

TEST(json_values, are_delivered_at_their_last_byte_except_numbers_and_literals) {
  EXPECT_EQ(values_in_one_read("{}"), journal{"{}"});
  EXPECT_EQ(values_in_one_read(R"("x")"), journal{R"("x")"});
  EXPECT_EQ(values_in_one_read("12"), journal{});
}

TEST(json_values, that_are_malformed_end_the_stream) {
  EXPECT_EQ(values_of("1 [{]} 2"), (journal{"1", mismatched}));
  EXPECT_EQ(values_of("{} } 2"), (journal{"{}", bad_start}));
  EXPECT_EQ(values_of("1,2"), (journal{"1", bad_start}));
  EXPECT_EQ(values_of("{\"a\n{}\n"), journal{control});
  EXPECT_EQ(values_of("\xef\xbb{}"), journal{bad_start});
  for (const std::string word :
       {"truefalse", "nul", "-", "01", "1.", "1.e2", "1e", "1e+", "-Infinity", "1x"}) {
    EXPECT_EQ(values_of(word + " 2"), journal{bad_word}) << word;
  }
}

TEST(json_values, that_are_cut_short_are_an_error_with_the_leftover) {
  EXPECT_EQ(values_of("1 [2,"),
            (journal{"1", "error: decode: the input ended 3 bytes into a message [[2,]"}));
  EXPECT_EQ(values_of("tru"), journal{"error: decode: the input ended 3 bytes into a message [tru]"});
}

TEST(json_values, pass_at_the_limit_and_are_skipped_over_it) {
  const std::string too_long = bad("it is longer than 4 bytes");
  EXPECT_EQ(values_of(R"(   [12]  [123]"ab""abc"1234 12345{"\"}":[{},"]"]}123456789[]"abc\"x"1234)",
                      {.max_length = 4}),
            (journal{"[12]", too_long, R"("ab")", too_long, "1234", too_long, too_long, too_long, "[]",
                     too_long, "1234"}));
}

TEST(json_values, are_refused_at_over_16_mib_before_they_end) {
  embedded_channel peer([](pipeline& p) { p.add(json::decoder()); });
  peer.receive('"' + std::string(default_frame_limit - 1, 'x'));
  EXPECT_FALSE(peer.next_error());
  peer.receive("x");
  EXPECT_EQ(peer.next_error(), errc::too_long);
}

TEST(json_values, pass_at_the_depth_limit_and_are_skipped_beyond_it) {
  EXPECT_EQ(values_of(R"([[],[]] [[["]",[]]]] 1)", {.max_depth = 2}),
            (journal{"[[],[]]", bad("it is nested more than 2 deep"), "1"}));
  const std::string deepest = std::string(64, '[') + std::string(64, ']');
  EXPECT_EQ(values_in_one_read(deepest + '[' + deepest + ']'),
            (journal{deepest, bad("it is nested more than 64 deep")}));
}

TEST(json_values, have_their_brackets_matched_at_any_depth) {
  std::string value;
  for (int depth = 0; depth < 200; ++depth) value.insert(value.size() / 2, depth % 3 == 0 ? "{}" : "[]");
  EXPECT_EQ(values_in_one_read(value + value, {.max_depth = 200}), (journal{value, value}));
  for (std::size_t at = 200; at < value.size(); ++at) {
    std::string wrong = value;
    wrong[at] = wrong[at] == ']' ? '}' : ']';
    EXPECT_EQ(values_in_one_read(wrong, {.max_depth = 200}), journal{mismatched}) << at;
  }
}

TEST(json_values, are_not_scanned_again_when_more_arrives) {
  json::decoder framer;
  std::string text = '[' + std::string(999, ' ');
  bytes first = bytes::copy_of(text);
  EXPECT_FALSE(framer.decode(first).message);
  text[990] = ']';  // Only a second scan can find it.
  bytes longer = bytes::copy_of(text + ']');
  EXPECT_EQ(framer.decode(longer).message.value().size(), 1001U);
}

TEST(json_values, leave_what_follows_to_the_next_protocol) {
  journal seen;
  const action upgrade = [](context& ctx) { ctx.pipeline().remove("json"); };
  embedded_channel peer(
      [&](pipeline& p) { p.add("json", json::decoder()).add(collector(seen).on("{}", upgrade)); });
  peer.receive("{} raw");
  EXPECT_EQ(seen, (journal{"{}", " raw"}));
}

TEST(json_records, go_on_at_the_next_separator_after_any_error) {
  EXPECT_EQ(values_of(rs + "[}\"1\n" + rs + "?\n" + rs + "nil\n" + rs + "\"a\n" + rs + "1\n"),
            (journal{mismatched, bad_start, bad_word, control, "1"}));
  EXPECT_EQ(values_of(rs + "[[[[[" + rs + "1\n", {.max_length = 2}),
            (journal{bad("it is longer than 2 bytes"), "1"}));
}

TEST(json_records, that_may_have_been_cut_short_are_not_delivered) {
  const auto cut = [](const std::string& left) {
    return bad("a record separator cuts it short [" + left + "]");
  };
  EXPECT_EQ(values_of(rs + "{\"a\\" + rs + "12" + rs + "\"x\"" + rs + "34"),
            (journal{cut("{\"a\\"), cut("12"), "\"x\"",
                     "error: decode: the input ended 2 bytes into a message [34]"}));
}

TEST(json_array_elements, are_the_values) {
  EXPECT_EQ(elements_of(bom + " [ 1,\"],\" ,\n[2,3],{\"a\":[]},null]\n"),
            (journal{"1", "\"],\"", "[2,3]", "{\"a\":[]}", "null"}));
  EXPECT_EQ(elements_of("[ ]"), journal{});
}

TEST(json_array_elements, keep_to_the_limits_each_by_itself) {
  EXPECT_EQ(elements_of("[[1],[[]],12345,[2],12345]", {.max_length = 4, .max_depth = 1}),
            (journal{"[1]", bad("it is nested more than 1 deep"), bad("it is longer than 4 bytes"), "[2]",
                     bad("it is longer than 4 bytes")}));
}

TEST(json_array_elements, must_be_in_one_well_formed_array) {
  EXPECT_EQ(elements_of("{}"), journal{bad_array("the input does not start with [")});
  EXPECT_EQ(elements_of("[1 2]"), (journal{"1", bad_array("a comma or ] must follow an element")}));
  EXPECT_EQ(elements_of("[1}"), (journal{"1", bad_array("a comma or ] must follow an element")}));
  EXPECT_EQ(elements_of("[1,]"), (journal{"1", bad_start}));
  EXPECT_EQ(elements_of("[,1]"), journal{bad_start});
  EXPECT_EQ(elements_of("[1][2]"), (journal{"1", bad_array("more follows its end")}));
}

TEST(json_array_elements, cannot_pass_for_all_if_the_array_does_not_end) {
  const std::string unfinished = bad_array("the input ended before its ]");
  EXPECT_EQ(elements_of("[{},"), (journal{"{}", unfinished}));
  EXPECT_EQ(elements_of(""), journal{unfinished});
  EXPECT_EQ(elements_of("[12"), journal{"error: decode: the input ended 2 bytes into a message [12]"});
}

}  // namespace
}  // namespace sluice::test::decoder_test
