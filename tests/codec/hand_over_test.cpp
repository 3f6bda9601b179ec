#include <gtest/gtest.h>

#include <memory>
#include <string>

#include <sluice/codec/delimiter_decoder.hpp>
#include <sluice/codec/fixed_length_decoder.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::hand_over_test {
namespace {

using testing::check_splits;
using testing::embedded_channel;

/// Reads one byte as a message. '!' is a barrier.
struct byte_decoder final : decoder<std::string> {
  decoded<std::string> decode(bytes& input) override {
    if (input[0] == '!') return barrier(input.read_string(1));
    return input.read_string(1);
  }
};

/// Passes frames on, and edits the pipeline at one of them.
auto edit_at(std::string cue, std::function<void(pipeline&)> edit) {
  return [cue = std::move(cue), edit = std::move(edit)](context& ctx, bytes frame) {
    if (frame == cue) edit(ctx.pipeline());
    ctx.pass(std::move(frame));
  };
}

TEST(hand_over, a_replacement_gets_the_rest_however_it_was_split) {
  const auto build = [](pipeline& p) {
    p.add("framer", line_decoder());
    p.add(edit_at("switch", [](pipeline& now) { now.replace("framer", fixed_length_decoder(2)); }));
  };
  EXPECT_EQ(check_splits(build, "a\nswitch\nx\nyz"), (journal{"a", "switch", "x\n", "yz"}));
}

TEST(hand_over, the_next_decoder_gets_the_rest_of_a_removed_one) {
  const auto build = [](pipeline& p) {
    p.add("header", fixed_length_decoder(2));
    p.add(edit_at("v1", [](pipeline& now) { now.remove("header"); })).add(line_decoder());
  };
  EXPECT_EQ(check_splits(build, "v1\none\ntwo\n"), (journal{"v1", "one", "two"}));
}

TEST(hand_over, a_part_of_a_frame_goes_on_before_later_input_also_while_paused) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add("framer", line_decoder()).add(collector(seen)); });
  peer.receive("one\npart");
  read_pause pause = peer.channel().pause_reading();
  peer.receive("later");
  peer.receive_fin();
  peer.pipeline().remove("framer");
  peer.run();
  EXPECT_EQ(seen, journal{"one"});
  pause.release();
  peer.run();
  EXPECT_EQ(seen, (journal{"one", "part", "later", "FIN"}));
}

TEST(hand_over, leftovers_of_stacked_decoders_keep_their_order_whichever_goes_first) {
  for (const auto& [first, second] : {std::pair("outer", "inner"), std::pair("inner", "outer")}) {
    journal seen;
    embedded_channel peer([&](pipeline& p) {
      p.add("outer", fixed_length_decoder(3)).add("inner", line_decoder()).add(collector(seen));
    });
    peer.receive("abcde");
    peer.pipeline().remove(first).remove(second);
    peer.receive("f");
    EXPECT_EQ(seen, (journal{"abc", "de", "f"}));
  }
}

TEST(hand_over, an_outer_decoders_error_does_not_overtake_an_inner_ones_leftover) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(line_decoder({.max_length = 4})).add("inner", fixed_length_decoder(2));
    p.add(collector(seen).on("ab", [](context& ctx) { ctx.pipeline().remove("inner"); }));
  });
  peer.receive("abcd\ntoo long\n");
  EXPECT_EQ(seen, (journal{"ab", "cd", "error: read a line: it is longer than 4 bytes"}));
}

TEST(hand_over, an_outer_decoder_does_not_run_ahead_of_an_inner_ones_leftover) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add("outer", line_decoder()).add("inner", fixed_length_decoder(2));
    p.add(collector(seen)
              .on("ab", [](context& ctx) { ctx.pipeline().remove("inner"); })
              .on("raw", [](context& ctx) { ctx.pipeline().remove("outer"); }));
  });
  peer.receive("abraw\nx\ny\n");
  EXPECT_EQ(seen, (journal{"ab", "raw", "x\ny\n"}));
}

TEST(hand_over, a_pause_at_the_end_of_input_keeps_the_last_frames_ahead_of_the_error) {
  journal seen;
  read_pause pause;
  embedded_channel peer([&](pipeline& p) {
    p.add(delimiter_decoder({";a;b!", ";"}));
    p.add(collector(seen).on("x", [&](context& ctx) { pause = ctx.pause_reading(); }));
  });
  peer.receive("x;a;b");
  peer.receive_fin();
  pause.release();
  peer.run();
  EXPECT_EQ(seen, (journal{"x", "a", "error: decode: the input ended 1 bytes into a message", "FIN"}));
}

TEST(hand_over, a_framer_that_is_added_again_starts_afresh) {
  const std::vector<std::shared_ptr<handler>> framers{std::make_shared<line_decoder>(),
                                                      std::make_shared<delimiter_decoder>(journal{"\n"})};
  for (const std::shared_ptr<handler>& framer : framers) {
    journal seen;
    embedded_channel peer([&](pipeline& p) { p.add("framer", framer).add(collector(seen)); });
    peer.receive("part");
    peer.pipeline().remove("framer");
    peer.run();
    peer.pipeline().add_first(framer);
    peer.receive("a\nsecond\n");
    EXPECT_EQ(seen, (journal{"part", "a", "second"}));
  }
}

TEST(hand_over, sharing_a_decoder_fails_the_second_channel_and_spares_the_first) {
  const auto framer = std::make_shared<line_decoder>();
  const auto build = [&](pipeline& p) { p.add(framer); };
  embedded_channel first(build);
  first.receive("be");
  EXPECT_EQ(code_thrown_by([&] { const embedded_channel second(build); }), std::errc::invalid_argument);
  first.receive("gun\n");
  EXPECT_EQ(first.next_read<bytes>().value().view(), "begun");
}

class barriers : public ::testing::Test {
 protected:
  void SetUp() override {
    far_end.receive("a!bc");
    far_end.receive("d");
    far_end.receive_fin();
    ASSERT_EQ(std::exchange(delivered, {}), (journal{"a", "!"}));
  }

  journal delivered;
  embedded_channel far_end{
      [this](pipeline& p) { p.add("decoder", byte_decoder()).add(collector(delivered)); }};
};

TEST_F(barriers, the_decoder_goes_on_when_it_is_resumed) {
  far_end.pipeline().find_context("decoder")->resume_input();
  far_end.run();
  EXPECT_EQ(delivered, (journal{"b", "c", "d", "FIN"}));
}

TEST_F(barriers, a_later_replacement_gets_all_that_follows) {
  far_end.pipeline().replace("decoder", fixed_length_decoder(3));
  far_end.run();
  EXPECT_EQ(delivered, (journal{"bcd", "FIN"}));
}

TEST_F(barriers, a_later_removal_hands_on_all_that_follows) {
  far_end.pipeline().remove("decoder");
  far_end.run();
  EXPECT_EQ(delivered, (journal{"bc", "d", "FIN"}));
}

TEST_F(barriers, a_handler_added_in_front_gets_all_that_follows) {
  far_end.pipeline().add_first([](context& ctx, bytes input) { ctx.pass("via " + input.to_string()); });
  far_end.pipeline().find_context("decoder")->resume_input();
  far_end.run();
  EXPECT_EQ(delivered, (journal{"via bc", "via d", "FIN"}));
}

TEST_F(barriers, the_end_of_a_pause_does_not_lift_one) {
  far_end.channel().pause_reading().release();
  far_end.run();
  EXPECT_EQ(delivered, journal());
}

}  // namespace
}  // namespace sluice::test::hand_over_test
