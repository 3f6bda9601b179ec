#include <sluice/codec/string_decoder.hpp>

#include <gtest/gtest.h>

#include <string>

#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::string_decoder_test {
namespace {

using testing::check_splits;
using testing::embedded_channel;

const std::string mixed = "aé€😀z";

TEST(string_decoder, with_no_framer_it_never_splits_a_character) {
  const auto by_character = [](context& ctx, const std::string& text) {
    for (std::size_t first = 0, next = 1; first < text.size(); first = next++) {
      while (next < text.size() && (text[next] & 0xc0) == 0x80) ++next;
      ctx.pass(text.substr(first, next - first));
    }
  };
  EXPECT_EQ(check_splits([&](pipeline& p) { p.add(string_decoder()).add(by_character); }, mixed + "😀€"),
            (journal{"a", "é", "€", "😀", "z", "😀", "€"}));
}

TEST(string_decoder, behind_a_framer_each_frame_is_one_string_even_if_it_ends_inside_a_character) {
  EXPECT_EQ(check_splits([](pipeline& p) { p.add(line_decoder()).add(string_decoder()); },
                         mixed + "\nx\xe2\x82\n\ny\n"),
            (journal{mixed, "x\xe2\x82", "", "y"}));
}

TEST(string_decoder, bytes_that_are_not_utf8_pass_unchanged) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(string_decoder()).add(collector(seen)); });
  for (const char* read : {"\xff", "\x80\x80\x80\x80", "\xe2", "z"}) peer.receive(read);
  EXPECT_EQ(seen, (journal{"\xff", "\x80\x80\x80\x80", "\xe2z"}));
}

TEST(string_decoder, input_that_ends_inside_a_character_is_an_error_with_the_leftover) {
  embedded_channel peer([](pipeline& p) { p.add(string_decoder()); });
  peer.receive("a\xf0\x9f\x98");
  peer.receive_fin();
  EXPECT_EQ(peer.next_read<std::string>(), "a");
  const error failure = peer.next_error().value();
  EXPECT_EQ(failure.code(), errc::truncated);
  EXPECT_EQ(failure.leftover(), "\xf0\x9f\x98");
}

TEST(string_decoder, hands_on_a_part_of_a_character_when_it_is_removed) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add("text", string_decoder()).add(collector(seen)); });
  peer.receive("a\xe2\x82");
  peer.pipeline().remove("text");
  peer.receive("\xac");
  EXPECT_EQ(seen, (journal{"a", "\xe2\x82", "\xac"}));
}

}  // namespace
}  // namespace sluice::test::string_decoder_test
