// The places where a cut in the input is most likely to change what a decoder makes of it.

#include <gtest/gtest.h>

#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/length_field_codec.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::split_input_test {
namespace {

using namespace std::literals;

/// Throws unless every split of `input` gives the same.
template <class Decoder>
journal at_every_split(const Decoder& prototype, std::string_view input) {
  return testing::check_splits([&](pipeline& p) { p.add(Decoder(prototype)); }, input);
}

TEST(a_split, between_cr_and_lf_changes_nothing) {
  EXPECT_EQ(at_every_split(line_decoder(), "a\r\n\r\nb\r\n"), (journal{"a", "", "b"}));
  EXPECT_EQ(at_every_split(delimiter_decoder({"\r\n", "\r"}), "a\r\nb\rc\r\n"), (journal{"a", "b", "c"}));
}

TEST(a_split, inside_a_length_changes_nothing) {
  const std::string body(258, 'x');
  EXPECT_EQ(at_every_split(length_field_decoder(), "\0\0\1\2"s + body + "\0\0\0\1y"s), (journal{body, "y"}));
}

TEST(a_split, exactly_at_the_limit_changes_nothing) {
  const std::string long_line = "error: read a line: it is longer than 2 bytes";
  const std::string long_frame = "error: read a frame: it is longer than 2 bytes";
  EXPECT_EQ(at_every_split(line_decoder({.max_length = 2}), "ab\r\nabc\r\n"), (journal{"ab", long_line}));
  EXPECT_EQ(at_every_split(delimiter_decoder({"--"}, {.max_length = 2}), "ab--abc--"),
            (journal{"ab", long_frame}));
  EXPECT_EQ(at_every_split(length_field_decoder({.width = 1, .max_length = 2}), "\2xy\3xyz"),
            (journal{"xy", long_frame}));
}

}  // namespace
}  // namespace sluice::test::split_input_test
