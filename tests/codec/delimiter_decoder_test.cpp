#include <sluice/codec/delimiter_decoder.hpp>

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::delimiter_decoder_test {
namespace {

using namespace std::literals;
using testing::check_splits;
using testing::embedded_channel;

const std::string too_long = "error: read a frame: it is longer than 4 bytes";

journal frames_of(std::string_view input, const std::vector<std::string>& delimiters,
                  const delimiter_options& options = {}) {
  return check_splits([&](pipeline& p) { p.add(delimiter_decoder(delimiters, options)); }, input);
}

TEST(delimiter_decoder, the_shortest_frame_wins) {
  EXPECT_EQ(frames_of("a;b--c-d;--", {"--", ";"}), (journal{"a", "b", "c-d", ""}));
  EXPECT_EQ(frames_of("1abc2abd", {"b", "abc", "d"}), (journal{"1", "2a", ""}));
}

TEST(delimiter_decoder, of_two_at_the_same_byte_the_first_listed_wins) {
  EXPECT_EQ(frames_of("a\r\nb\rc\r", {"\r\n", "\r"}), (journal{"a", "b", "c"}));
  EXPECT_EQ(frames_of("a\r\nb\r", {"\r", "\r\n"}), (journal{"a", "\nb"}));
}

TEST(delimiter_decoder, finds_a_delimiter_that_overlaps_a_false_start_and_one_that_is_nul) {
  EXPECT_EQ(frames_of("xaaabyaab", {"aab"}), (journal{"xa", "y"}));
  EXPECT_EQ(frames_of("a\0b\0"sv, {"\0"s}), (journal{"a", "b"}));
}

TEST(delimiter_decoder, finds_a_delimiter_at_any_distance) {
  embedded_channel peer([](pipeline& p) { p.add(delimiter_decoder({"never", "\r\n"})); });
  for (std::size_t size = 0; size < 1100; ++size) {
    peer.receive(std::string(size, 'x') + "\r\n");
    ASSERT_EQ(peer.next_read<bytes>().value().size(), size);
  }
}

TEST(delimiter_decoder, can_keep_the_delimiter) {
  EXPECT_EQ(frames_of("1234--b;", {"--", ";"}, {.max_length = 4, .keep_delimiter = true}),
            (journal{"1234--", "b;"}));
}

TEST(delimiter_decoder, a_frame_at_the_limit_passes_and_one_over_it_is_skipped) {
  EXPECT_EQ(frames_of("1234END12345END1234EEND123456EN78ENDokEND123456EN", {"END"}, {.max_length = 4}),
            (journal{"1234", too_long, too_long, too_long, "ok", too_long}));
}

TEST(delimiter_decoder, the_default_limit_is_16_mib_and_is_enforced_before_the_frame_ends) {
  embedded_channel peer([](pipeline& p) { p.add(delimiter_decoder({";"})); });
  peer.receive(std::string(std::size_t{16} << 20, 'x'));
  EXPECT_FALSE(peer.next_error());
  peer.receive("x");
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
}

TEST(delimiter_decoder, an_unterminated_frame_is_an_error_or_is_delivered) {
  EXPECT_EQ(frames_of("a--b-", {"--"}),
            (journal{"a", "error: decode: the input ended 2 bytes into a message [b-]"}));
  EXPECT_EQ(frames_of("a--b-", {"--"}, {.deliver_unterminated = true}), (journal{"a", "b-"}));
  EXPECT_EQ(frames_of("a--", {"--"}, {.deliver_unterminated = true}), journal{"a"});
}

TEST(delimiter_decoder, frames_that_waited_for_a_longer_delimiter_come_out_at_the_end) {
  EXPECT_EQ(frames_of("x;;;", {";;;!", ";"}), (journal{"x", "", ""}));
}

TEST(delimiter_decoder, needs_delimiters_that_are_not_empty) {
  EXPECT_EQ(code_thrown_by([] { delimiter_decoder(std::vector<std::string>()); }),
            std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([] { delimiter_decoder({";", ""}); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::delimiter_decoder_test
