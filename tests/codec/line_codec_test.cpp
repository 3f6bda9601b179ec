#include <sluice/codec/line_codec.hpp>

#include <gtest/gtest.h>

#include <string>

#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::line_codec_test {
namespace {

using testing::check_splits;
using testing::embedded_channel;
using testing::output_end;

const std::string too_long = "error: read a line: it is longer than 4 bytes";

journal lines_of(std::string_view input, const line_options& options = {}) {
  return check_splits([&](pipeline& p) { p.add(line_decoder(options)); }, input);
}

TEST(line_decoder, lines_end_with_lf_or_crlf) {
  EXPECT_EQ(lines_of("one\ntwo\r\n\n\r\na\rb\r\r\n"), (journal{"one", "two", "", "", "a\rb\r"}));
}

TEST(line_decoder, that_requires_crlf_delivers_nothing_behind_a_bare_lf) {
  EXPECT_EQ(lines_of("one\r\n\r\ntwo\n.\r\n", {.require_crlf = true}),
            (journal{"one", "", "error: read a line: it ends with LF, and not with CRLF"}));
  EXPECT_EQ(lines_of("12345\n\n.\r\nnext\r\n", {.max_length = 4, .require_crlf = true}),
            (journal{too_long, "next"}));
}

TEST(line_codec, that_requires_crlf_writes_it_too) {
  testing::embedded_channel peer([](pipeline& p) { p.add(line_codec({.require_crlf = true})); });
  peer.channel().write("250 OK");
  EXPECT_EQ(peer.sent(), "250 OK\r\n");
}

TEST(line_decoder, takes_the_largest_size_as_its_limit) {
  EXPECT_EQ(lines_of("one\ntwo\n", {.max_length = SIZE_MAX}), (journal{"one", "two"}));
}

TEST(line_decoder, can_keep_the_ending_which_does_not_count_towards_the_limit) {
  EXPECT_EQ(lines_of("1234\n1234\r\n", {.max_length = 4, .keep_ending = true}),
            (journal{"1234\n", "1234\r\n"}));
}

TEST(line_decoder, a_line_at_the_limit_passes_and_one_over_it_is_skipped) {
  EXPECT_EQ(lines_of("1234\r\n12345\n1234\n12345\r\n1234\r\r\n123456789012\nok\n", {.max_length = 4}),
            (journal{"1234", too_long, "1234", too_long, too_long, too_long, "ok"}));
}

TEST(line_decoder, the_default_limit_is_8_kib_and_is_enforced_before_the_line_ends) {
  embedded_channel peer([](pipeline& p) { p.add(line_decoder()); });
  const std::string longest(8192, 'x');
  peer.receive(longest + "\r\n" + longest);
  EXPECT_EQ(peer.next_read<bytes>().value().size(), 8192U);
  EXPECT_FALSE(peer.next_error());
  peer.receive("x");
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(line_decoder, input_that_ends_inside_a_line_is_an_error_with_the_leftover) {
  EXPECT_EQ(lines_of("one\ntw\r"),
            (journal{"one", "error: decode: the input ended 3 bytes into a message [tw\r]"}));
}

TEST(line_decoder, a_too_long_line_that_never_ends_is_one_error) {
  EXPECT_EQ(lines_of("123456789", {.max_length = 4}), journal{too_long});
}

TEST(line_decoder, can_deliver_an_unterminated_line_within_the_limit) {
  const line_options options{.max_length = 4, .deliver_unterminated = true};
  EXPECT_EQ(lines_of("a\n1234", options), (journal{"a", "1234"}));
  EXPECT_EQ(lines_of("a\n", options), journal{"a"});
  EXPECT_EQ(lines_of("1234\r", options), journal{too_long});
  EXPECT_EQ(lines_of("1234567", options), journal{too_long});
}

TEST(line_encoder, ends_each_write_with_lf_or_crlf) {
  embedded_channel lf([](pipeline& p) { p.add(line_encoder()); });
  embedded_channel crlf([](pipeline& p) { p.add(line_encoder({.write_crlf = true})); });
  for (const char* line : {"one", ""}) {
    lf.channel().write(line);
    crlf.channel().write(line);
  }
  EXPECT_EQ(lf.sent(), "one\n\n");
  EXPECT_EQ(crlf.sent(), "one\r\n\r\n");
}

TEST(line_encoder, refuses_a_line_break_in_any_part_unless_allowed) {
  embedded_channel strict([](pipeline& p) { p.add(line_encoder()); });
  chain smuggled = bytes::copy_of("a");
  smuggled.append(bytes::copy_of("\nQUIT"));
  strict.channel().write(smuggled.share());
  EXPECT_EQ(code_of(strict.next_error()), errc::malformed);
  EXPECT_EQ(strict.sent(), "");

  embedded_channel lax([](pipeline& p) { p.add(line_encoder({.allow_line_breaks = true})); });
  lax.channel().write(smuggled.share());
  EXPECT_EQ(lax.sent(), "a\nQUIT\n");
}

TEST(line_codec, echoing_a_line_does_not_write_over_the_input_behind_it) {
  embedded_channel peer([](pipeline& p) {
    p.add(line_codec({.write_crlf = true})).add([](context& ctx, bytes line) { ctx.write(std::move(line)); });
  });
  peer.receive("one\ntwo\nthr");
  peer.receive("ee\n");
  EXPECT_EQ(peer.sent(), "one\r\ntwo\r\nthree\r\n");
}

}  // namespace
}  // namespace sluice::test::line_codec_test
