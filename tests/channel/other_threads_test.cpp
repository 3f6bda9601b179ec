#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <thread>

#include "support/log_capture.hpp"
#include "support/probes.hpp"

namespace sluice::test::other_threads_test {
namespace {

using namespace std::literals;
using testing::embedded_channel;
using testing::output_end;

/// The loop does not run meanwhile, so what `work` asks for is still on its way afterwards.
void elsewhere(const std::function<void()>& work) { std::thread(work).join(); }

TEST(other_threads, the_loops_own_write_does_not_overtake) {
  embedded_channel peer([](pipeline& p) { p.add("a", [](context&, int) {}); });
  elsewhere([&] { peer.channel().write("1"); });
  peer.channel().write("2");
  elsewhere([&] { peer.channel().write("3"); });
  peer.pipeline().find_context("a")->write("4");
  EXPECT_EQ(peer.sent(), "1234");
}

TEST(other_threads, write_if_open_keeps_its_place_and_is_dropped_quietly_behind_a_close) {
  const log_capture log(log_level::debug);
  embedded_channel peer([](pipeline& /*p*/) {});
  elsewhere([&] { peer.channel().write_if_open("1"); });
  peer.channel().write_if_open("2");
  elsewhere([&] {
    peer.channel().write_if_open("3");
    peer.channel().close();
    peer.channel().write_if_open("4");
  });
  peer.channel().write_if_open("5");
  EXPECT_EQ(peer.sent(), "123");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
  peer.channel().write_if_open("6");
  EXPECT_FALSE(peer.next_error());
  EXPECT_TRUE(log.lines().empty());
}

TEST(other_threads, writes_flushes_and_closes_keep_their_order) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  calls.clear();
  elsewhere([&] {
    peer.channel().write("1");
    peer.channel().flush();
    peer.channel().write("2");
    peer.channel().close();
    peer.channel().write("3");
  });
  EXPECT_EQ(peer.sent(), "12");
  EXPECT_EQ(calls,
            (journal{"write 1", "flush", "write 2", "flush", "close", "error write: the channel is closed"}));
}

TEST(other_threads, no_orderly_end_drops_an_earlier_write) {
  const auto fail = [](context& ctx) { ctx.fail(error(errc::malformed, "parse")); };
  const auto raise = [](context& ctx) { ctx.pass_error(error(errc::malformed, "parse")); };
  for (const action& end : std::vector<action>{&context::close, &context::shutdown_output, fail, raise}) {
    embedded_channel peer([](pipeline& p) { p.add("a", cork()); });
    elsewhere([&] { peer.channel().write("earlier"); });
    end(*peer.pipeline().find_context("a"));
    peer.advance(1s);
    EXPECT_EQ(peer.sent(), "earlier");
    EXPECT_NE(peer.sent_end(), output_end::none);
  }
}

TEST(other_threads, a_close_from_inside_a_write_does_not_drop_the_writes_behind_it) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("write 1", &context::close)); });
  elsewhere([&] {
    peer.channel().write("1");
    peer.channel().write("2");
  });
  EXPECT_EQ(peer.sent(), "12");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(other_threads, a_write_never_lands_between_the_pieces_of_another) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add(probe(calls).on("write body", [](context& ctx) {
      ctx.write("head ");
      elsewhere([out = ctx.channel()] { out.write(" other"); });
    }));
  });
  peer.channel().write("body");
  EXPECT_EQ(peer.sent(), "head body other");
}

TEST(other_threads, a_write_from_a_writability_event_follows_those_already_made) {
  struct complainer final : writer<chain> {
    void on_write(context& ctx, chain data) override { ctx.write(std::move(data)); }
    void on_writability_changed(context& ctx) override {
      if (!ctx.is_writable()) ctx.write("3");
    }
  };
  embedded_channel peer([](pipeline& p) { p.add(complainer()); },
                        {.high_water_mark = 10, .low_water_mark = 5});
  elsewhere([&] {
    peer.channel().write("1");
    peer.channel().write("2");
  });
  EXPECT_EQ(peer.sent(), "123");
}

TEST(other_threads, a_message_on_its_way_counts_by_its_size_hint) {
  struct report {
    static std::size_t size_hint() { return 70000; }
  };
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  elsewhere([&] { peer.channel().write(report()); });
  EXPECT_FALSE(peer.channel().is_writable());
  EXPECT_GE(peer.channel().queued_bytes(), 70000U);
  const future<void> room = peer.channel().writable();
  EXPECT_TRUE(peer.next_written<report>());
  EXPECT_EQ(code_of(room), std::error_code());
  EXPECT_EQ(only(calls, "now"), (journal{"now unwritable", "now writable"}));
}

TEST(other_threads, writes_on_their_way_meet_the_cap) {
  embedded_channel peer(no_handlers, {.write_limit = 100000});
  elsewhere([&] {
    for (int i = 0; i < 1000; ++i) peer.channel().write(std::string(1000, 'x'));
  });
  EXPECT_LT(peer.channel().queued_bytes(), 110000U);
  EXPECT_EQ(code_of(peer.next_error()), errc::write_limit);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(other_threads, a_reply_and_its_token_close_the_channel_in_that_order) {
  embedded_channel peer(no_handlers);
  work_token token = peer.channel().begin_work();
  peer.receive_fin();
  elsewhere([&] {
    token.channel().write("reply");
    token.release();
  });
  EXPECT_EQ(peer.sent(), "reply");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(other_threads, can_pause_resume_send_events_and_abort) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  read_pause pause;
  elsewhere([&] { pause = peer.channel().pause_reading(); });
  peer.receive("held");
  elsewhere([&] { peer.channel().pass_event(std::string("news")); });
  peer.run();
  elsewhere([&] { pause.release(); });
  peer.run();
  elsewhere([&] { peer.channel().abort(); });
  peer.run();
  EXPECT_EQ(calls,
            (journal{"added", "active", "event news", "read held", "complete", "inactive", "removed"}));
}

}  // namespace
}  // namespace sluice::test::other_threads_test
