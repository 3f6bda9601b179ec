#include <gtest/gtest.h>

#include <optional>
#include <string>

#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::backpressure_test {
namespace {

using testing::embedded_channel;
using testing::output_end;

constexpr std::size_t kib = 1024;
const channel_options small{.high_water_mark = 100, .low_water_mark = 50, .write_limit = 1000};

std::string filler(std::size_t size) {
  std::string text(size, 'x');
  return text;
}  // NOLINT(modernize-return-braced-init-list)

TEST(water_marks, a_channel_is_unwritable_above_64_kib_queued) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  peer.set_peer_reading(false);
  peer.channel().write(filler(64 * kib));
  EXPECT_TRUE(peer.channel().is_writable());
  peer.channel().write("x");
  EXPECT_FALSE(peer.channel().is_writable());
  EXPECT_GT(peer.channel().queued_bytes(), 64 * kib);
  peer.channel().write("x");
  peer.set_peer_reading(true);
  EXPECT_EQ(only(calls, "now"), (journal{"now unwritable", "now writable"}));
  EXPECT_EQ(peer.channel().queued_bytes(), 0U);
}

TEST(water_marks, held_bytes_count_and_it_is_writable_again_only_below_32_kib) {
  embedded_channel peer([](pipeline& p) { p.add("holder", cork()); });
  context& ctx = *peer.pipeline().find_context("holder");
  const auto is_writable_with = [&](std::size_t held) {
    ctx.set_held_bytes(held);
    return ctx.is_writable();
  };
  EXPECT_TRUE(is_writable_with(64 * kib));
  EXPECT_FALSE(is_writable_with((64 * kib) + 1));
  EXPECT_FALSE(is_writable_with(32 * kib));
  EXPECT_TRUE(is_writable_with((32 * kib) - 1));
  EXPECT_TRUE(is_writable_with(64 * kib));
}

TEST(water_marks, the_bookkeeping_of_many_parts_counts) {
  const bytes part = bytes::copy_of(filler(4 * kib));
  embedded_channel peer(no_handlers);
  for (int i = 0; i < 16; ++i) peer.channel().write(part.share());
  EXPECT_FALSE(peer.channel().is_writable());
  EXPECT_EQ(peer.sent().size(), 64 * kib);  // As one part, this much leaves the channel writable.
}

TEST(water_marks, bytes_held_from_inside_a_writability_event_count) {
  journal calls;
  embedded_channel peer(
      [&](pipeline& p) {
        p.add(probe(calls).on("now writable", [](context& ctx) { ctx.set_held_bytes(40); }));
      },
      small);
  peer.channel().write(filler(101));
  peer.run();
  peer.channel().write(filler(61));
  EXPECT_FALSE(peer.channel().is_writable());
}

TEST(water_marks, a_producer_that_writes_while_writable_gets_everything_out) {
  journal calls;
  int left = 1000;
  const auto produce = [&](context& ctx) {
    while (left > 0 && ctx.is_writable()) {
      --left;
      ctx.write("0123456789");
    }
  };
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("active", produce).on("now", produce)); },
                        small);
  EXPECT_EQ(peer.sent().size(), 10000U);
}

TEST(water_marks, the_writable_future_waits_for_room_or_for_the_end) {
  embedded_channel peer(no_handlers, small);
  peer.channel().write(filler(101));
  const future<void> room = peer.channel().writable();
  EXPECT_FALSE(room.is_done());
  peer.run();
  EXPECT_EQ(code_of(room), std::error_code());
  peer.channel().write(filler(101));
  const future<void> never = peer.channel().writable();
  peer.channel().close();
  EXPECT_EQ(code_of(never), errc::closed);
}

TEST(water_marks, options_that_cannot_work_are_refused) {
  for (const channel_options& bad :
       {channel_options{.high_water_mark = 1}, {.write_limit = 64 * kib}, {.send_attempts = 0}}) {
    EXPECT_EQ(code_thrown_by([&] { const embedded_channel peer(no_handlers, bad); }),
              std::errc::invalid_argument);
  }
}

pipeline_builder large_replies(journal& seen) {
  return [&](pipeline& p) {
    p.add(line_decoder()).add(collector(seen).on("get", [](context& ctx) { ctx.write(filler(101)); }));
  };
}

TEST(backpressure, an_unwritable_channel_delivers_nothing_even_from_bytes_already_read) {
  journal seen;
  embedded_channel peer(large_replies(seen), small);
  peer.set_peer_reading(false);
  peer.receive("get 1\nget 2\nget 3\n");
  EXPECT_EQ(seen, journal{"get 1"});
  peer.set_peer_reading(true);
  EXPECT_EQ(seen, (journal{"get 1", "get 2", "get 3"}));
  EXPECT_EQ(peer.sent().size(), 303U);
}

TEST(backpressure, the_pause_can_be_turned_off_by_option_or_later) {
  journal seen;
  channel_options options = small;
  options.pause_when_unwritable = false;
  embedded_channel peer(large_replies(seen), options);
  peer.set_peer_reading(false);
  peer.receive("get 1\nget 2\n");
  peer.channel().set_pause_when_unwritable(true);
  peer.receive("get 3\n");
  EXPECT_EQ(seen.size(), 2U);
  peer.channel().set_pause_when_unwritable(false);
  peer.run();
  EXPECT_EQ(seen.size(), 3U);
}

TEST(write_cap, a_write_to_a_channel_that_holds_64_mib_besides_its_largest_message_aborts_it) {
  const bytes mebibyte = bytes::copy_of(filler(kib * kib));
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  for (int i = 0; i < 65; ++i) peer.channel().write(mebibyte.share());
  EXPECT_TRUE(peer.channel().is_open());
  peer.channel().write("x");
  EXPECT_EQ(code_of(peer.next_error()), errc::write_limit);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(peer.channel().closed()), errc::write_limit);
}

TEST(write_cap, the_largest_message_does_not_count_while_it_is_queued) {
  embedded_channel peer(no_handlers, small);
  peer.channel().write("before");
  peer.channel().write(filler(50000));
  peer.channel().write("after");
  EXPECT_EQ(peer.sent().size(), 50011U);
  for (int i = 0; i < 4; ++i) peer.channel().write(filler(600));
  EXPECT_EQ(code_of(peer.next_error()), errc::write_limit);
}

TEST(write_cap, the_pieces_of_an_encoder_are_one_write) {
  struct chunker final : writer<int> {
    void on_write(context& ctx, int pieces) override {
      while (pieces-- > 0) ctx.write(filler(500));
    }
  };
  embedded_channel peer([](pipeline& p) { p.add(chunker()); }, small);
  peer.channel().write(100);
  peer.channel().write(1);
  EXPECT_EQ(peer.sent().size(), 50500U);
  EXPECT_TRUE(peer.channel().is_open());
}

TEST(write_cap, bytes_held_in_handlers_count) {
  embedded_channel peer([](pipeline& p) { p.add(cork()); }, small);
  for (int i = 0; i < 20; ++i) peer.channel().write(filler(100));
  EXPECT_EQ(code_of(peer.next_error()), errc::write_limit);
}

TEST(pauses, reading_goes_on_only_when_every_party_has_let_go) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(collector(seen)); });
  read_pause one = peer.channel().pause_reading();
  std::optional<read_pause> other = peer.channel().pause_reading();
  peer.receive("1");
  one.release();
  one.release();
  peer.receive("2");
  other = peer.channel().pause_reading();
  peer.run();
  EXPECT_EQ(seen, journal());
  other.reset();
  peer.run();
  EXPECT_EQ(seen, (journal{"1", "2"}));
}

TEST(pauses, stop_a_handler_that_passes_several_messages_and_keep_their_order) {
  journal seen;
  read_pause pause;
  embedded_channel peer([&](pipeline& p) {
    p.add([](context& ctx, bytes input) {
      while (!input.empty()) ctx.pass(input.take(1));
    });
    p.add(collector(seen).on("", [&](context& ctx) { pause = ctx.pause_reading(); }));
  });
  peer.receive("abc");
  peer.receive("d");
  for (std::size_t delivered = 1; delivered < 4; ++delivered) {
    EXPECT_EQ(seen.size(), delivered);
    pause.release();
    peer.run();
  }
  EXPECT_EQ(seen, (journal{"a", "b", "c", "d"}));
}

TEST(pauses, fin_waits_behind_held_input_and_its_read_complete) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  read_pause pause = peer.channel().pause_reading();
  peer.receive("last");
  peer.receive_fin();
  EXPECT_EQ(calls, (journal{"added", "active"}));
  pause.release();
  peer.run();
  EXPECT_EQ(calls, (journal{"added", "active", "read last", "complete", "input_closed", "flush", "close",
                            "inactive", "removed"}));
}

TEST(pauses, a_reset_waits_behind_held_input) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(collector(seen)); });
  read_pause pause = peer.channel().pause_reading();
  peer.receive("reply");
  peer.receive_reset();
  pause.release();
  peer.run();
  EXPECT_EQ(seen, (journal{"reply", "error: read: connection reset by peer"}));
}

}  // namespace
}  // namespace sluice::test::backpressure_test
