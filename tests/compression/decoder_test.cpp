#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "compression/samples.hpp"
#include "support/log_capture.hpp"
#include "support/probes.hpp"

namespace sluice::compression::decoder_test {
namespace {

using namespace test;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;
using ::testing::StartsWith;

constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// What came out of the decoder.
struct outcome {
  std::string text;
  std::vector<std::error_code> errors;
  std::optional<std::size_t> size_at_fin;
  action after_piece = [](context& /*ctx*/) {};
};

class gatherer final : public reader<bytes> {
 public:
  explicit gatherer(outcome& seen) : seen_(&seen) {}

  void on_read(context& ctx, bytes piece) override {
    EXPECT_LE(piece.size(), max_piece_size);
    seen_->text += piece.view();
    seen_->after_piece(ctx);
  }
  void on_input_closed(context& /*ctx*/) override { seen_->size_at_fin = seen_->text.size(); }
  void on_error(context& /*ctx*/, const error& failure) override { seen_->errors.push_back(failure.code()); }

 private:
  outcome* seen_;
};

struct a_decoder : format_test {
  void pause_after_each_piece() {
    seen.after_piece = [this](context& ctx) { pause = ctx.pause_reading(); };
  }

  void resume() {
    pause.release();
    peer.run();
  }

  format kind = GetParam();
  log_capture quiet;
  outcome seen;
  embedded_channel peer{[this](pipeline& p) { p.add("decoder", decoder(kind)).add(gatherer(seen)); }};
  read_pause pause;
};
INSTANTIATE_TEST_SUITE_P(each, a_decoder, ::testing::ValuesIn(one_format_of_each_library), format_name);

TEST_P(a_decoder, gives_the_same_lines_and_errors_whatever_the_split) {
  const auto lines = [&](pipeline& p) { p.add(decoder(kind)).add(line_decoder()); };
  const std::string stream = packed(kind, "one\ntwo\n");
  const auto an_error = StartsWith("error: decompress " + std::string(to_string(kind)));
  EXPECT_THAT(testing::check_splits(lines, stream), ElementsAre("one", "two"));
  EXPECT_THAT(testing::check_splits(lines, stream + "garbage"), ElementsAre("one", "two", an_error));
  EXPECT_THAT(testing::check_splits(lines, stream.substr(0, 1)), ElementsAre(an_error));
}

TEST_P(a_decoder, takes_a_fin_with_no_input_or_an_empty_stream_for_a_clean_end) {
  const auto alone = [&](pipeline& p) { p.add(decoder(kind)); };
  EXPECT_THAT(testing::check_splits(alone, ""), IsEmpty());
  EXPECT_THAT(testing::check_splits(alone, packed(kind, "")), IsEmpty());
}

TEST_P(a_decoder, stops_at_each_pause_and_keeps_the_fin_behind_what_the_library_holds) {
  const std::string text(20 * max_piece_size, 'z');
  compressor packer(kind);
  chain unended;
  packer.compress(text, unended);
  packer.flush(unended);

  pause_after_each_piece();
  peer.receive(unended.to_string());
  peer.receive_fin();
  for (std::size_t size = max_piece_size; size <= text.size(); size += max_piece_size) {
    ASSERT_EQ(seen.text.size(), size);
    ASSERT_FALSE(seen.size_at_fin);
    ASSERT_THAT(seen.errors, IsEmpty());
    resume();
  }
  EXPECT_TRUE(gives(seen.text, text));
  EXPECT_EQ(seen.size_at_fin, text.size());
  EXPECT_THAT(seen.errors, ElementsAre(errc::truncated));
}

TEST_P(a_decoder, keeps_the_order_of_input_that_comes_during_pauses) {
  const std::string text = std::string(5 * max_piece_size, 'z') + prose(200) + std::string(100'000, 'y');
  pause_after_each_piece();
  for (const char byte : packed(kind, text)) {
    peer.receive(std::string(1, byte));
    resume();
  }
  peer.receive_fin();
  for (int i = 0; i < 100; ++i) resume();
  EXPECT_TRUE(gives(seen.text, text));
  EXPECT_EQ(seen.size_at_fin, text.size());
  EXPECT_THAT(seen.errors, IsEmpty());
}

TEST_P(a_decoder, holds_an_error_behind_a_pause_and_then_fails_the_channel) {
  pause_after_each_piece();
  peer.receive(packed(kind, "text") + "garbage");
  EXPECT_EQ(seen.text, "text");
  EXPECT_THAT(seen.errors, IsEmpty());
  resume();
  EXPECT_THAT(seen.errors, ElementsAre(errc::malformed));
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST_P(a_decoder, lets_the_loop_do_other_work_during_a_bomb) {
  const std::string bomb = packed(kind, std::string(4 * mebibyte, 'z'), {.level = 2});
  std::size_t size_at_last_task = 0;
  std::size_t longest_run = 0;
  seen.after_piece = [&](context& ctx) {
    longest_run = std::max(longest_run, seen.text.size() - size_at_last_task);
    ctx.schedule({}, [&] { size_at_last_task = seen.text.size(); });
  };
  pause = peer.channel().pause_reading();
  peer.receive(bomb);
  peer.receive_fin();
  resume();
  EXPECT_EQ(seen.size_at_fin, 4 * mebibyte);
  EXPECT_LE(longest_run, mebibyte + max_piece_size);
  EXPECT_THAT(seen.errors, IsEmpty());
}

TEST_P(a_decoder, expands_a_bomb_only_as_fast_as_the_peer_takes_the_replies) {
  seen.after_piece = [](context& ctx) { ctx.write(std::string(max_piece_size, 'r')); };
  peer.set_peer_reading(false);
  peer.receive(packed(kind, std::string(mebibyte, 'z')));
  peer.receive_fin();
  EXPECT_LE(seen.text.size(), channel_options().high_water_mark + max_piece_size);
  peer.set_peer_reading(true);
  EXPECT_EQ(seen.size_at_fin, mebibyte);
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST_P(a_decoder, can_follow_another) {
  const std::string text(3 * mebibyte / 2, 'z');
  peer.pipeline().add_first(decoder(format::zstd));
  peer.receive(packed(format::zstd, packed(kind, text, {.level = 0})));
  peer.receive_fin();
  EXPECT_TRUE(gives(seen.text, text));
  EXPECT_THAT(seen.errors, IsEmpty());
}

TEST_P(a_decoder, keeps_input_that_comes_from_inside_a_reply_behind_the_input_in_hand) {
  const std::string text = noise(10 * max_piece_size);
  const std::string stream = packed(kind, text);
  peer.pipeline().add_first("earlier", [](context& ctx, bytes input) { ctx.pass(std::move(input)); });
  seen.after_piece = [&, rest = stream.substr(stream.size() - 2)](context& ctx) mutable {
    if (!rest.empty()) ctx.pipeline().find_context("earlier")->pass(bytes::copy_of(std::exchange(rest, {})));
  };
  peer.receive(stream.substr(0, stream.size() - 2));
  peer.receive_fin();
  EXPECT_TRUE(gives(seen.text, text));
  EXPECT_THAT(seen.errors, IsEmpty());
}

TEST_P(a_decoder, can_remove_itself_exactly_at_the_end_of_its_stream) {
  const auto lines = [&](pipeline& p) { p.add(decoder(kind, {.stop_at_end = true})).add(line_decoder()); };
  EXPECT_THAT(testing::check_splits(lines, packed(kind, "one\ntw") + "o\nthree\n"),
              ElementsAre("one", "two", "three"));
  EXPECT_THAT(testing::check_splits(lines, packed(kind, "") + "plain\n"), ElementsAre("plain"));
}

TEST_P(a_decoder, hands_unused_input_to_its_replacement_between_streams) {
  seen.after_piece = [&](context& ctx) {
    if (seen.text == "old ") ctx.pipeline().replace("decoder", decoder(format::zlib));
  };
  peer.receive(packed(kind, "old ") + packed(format::zlib, "new"));
  peer.receive_fin();
  EXPECT_EQ(seen.text, "old new");
  EXPECT_THAT(seen.errors, IsEmpty());
}

TEST_P(a_decoder, fails_the_channel_if_it_is_removed_inside_a_stream) {
  pause_after_each_piece();
  peer.receive(packed(kind, std::string(mebibyte, 'z')));
  peer.pipeline().remove("decoder");
  resume();
  EXPECT_EQ(seen.text.size(), max_piece_size);
  EXPECT_THAT(seen.errors, ElementsAre(errc::truncated));
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST_P(a_decoder, lets_nothing_from_before_a_handshake_pass_for_what_comes_after) {
  struct handshaker : reader<bytes> {
    void on_added(context& ctx) override { ctx.begin_handshake(); }
    void on_read(context& ctx, bytes /*input*/) override { ctx.end_handshake(); }
  };
  peer.receive(packed(kind, "smuggled").substr(0, 3));
  peer.pipeline().add_first(handshaker());
  EXPECT_THAT(seen.errors, ElementsAre(errc::truncated));
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST_P(a_decoder, reports_nothing_when_its_own_side_closes_inside_a_stream) {
  seen.after_piece = [](context& ctx) { ctx.close(); };
  peer.receive(packed(kind, std::string(mebibyte, 'z')));
  peer.receive_fin();
  EXPECT_EQ(seen.text.size(), max_piece_size);
  EXPECT_THAT(seen.errors, IsEmpty());
  EXPECT_EQ(peer.channel().state(), channel_state::closed);
}

TEST(a_window_over_the_limit, fails_the_channel_and_names_the_option) {
  const log_capture quiet;
  embedded_channel peer([](pipeline& p) { p.add(decoder(format::brotli, {.max_window_bits = 16})); });
  peer.receive(packed(format::brotli, "text"));
  const std::optional<error> failure = peer.next_error();
  ASSERT_EQ(code_of(failure), errc::too_long);
  EXPECT_THAT(failure->message(), HasSubstr("max_window_bits, which is 16"));
}

}  // namespace
}  // namespace sluice::compression::decoder_test
