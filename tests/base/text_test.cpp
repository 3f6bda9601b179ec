#include <sluice/base/text.hpp>

#include <gtest/gtest.h>

namespace sluice::test::text_test {

using pairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

TEST(protocol_text, has_a_case_only_in_ascii_letters) {
  EXPECT_EQ(to_lower("@AZ[`az{\xc9"), "@az[`az{\xc9");
  EXPECT_TRUE(equal_ignoring_case("Content-TYPE-az", "content-type-AZ"));
  for (const auto& [left, right] : pairs{{"a", "ab"}, {"@", "`"}, {"[", "{"}, {"-", "\r"}, {"\xc9", "\xe9"}})
    EXPECT_FALSE(equal_ignoring_case(left, right)) << left;
}

TEST(protocol_text, never_starts_with_something_longer) {
  EXPECT_TRUE(starts_with_ignoring_case("Content-Type", "CONTENT-"));
  EXPECT_FALSE(starts_with_ignoring_case("Content", "content-"));
}

TEST(base64, agrees_with_the_vectors_of_rfc_4648) {
  for (const auto& [data, text] : pairs{{"", ""},
                                        {"f", "Zg=="},
                                        {"fo", "Zm8="},
                                        {"foo", "Zm9v"},
                                        {"foob", "Zm9vYg=="},
                                        {"fooba", "Zm9vYmE="},
                                        {"foobar", "Zm9vYmFy"}})
    EXPECT_EQ(to_base64(data), text);
}

TEST(base64, takes_any_byte) { EXPECT_EQ(to_base64(std::string_view("\0\xff\xfe\xfb", 4)), "AP/++w=="); }

}  // namespace sluice::test::text_test
