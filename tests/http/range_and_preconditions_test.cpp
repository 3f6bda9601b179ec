#include <gtest/gtest.h>

#include <string>
#include <vector>

#include <sluice/http/preconditions.hpp>
#include <sluice/http/range.hpp>

namespace sluice::http::range_and_preconditions_test {
namespace {

using namespace std::chrono_literals;
using enum precondition_verdict;
using range_list = std::vector<byte_range>;

TEST(byte_ranges, select_what_lies_inside_the_representation) {
  for (const auto& [text, ranges] : std::vector<std::pair<std::string_view, range_list>>{
           {"bytes=0-499", {{0, 500}}},
           {"Bytes=9500-", {{9500, 500}}},
           {"bytes=-500", {{9500, 500}}},
           {"bytes=9999-10000", {{9999, 1}}},
           {"bytes=-20000", {{0, 10000}}},
           {"bytes=0-0,-1", {{0, 1}, {9999, 1}}},
           {"bytes= 4500-5499, ,0-999", {{4500, 1000}, {0, 1000}}},
           {"bytes=500-700,601-999", {{500, 201}, {601, 399}}},
           {"bytes=10000-,-0,5-5", {{5, 1}}},
           {"bytes=1-99999999999999999999999", {{1, 9999}}},
           {"bytes=-18446744073709551617", {{0, 10000}}},
       }) {
    EXPECT_EQ(select_ranges(text, 10000), ranges) << text;
  }
}

TEST(byte_ranges, that_all_lie_past_the_end_are_unsatisfiable) {
  for (const char* text : {"bytes=10-", "bytes=10-20,-0", "bytes=18446744073709551616-"}) {
    EXPECT_EQ(select_ranges(text, 10), range_list()) << text;
  }
}

TEST(byte_ranges, that_are_malformed_are_ignored) {
  for (const char* text : {"", "bytes", "bytes=", "bytes=,", "bytes=-", "bytes=5", "bytes=5-4", "bytes=--1",
                           "bytes=+1-2", "bytes=1 - 2", "bytes=0-1,x", "bytes =0-1", "lines=0-1", "0-1"}) {
    EXPECT_EQ(select_ranges(text, 10), std::nullopt) << text;
  }
}

TEST(byte_ranges, of_an_empty_representation_are_ignored) {
  EXPECT_EQ(select_ranges("bytes=-1", 0), std::nullopt);
  EXPECT_EQ(select_ranges("bytes=0-", 0), std::nullopt);
}

TEST(byte_ranges, cannot_multiply_the_cost_of_a_request) {
  EXPECT_EQ(select_ranges("bytes=0-,0-0", 100), std::nullopt);
  std::string sixteen = "bytes=";
  for (int i = 0; i < 16; ++i) sixteen += "0-0,";
  EXPECT_EQ(select_ranges(sixteen, 100).value().size(), 16U);
  EXPECT_EQ(select_ranges(sixteen + "0-0", 100), std::nullopt);
}

TEST(byte_ranges, are_described_by_their_first_and_last_byte) {
  EXPECT_EQ(format_content_range({42, 1192}, 1234), "bytes 42-1233/1234");
  EXPECT_EQ(format_unsatisfied_range(1234), "bytes */1234");
  const byte_range_framing framing{.boundary = "B", .media_type = "text/plain", .total = 9};
  EXPECT_EQ(framing.content_type(), "multipart/byteranges; boundary=B");
  EXPECT_EQ(framing.head({1, 2}) + "xy" + framing.end(),
            "\r\n--B\r\nContent-Type: text/plain\r\nContent-Range: bytes 1-2/9\r\n\r\nxy\r\n--B--\r\n");
}

constexpr std::string_view earlier = "Sun, 06 Nov 1994 08:49:36 GMT";
constexpr std::string_view same = "Sun, 06 Nov 1994 08:49:37 GMT";
constexpr std::string_view later = "Sun, 06 Nov 1994 08:49:38 GMT";
constexpr date modified(784111777s);

constexpr validators strong{.entity_tag = R"("a")", .last_modified = modified};
constexpr validators weak{.entity_tag = R"(W/"a")"};
constexpr validators missing{.exists = false};

struct conditional_case {
  std::string_view method_name;
  preconditions asked;
  validators current;
  precondition_verdict verdict;
};

void expect_verdicts(const std::vector<conditional_case>& cases) {
  for (const conditional_case& each : cases) {
    EXPECT_EQ(check_preconditions(each.method_name, each.asked, each.current, modified + 1h), each.verdict)
        << "row " << &each - cases.data();
  }
}

TEST(conditional_requests, if_match_compares_strongly) {
  expect_verdicts({
      {"PUT", {.if_match = R"("a")"}, strong, proceed},
      {"PUT", {.if_match = R"("x,y" , "z\",,"a")"}, strong, proceed},
      {"PUT", {.if_match = R"("A")"}, strong, failed},
      {"GET", {.if_match = R"(W/"a")"}, strong, failed},
      {"PUT", {.if_match = R"("a")"}, weak, failed},
      {"PUT", {.if_match = "a"}, strong, failed},
      {"PUT", {.if_match = R"("a)"}, strong, failed},
      {"PUT", {.if_match = ""}, strong, failed},
      {"PUT", {.if_match = R"("")"}, {}, failed},
      {"PUT", {.if_match = "*"}, {}, proceed},
      {"PUT", {.if_match = "*"}, missing, failed},
  });
}

TEST(conditional_requests, if_none_match_compares_weakly) {
  expect_verdicts({
      {"GET", {.if_none_match = R"("b", W/"a")"}, strong, not_modified},
      {"HEAD", {.if_none_match = R"("a")"}, weak, not_modified},
      {"GET", {.if_none_match = R"("b", "*")"}, strong, proceed},
      {"POST", {.if_none_match = R"("a")"}, strong, failed},
      {"PUT", {.if_none_match = "*"}, strong, failed},
      {"PUT", {.if_none_match = "*"}, missing, proceed},
  });
}

TEST(conditional_requests, dates_count_only_if_both_are_known) {
  expect_verdicts({
      {"GET", {.if_modified_since = earlier}, strong, proceed},
      {"GET", {.if_modified_since = same}, strong, not_modified},
      {"HEAD", {.if_modified_since = later}, strong, not_modified},
      {"POST", {.if_modified_since = same}, strong, proceed},
      {"GET", {.if_modified_since = "today"}, strong, proceed},
      {"GET", {.if_modified_since = same}, weak, proceed},
      {"PUT", {.if_unmodified_since = earlier}, strong, failed},
      {"PUT", {.if_unmodified_since = same}, strong, proceed},
      {"PUT", {.if_unmodified_since = "today"}, strong, proceed},
      {"PUT", {.if_unmodified_since = earlier}, weak, proceed},
  });
}

TEST(conditional_requests, if_range_needs_the_same_strong_validator) {
  expect_verdicts({
      {"GET", {.if_range = R"("a")"}, strong, proceed},
      {"GET", {.if_range = same}, strong, proceed},
      {"GET", {.if_range = R"("b")"}, strong, ignore_range},
      {"GET", {.if_range = R"(W/"a")"}, weak, ignore_range},
      {"GET", {.if_range = R"("a")"}, weak, ignore_range},
      {"GET", {.if_range = later}, strong, ignore_range},
      {"GET", {.if_range = ""}, {}, ignore_range},
      {"PUT", {.if_range = R"("b")"}, strong, proceed},
  });
  EXPECT_EQ(check_preconditions("GET", {.if_range = same}, strong, modified), ignore_range);
}

TEST(conditional_requests, are_evaluated_in_the_order_of_rfc_9110) {
  expect_verdicts({
      {"GET", {}, strong, proceed},
      {"GET", {.if_match = R"("a")", .if_unmodified_since = earlier}, strong, proceed},
      {"GET", {.if_match = R"("b")", .if_none_match = R"("a")"}, strong, failed},
      {"GET", {.if_match = R"("a")", .if_none_match = R"("a")"}, strong, not_modified},
      {"GET", {.if_unmodified_since = earlier, .if_none_match = R"("a")"}, strong, failed},
      {"GET", {.if_none_match = R"("b")", .if_modified_since = same}, strong, proceed},
      {"GET", {.if_none_match = R"("a")", .if_modified_since = earlier}, strong, not_modified},
      {"GET", {.if_modified_since = same, .if_range = R"("b")"}, strong, not_modified},
      {"OPTIONS", {.if_match = R"("b")"}, strong, proceed},
  });
}

}  // namespace
}  // namespace sluice::http::range_and_preconditions_test
