#include <gmock/gmock.h>

#include <array>
#include <ctime>
#include <string>
#include <vector>

#include <sluice/http/cookie.hpp>
#include <sluice/http/date.hpp>

#include "support/thrown_by.hpp"

namespace sluice::http::cookie_and_date_test {
namespace {

using namespace std::chrono_literals;
using std::chrono::January;
using std::chrono::sys_days;
using ::testing::HasSubstr;

constexpr date rfc_example(784111777s);
constexpr date in_2030 = sys_days(2030y / January / 1);

TEST(dates, are_written_as_the_c_library_writes_them_and_read_back) {
  for (std::time_t second = -2'000'000'000; second < 8'000'000'000; second += 3'333'331) {
    std::tm calendar{};
    std::array<char, 64> expected{};
    ASSERT_NE(
        std::strftime(expected.data(), expected.size(), "%a, %d %b %Y %T GMT", gmtime_r(&second, &calendar)),
        0U);
    const date when{std::chrono::seconds(second)};
    ASSERT_EQ(format_date(when).to_string(), expected.data());
    ASSERT_EQ(parse_date(expected.data()), when);
  }
}

TEST(dates, that_do_not_fit_become_the_nearest_that_does) {
  EXPECT_EQ(format_date(date::max()).to_string(), "Fri, 31 Dec 9999 23:59:59 GMT");
  EXPECT_EQ(format_date(date::min()).to_string(), "Sat, 01 Jan 0000 00:00:00 GMT");
}

TEST(dates, are_read_in_all_three_forms) {
  for (const char* text : {"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT",
                           "Sun Nov  6 08:49:37 1994", " Sun Nov 06 08:49:37 1994 "}) {
    EXPECT_EQ(parse_date(text, in_2030), rfc_example) << text;
  }
  EXPECT_EQ(parse_date("Sat, 31 Dec 2016 23:59:60 GMT"), sys_days(2017y / January / 1));
}

TEST(dates, with_a_short_year_are_at_most_50_years_ahead) {
  EXPECT_EQ(parse_date("Monday, 01-Jan-80 00:00:00 GMT", in_2030), sys_days(2080y / January / 1));
  EXPECT_EQ(parse_date("Thursday, 01-Jan-81 00:00:00 GMT", in_2030), sys_days(1981y / January / 1));
}

TEST(dates, that_are_malformed_or_impossible_are_refused) {
  for (const char* text :
       {"", "0", "Sun, 06 Nov 1994 08:49:37", "Sun, 06 Nov 1994 08:49:37 UTC", "Sun, 6 Nov 1994 08:49:37 GMT",
        "Sun, 06 Nov 94 08:49:37 GMT", "Sun, 06 nov 1994 08:49:37 GMT", "Son, 06 Nov 1994 08:49:37 GMT",
        "Sun, 06-Nov-94 08:49:37 GMT", "Sun, 31 Nov 1994 08:49:37 GMT", "Sun, 00 Nov 1994 08:49:37 GMT",
        "Mon, 29 Feb 2100 00:00:00 GMT", "Sun, 06 Nov 1994 24:00:00 GMT", "Sun, 06 Nov 1994 08:60:00 GMT",
        "Sun, 06 Nov 1994 08:49:61 GMT", "Sun, 06 Nov 1994 08:49:37 GMT, Sun, 06 Nov 1994 08:49:37 GMT"}) {
    EXPECT_EQ(parse_date(text), std::nullopt) << text;
  }
}

TEST(cookies, are_read_in_order_past_odd_ones) {
  for (const auto& [text, pairs] : std::vector<std::pair<std::string_view, std::vector<cookie_pair>>>{
           {"", {}},
           {"SID=31d4; lang=en-US", {{"SID", "31d4"}, {"lang", "en-US"}}},
           {" a = 1 ;;a=;b=x=y;", {{"a", "1"}, {"a", ""}, {"b", "x=y"}}},
           {"alone; =nameless; a=%20+", {{"a", "%20+"}}},
           {R"(a="1"; b="; c={"x":1, "y":2})", {{"a", "1"}, {"b", "\""}, {"c", R"({"x":1, "y":2})"}}},
       }) {
    EXPECT_EQ(parse_cookies(text), pairs) << text;
  }
}

TEST(cookies, are_found_by_their_exact_name) {
  EXPECT_EQ(find_cookie("xid=0; ID=1; id=2; id=3", "id"), "2");
  EXPECT_EQ(find_cookie("a=id", "id"), std::nullopt);
}

TEST(cookies, are_set_with_safe_defaults) {
  EXPECT_EQ(format_set_cookie({.name = "__Host-id", .value = "a1"}),
            "__Host-id=a1; Path=/; Secure; HttpOnly; SameSite=Lax");
}

TEST(cookies, are_set_with_the_attributes_that_are_asked_for) {
  EXPECT_EQ(
      format_set_cookie({.name = "a",
                         .value = "b=",
                         .path = "/app",
                         .domain = "example.com",
                         .max_age = 1h,
                         .expires = rfc_example,
                         .same_site = cross_site::none,
                         .partitioned = true}),
      "a=b=; Path=/app; Domain=example.com; Max-Age=3600; Expires=Sun, 06 Nov 1994 08:49:37 GMT; Secure; "
      "HttpOnly; SameSite=None; Partitioned");
  EXPECT_EQ(format_set_cookie({.name = "a",
                               .path = "",
                               .max_age = -1s,
                               .secure = false,
                               .http_only = false,
                               .same_site = cross_site::strict}),
            "a=; Max-Age=0; SameSite=Strict");
  EXPECT_NO_THROW(format_set_cookie({.name = "a", .value = std::string(4095, 'x')}));
}

TEST(cookies, that_would_break_the_field_or_be_dropped_are_refused) {
  for (const auto& row : std::vector<std::pair<cookie, std::string_view>>{
           {{.name = ""}, "must be a token"},
           {{.name = "a=b"}, "must be a token"},
           {{.name = "a", .value = "b;Domain=c"}, "set the cookie a: a value is"},
           {{.name = "a", .value = "b\r\nX:y"}, "a value is"},
           {{.name = "a", .value = "b c"}, "a value is"},
           {{.name = "a", .value = "é"}, "a value is"},
           {{.name = "a", .value = std::string(4096, 'x')}, "at most 4096 bytes"},
           {{.name = "a", .path = "b"}, "must start with '/'"},
           {{.name = "a", .path = "/;b"}, "a path is"},
           {{.name = "a", .path = "/\n"}, "a path is"},
           {{.name = "a", .path = std::string(1025, '/')}, "at most 1024 bytes"},
           {{.name = "a", .domain = "b:80"}, "a domain is"},
           {{.name = "a", .secure = false, .same_site = cross_site::none}, "must be secure"},
           {{.name = "a", .secure = false, .partitioned = true}, "must be secure"},
           {{.name = "__secure-a", .secure = false}, "must be secure"},
           {{.name = "__Host-a", .secure = false}, "must be secure"},
           {{.name = "__Host-a", .path = "/b"}, "the path '/' and no domain"},
           {{.name = "__Host-a", .domain = "b"}, "the path '/' and no domain"},
       }) {
    EXPECT_THAT(test::thrown_by([&] { format_set_cookie(row.first); }).message(), HasSubstr(row.second));
  }
}

}  // namespace
}  // namespace sluice::http::cookie_and_date_test
