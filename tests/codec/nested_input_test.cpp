// A handler in front of a decoder may pass input on while the decoder is still in the middle of a read.

#include <gtest/gtest.h>

#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test {
namespace {

class nested_input : public ::testing::Test {
 protected:
  /// The line "a" gets a reply, from inside which the first handler passes on two reads. Then `after` runs.
  void build(pipeline& p, const action& after) {
    const auto pass_more = [](context& ctx) {
      for (const char* read : {"c\nd", "d\n"}) ctx.pass(bytes::copy_of(read));
    };
    p.add(probe(calls).on("write", pass_more)).add("lines", line_decoder());
    p.add(collector(seen).on("a", [after](context& ctx) {
      ctx.write("reply");
      after(ctx);
    }));
  }

  journal calls;
  journal seen;
};

TEST_F(nested_input, waits_behind_what_the_decoder_has_in_hand) {
  testing::embedded_channel peer([&](pipeline& p) { build(p, [](context& /*ctx*/) {}); });
  peer.receive("a\nb\nc");
  EXPECT_EQ(seen, (journal{"a", "b", "cc", "dd"}));
}

TEST_F(nested_input, keeps_its_place_through_a_pause) {
  read_pause pause;
  testing::embedded_channel peer(
      [&](pipeline& p) { build(p, [&](context& ctx) { pause = ctx.pause_reading(); }); });
  peer.receive("a\nb\nc");
  EXPECT_EQ(seen, journal{"a"});
  pause.release();
  peer.run();
  EXPECT_EQ(seen, (journal{"a", "b", "cc", "dd"}));
}

TEST_F(nested_input, keeps_its_place_when_the_decoder_is_removed) {
  testing::embedded_channel peer(
      [&](pipeline& p) { build(p, [](context& ctx) { ctx.pipeline().remove("lines"); }); });
  peer.receive("a\nb\nc");
  EXPECT_EQ(seen, (journal{"a", "b\nc", "c\nd", "d\n"}));
}

}  // namespace
}  // namespace sluice::test
