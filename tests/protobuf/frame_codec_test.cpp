#include <gtest/gtest.h>

#include <sluice/protobuf.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::frame_codec_test {
namespace {

using namespace std::string_literals;
using testing::embedded_channel;

const std::string too_long = "error: read a message: it is longer than 3 bytes";

journal frames_of(std::string_view input, const protobuf::options& limits = {}) {
  return testing::check_splits([&](pipeline& p) { p.add(protobuf::frame_decoder(limits)); }, input);
}

TEST(varint_frames, may_be_empty_and_have_a_length_of_several_bytes) {
  const std::string body(130, 'x');
  EXPECT_EQ(frames_of("\2hi\0\x82\1"s + body + "\0"s), (journal{"hi", "", body, ""}));
}

TEST(varint_frames, may_have_a_length_that_is_padded_to_five_bytes) {
  EXPECT_EQ(frames_of("\x82\x80\x80\x80\0hi"s), journal{"hi"});
}

TEST(varint_frames, end_the_stream_at_a_length_of_more_than_five_bytes) {
  EXPECT_EQ(frames_of("\1x\x81\x80\x80\x80\x80\0y\1z"s),
            (journal{"x", "error: read a message: its length is a varint of more than 5 bytes"}));
}

TEST(varint_frames, pass_at_the_limit_and_are_skipped_over_it) {
  EXPECT_EQ(frames_of("\3xyz\4\1\1\1\1\x80\1" + std::string(128, '\1') + "\2ok", {.max_length = 3}),
            (journal{"xyz", too_long, too_long, "ok"}));
}

TEST(varint_frames, do_not_wrap_around_at_32_bits) {
  EXPECT_EQ(frames_of("\x81\x80\x80\x80\x10x\1y", {.max_length = 3}), journal{too_long});
}

TEST(varint_frames, are_refused_by_their_length_alone_at_over_16_mib) {
  embedded_channel peer([](pipeline& p) { p.add(protobuf::frame_decoder()); });
  peer.receive("\x80\x80\x80\x08" + std::string(default_frame_limit, 'x'));
  EXPECT_EQ(peer.next_read<bytes>().value().size(), default_frame_limit);
  peer.receive("\x81\x80\x80\x08");
  EXPECT_EQ(peer.next_error(), errc::too_long);
}

TEST(varint_frames, are_never_longer_than_the_format_allows) {
  EXPECT_EQ(frames_of("\x80\x80\x80\x80\x08", {.max_length = SIZE_MAX}),
            journal{"error: read a message: it is longer than 2147483647 bytes"});
}

TEST(varint_frames, that_are_cut_short_are_an_error_with_the_leftover) {
  EXPECT_EQ(frames_of("\3xy"), journal{"error: decode: the input ended 3 bytes into a message [\3xy]"});
  EXPECT_EQ(frames_of("\x80"), journal{"error: decode: the input ended 1 bytes into a message [\x80]"});
}

TEST(varint_frames, are_written_alike_in_place_and_as_chains) {
  const std::pair<std::size_t, std::string> cases[] = {// NOLINT(*-avoid-c-arrays)
                                                       {0, "\0"s},
                                                       {127, "\x7f"},
                                                       {128, "\x80\1"},
                                                       {16383, "\xff\x7f"},
                                                       {16384, "\x80\x80\1"}};
  for (const auto& [size, prefix] : cases) {
    const std::string body(size, 'x');
    embedded_channel peer([&](pipeline& p) {
      p.add(protobuf::frame_codec()).add([&](context& ctx, bytes /*asked*/) {
        ctx.write(chain::copy_of(body));
        ctx.write(body);
      });
    });
    peer.receive("\1?");
    const std::string frame = prefix + body;
    EXPECT_EQ(peer.sent(), frame + frame) << size;
  }
}

}  // namespace
}  // namespace sluice::test::frame_codec_test
