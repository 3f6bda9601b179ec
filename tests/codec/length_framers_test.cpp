#include <gtest/gtest.h>

#include <bit>
#include <string>

#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/codec/length_field_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::length_framers_test {
namespace {

using namespace std::literals;
using testing::check_splits;
using testing::embedded_channel;

journal frames_of(std::string_view input, const length_field_options& options) {
  return check_splits([&](pipeline& p) { p.add(length_field_decoder(options)); }, input);
}

/// A length field for a value below 256.
std::string field_of(char value, std::uint32_t width, std::endian order) {
  const std::string zeros(width - 1, '\0');
  return order == std::endian::big ? zeros + value : value + zeros;
}

TEST(fixed_length_decoder, cuts_equal_frames_and_reports_the_rest) {
  EXPECT_EQ(check_splits([](pipeline& p) { p.add(fixed_length_decoder(3)); }, "abcdefgh"),
            (journal{"abc", "def", "error: decode: the input ended 2 bytes into a message [gh]"}));
  EXPECT_EQ(code_thrown_by([] { fixed_length_decoder(0); }), std::errc::invalid_argument);
}

TEST(length_field_codec, reads_and_writes_every_width_in_both_orders) {
  for (const std::uint32_t width : {1U, 2U, 3U, 4U, 8U}) {
    for (const std::endian order : {std::endian::big, std::endian::little}) {
      const length_field_options options{.width = width, .order = order};
      const std::string wire = field_of(3, width, order) + "abc" + field_of(0, width, order);
      EXPECT_EQ(frames_of(wire, options), (journal{"abc", ""})) << width;
      embedded_channel peer([&](pipeline& p) { p.add(length_field_codec(options)); });
      peer.channel().write("abc");
      peer.channel().write("");
      EXPECT_EQ(peer.sent(), wire);
    }
  }
}

TEST(length_field_decoder, follows_offset_adjustment_and_strip) {
  EXPECT_EQ(frames_of("HH\2abHH\1c", {.offset = 2, .width = 1}), (journal{"ab", "c"}));
  EXPECT_EQ(frames_of("HH\2ab", {.offset = 2, .width = 1, .strip = 0}), journal{"HH\2ab"});
  EXPECT_EQ(frames_of("HH\2ab", {.offset = 2, .width = 1, .strip = 4}), journal{"b"});
  EXPECT_EQ(frames_of("\0\4ab\0\2"sv, {.width = 2, .adjustment = -2}), (journal{"ab", ""}));
  EXPECT_EQ(frames_of("\2Tab", {.width = 1, .adjustment = 1}), journal{"Tab"});
}

TEST(length_field_decoder, a_frame_at_the_limit_passes_and_one_over_it_is_skipped) {
  EXPECT_EQ(frames_of("\4wxyz\5\1\1\1\1\1\2ok", {.width = 1, .max_length = 4}),
            (journal{"wxyz", "error: read a frame: it is longer than 4 bytes", "ok"}));
}

TEST(length_field_decoder, the_default_limit_is_16_mib_and_is_enforced_from_the_header_alone) {
  embedded_channel peer([](pipeline& p) { p.add(length_field_decoder()); });
  peer.receive("\1\0\0\0"sv);
  peer.receive(std::string(std::size_t{16} << 20, 'x'));
  EXPECT_EQ(peer.next_read<bytes>().value().size(), std::size_t{16} << 20);
  peer.receive("\1\0\0\1"sv);
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
}

TEST(length_field_decoder, the_largest_field_does_not_wrap_round) {
  EXPECT_EQ(frames_of(std::string(8, '\xff') + "rest", {.width = 8, .adjustment = 2}),
            journal{"error: read a frame: it is longer than 16777216 bytes"});
}

TEST(length_field_decoder, nothing_is_reserved_for_a_length_that_is_only_declared) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(length_field_decoder({.width = 8, .max_length = std::size_t{1} << 60})).add(collector(seen));
  });
  peer.receive("\1\0\0\0\0\0\0\0"sv);  // More than any machine could reserve.
  peer.receive("body");
  peer.receive_fin();
  EXPECT_EQ(seen, (journal{"error: decode: the input ended 12 bytes into a message", "FIN"}));
}

TEST(length_field_decoder, a_length_too_small_for_the_header_is_malformed) {
  const std::string too_small = "error: read a frame: its length field of 1 is too small for its header";
  EXPECT_EQ(frames_of("\0\3a\0\1\0\3b"sv, {.width = 2, .adjustment = -2}), (journal{"a", too_small}));
  EXPECT_EQ(frames_of("\1a\3xyz", {.width = 1, .strip = 3}), (journal{too_small, "z"}));
}

TEST(length_field_decoder, input_that_ends_inside_a_header_or_a_body_carries_the_leftover) {
  EXPECT_EQ(frames_of("\1", {.width = 2}),
            journal{"error: decode: the input ended 1 bytes into a message [\1]"});
  EXPECT_EQ(frames_of("\3xy", {.width = 1}),
            journal{"error: decode: the input ended 3 bytes into a message [\3xy]"});
}

TEST(length_field_codec, options_that_cannot_work_are_refused) {
  for (const std::uint32_t width : {0U, 5U, 9U}) {
    EXPECT_EQ(code_thrown_by([&] { length_field_decoder({.width = width}); }), std::errc::invalid_argument);
    EXPECT_EQ(code_thrown_by([&] { length_field_encoder({.width = width}); }), std::errc::invalid_argument);
  }
  EXPECT_EQ(code_thrown_by([] { length_field_encoder({.offset = 1}); }), std::errc::invalid_argument);
}

TEST(length_field_encoder, a_body_that_does_not_fit_the_field_fails_and_sends_nothing) {
  embedded_channel peer([](pipeline& p) { p.add(length_field_encoder({.width = 1, .adjustment = -1})); });
  peer.channel().write(std::string(254, 'x'));
  peer.channel().write(std::string(255, 'y'));
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
  EXPECT_EQ(peer.sent(), "\xff" + std::string(254, 'x'));
}

TEST(length_field_encoder, leaves_memory_that_others_share_untouched) {
  embedded_channel peer([](pipeline& p) { p.add(length_field_encoder({.width = 1})); });
  const bytes shared = bytes::copy_of("wxyz");
  peer.channel().write(shared.slice(2));
  EXPECT_EQ(peer.sent(), "\2yz");
  EXPECT_EQ(shared.view(), "wxyz");
}

}  // namespace
}  // namespace sluice::test::length_framers_test
