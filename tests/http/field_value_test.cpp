#include <sluice/http/field_value.hpp>

#include <gmock/gmock.h>

#include <array>
#include <string>
#include <vector>

#include <sluice/http/field_syntax.hpp>

namespace sluice::http::field_value_test {
namespace {

using ::testing::HasSubstr;
using expectations = std::vector<std::pair<std::string_view, std::string_view>>;

TEST(field_syntax, a_token_is_visible_ascii_without_delimiters) {
  for (int number = 0; number < 256; ++number) {
    const std::string text(1, static_cast<char>(number));
    const bool is_delimiter = std::string_view(R"~("(),/:;<=>?@[\]{})~").contains(text);
    EXPECT_EQ(is_token(text), number > 32 && number < 127 && !is_delimiter) << number;
    EXPECT_EQ(is_field_value(text), number == '\t' || (number >= 32 && number != 127)) << number;
  }
  EXPECT_FALSE(is_token(""));
}

TEST(field_syntax, one_bad_byte_is_found_at_any_place_in_text_of_any_size) {
  for (std::size_t size = 1; size <= 40; ++size) {
    const std::string good(size, 'a');
    EXPECT_TRUE(is_token(good) && is_field_value(good)) << size;
    for (std::size_t place = 0; place < size; ++place) {
      const std::string bad = std::string(good).replace(place, 1, "\n");
      EXPECT_FALSE(is_token(bad) || is_field_value(bad)) << size << ' ' << place;
    }
  }
}

TEST(comma_lists, split_only_outside_quoted_strings) {
  for (const auto& [list, items] : expectations{
           {"", ""},
           {" , ,\t,", ""},
           {"a,b , c d ,,", "<a><b><c d>"},
           {R"(a;x="1,2", b)", R"(<a;x="1,2"><b>)"},
           {R"("a\",b", "c\\", d)", R"(<"a\",b"><"c\\"><d>)"},
           {R"(a\,b)", R"(<a\><b>)"},
           {R"(a, "b, c\)", R"(<a><"b, c\>)"},
       }) {
    std::string seen;
    for (const std::string_view item : list_items(list)) seen.append("<").append(item).append(">");
    EXPECT_EQ(seen, items);
  }
}

TEST(comma_lists, contain_only_whole_items) {
  EXPECT_TRUE(list_contains("keep-alive, Upgrade", "upgrade"));
  EXPECT_FALSE(list_contains(R"(upgraded, "a, upgrade, b")", "upgrade"));
}

TEST(parameters, are_unquoted_and_only_their_values_keep_their_case) {
  for (const auto& [text, parts] : expectations{
           {"Text/HTML", "text/html"},
           {" text/html ;\tCharSet=UTF-8 ; ;", "text/html<charset|UTF-8>"},
           {R"(attachment; b="x;y=\"z\\\q é"; a="")", R"(attachment<a|><b|x;y="z\q é>)"},
           {"multipart/mixed;boundary=--=_Part/1", "multipart/mixed<boundary|--=_Part/1>"},
           {"permessage-deflate; flag; bits=10", "permessage-deflate<bits|10><flag|>"},
       }) {
    const value_with_parameters parsed = value_with_parameters::parse(text).value();
    std::string seen = parsed.value;
    for (const auto& [name, value] : parsed.parameters) {
      seen.append("<").append(name).append("|").append(value).append(">");
    }
    EXPECT_EQ(seen, parts);
  }
}

TEST(parameters, are_found_in_any_letter_case) {
  const auto parsed = value_with_parameters::parse(R"(a; path="C:\b\")", backslash::is_literal).value();
  EXPECT_EQ(parsed.parameter("PATH"), R"(C:\b\)");
  EXPECT_EQ(parsed.parameter("other"), std::nullopt);
}

TEST(parameters, that_are_malformed_give_an_error_that_names_the_cause) {
  for (const auto& [text, cause] : expectations{
           {"", "must start with"},
           {"text/", "must start with"},
           {"a/b/c", "must start with"},
           {"a/b, c/d", "must start with"},
           {R"(a; b="c)", "no end"},
           {R"(a; b="c\")", "no end"},
           {R"(a; b="c"d)", "name=value"},
           {"a; b = c", "name=value"},
           {"a; b=c d", "name=value"},
           {"a; =c", "name=value"},
           {"a; b=1; B=2", "'b' comes twice"},
           {"a; b=\"\n\"", "control character"},
       }) {
    const auto parsed = value_with_parameters::parse(text);
    ASSERT_FALSE(parsed) << text;
    EXPECT_THAT(parsed.error().message(), HasSubstr(cause));
  }
}

TEST(content_codings, are_chosen_by_weight_and_then_by_our_order) {
  constexpr std::array<std::string_view, 2> offered{"br", "gzip"};
  for (const auto& [accepted, chosen] : expectations{
           {"", "identity"},
           {"deflate", "identity"},
           {"gzip, deflate, br", "br"},
           {"GZIP", "gzip"},
           {"x-gzip", "gzip"},
           {"*", "br"},
           {"br;q=0.5, gzip ; Q=0.501", "gzip"},
           {"br;q=0.09, gzip;q=0.1", "gzip"},
           {"br;q=1.000, gzip;q=1.", "br"},
           {"gzip;q=0.001", "gzip"},
           {"gzip;q=0.5, identity", "identity"},
           {"identity, gzip", "gzip"},
           {"gzip;q=0", "identity"},
           {"*, br;q=0.0", "gzip"},
           {"*;q=0, identity;q=0.1", "identity"},
           {"*;q=0", "none"},
           {"deflate, identity;q=0", "none"},
           {"br;q=1.001, br;q=2, br;q=-1, br;q=0.1234, br;q=, br;q=0.x, br;level=1", "identity"},
       }) {
    EXPECT_EQ(choose_coding(accepted, offered).value_or("none"), chosen) << accepted;
  }
}

}  // namespace
}  // namespace sluice::http::field_value_test
