#include <sluice/codec/varint.hpp>

#include <gtest/gtest.h>

#include <string>

#include "support/thrown_by.hpp"

namespace sluice::test::varint_test {
namespace {

using namespace std::string_view_literals;

TEST(varints, have_the_lowest_digit_first) {
  buffer out;
  write_varint(write_varint(out, 300), 0);
  EXPECT_EQ(out.view(), "\xac\x02\x00"sv);
}

TEST(varints, come_back_from_their_shortest_form_at_each_width) {
  for (std::size_t bits = 1; bits <= 64; ++bits) {
    const std::uint64_t lowest = std::uint64_t{1} << (bits - 1);
    for (const std::uint64_t value : {lowest, lowest | (lowest - 1)}) {
      buffer out;
      EXPECT_EQ(write_varint(out, value).size(), (bits + 6) / 7);
      EXPECT_EQ(read_varint(out.write("rest")), value);
      EXPECT_EQ(out.view(), "rest");
    }
  }
}

TEST(varints, may_be_padded_up_to_the_size_that_is_allowed) {
  EXPECT_EQ(peek_varint("\x81\x80\x00"sv, 3).value, 1U);
  EXPECT_EQ(peek_varint("\x81\x80\x00"sv, 3).size, 3U);
  EXPECT_EQ(peek_varint("\x81\x80\x00"sv, 2).size, 0U);
}

TEST(varints, that_are_cut_short_or_over_64_bits_are_refused_and_stay_unread) {
  for (const std::string& text : {std::string(), std::string("\x80"), std::string(9, '\xff') + '\x02',
                                  std::string(10, '\x80') + '\x01'}) {
    EXPECT_EQ(peek_varint(text, 100).size, 0U);
    bytes input = bytes::copy_of(text);
    EXPECT_EQ(thrown_by([&] { read_varint(input); }).code(), errc::malformed);
    EXPECT_EQ(input.view(), text);
  }
}

}  // namespace
}  // namespace sluice::test::varint_test
