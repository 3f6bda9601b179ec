// A handler in front of a decoder may pass input on while the decoder is still in the middle of a read.

#include <gtest/gtest.h>

#include <optional>

#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::nested_input_test {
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

/// Decodes pairs of bytes. At the end, each byte is a message.
struct pair_decoder final : decoder<std::string> {
  decoded<std::string> decode(bytes& input) override {
    if (input.size() < 2 || input[0] == '#') return need_more;
    return input.read_string(2);
  }
  decoded<std::string> decode_last(bytes& leftover) override {
    if (leftover.empty()) return need_more;
    return leftover.read_string(1);
  }
};

class nested_input_at_the_end : public nested_input {
 protected:
  /// All of "#ab" is left for `decode_last`, so the reply to "a" comes from inside that.
  void end_with(const action& after) {
    peer.emplace([&](pipeline& p) {
      build(p, after);
      p.replace("lines", pair_decoder());
    });
    peer->receive("#ab");
    peer->receive_fin();
  }

  std::optional<testing::embedded_channel> peer;
};

TEST_F(nested_input_at_the_end, waits_behind_the_leftover_and_is_decoded_before_the_fin) {
  end_with([](context& /*ctx*/) {});
  EXPECT_EQ(seen, (journal{"#", "a", "b", "c\n", "dd", "\n", "FIN"}));
}

TEST_F(nested_input_at_the_end, keeps_its_place_through_a_pause) {
  read_pause pause;
  end_with([&](context& ctx) { pause = ctx.pause_reading(); });
  EXPECT_EQ(seen, (journal{"#", "a"}));
  pause.release();
  peer->run();
  EXPECT_EQ(seen, (journal{"#", "a", "b", "c\n", "dd", "\n", "FIN"}));
}

TEST_F(nested_input_at_the_end, is_handed_on_behind_the_leftover_when_the_decoder_is_removed) {
  end_with([](context& ctx) { ctx.pipeline().remove("lines"); });
  EXPECT_EQ(seen, (journal{"#", "a", "b", "c\ndd\n", "FIN"}));
}

TEST_F(nested_input_at_the_end, goes_behind_the_leftover_to_a_decoder_that_replaces_this_one) {
  end_with([](context& ctx) { ctx.pipeline().replace("lines", line_decoder()); });
  EXPECT_EQ(seen, (journal{"#", "a", "bc", "dd", "FIN"}));
}

}  // namespace
}  // namespace sluice::test::nested_input_test
