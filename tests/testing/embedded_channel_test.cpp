#include <gtest/gtest.h>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <vector>

#include <sluice/loop/loop_group.hpp>

#include "support/probes.hpp"

namespace sluice::test::embedded_channel_test {
namespace {

using namespace std::literals;
using testing::embedded_channel;

TEST(embedded_channel, keeps_what_passes_either_end_in_order) {
  embedded_channel peer(no_handlers);
  peer.receive("text");
  peer.receive(7);
  peer.channel().write(1.5);
  peer.channel().write("out");
  EXPECT_EQ(peer.next_read<bytes>().value().view(), "text");
  EXPECT_EQ(peer.next_read<int>(), 7);
  EXPECT_FALSE(peer.next_read<int>());
  EXPECT_EQ(peer.next_written<double>(), 1.5);
  EXPECT_EQ(peer.sent(), "out");
  EXPECT_EQ(peer.sent(), "");
}

TEST(embedded_channel, taking_a_message_as_another_type_throws) {
  embedded_channel peer(no_handlers);
  peer.receive(7);
  EXPECT_EQ(code_thrown_by([&] { peer.next_read<char>(); }), errc::unhandled_message);
}

TEST(embedded_channel, the_peer_cannot_send_after_its_fin) {
  embedded_channel peer(no_handlers);
  peer.receive_fin();
  EXPECT_EQ(code_thrown_by([&] { peer.receive("x"); }), errc::closed);
}

TEST(embedded_channel, a_write_to_a_peer_that_reset_after_its_fin_fails) {
  embedded_channel peer(no_handlers);
  const work_token token = peer.channel().begin_work();
  peer.receive_fin();
  peer.receive_reset();
  peer.channel().write("reply");
  EXPECT_EQ(code_of(peer.next_error()), std::errc::broken_pipe);
  EXPECT_TRUE(token.is_cancelled());
}

TEST(embedded_channel, the_clock_moves_only_in_advance_and_each_timer_runs_at_its_own_time) {
  embedded_channel peer(no_handlers);
  event_loop& loop = peer.channel().loop();
  const time_point start = loop.now();
  std::vector<std::int64_t> seconds;
  const auto note = [&] { seconds.push_back((loop.now() - start) / 1s); };
  loop.schedule(24h, note);
  loop.schedule(2s, [&] {
    note();
    loop.schedule(3s, note);
  });
  loop.execute(note);
  peer.run();
  EXPECT_EQ(loop.now(), start);
  peer.advance(48h);
  EXPECT_EQ(seconds, (std::vector<std::int64_t>{0, 2, 5, 86400}));
  EXPECT_EQ(loop.now(), start + 48h);
}

TEST(embedded_channel, those_of_one_thread_share_a_loop) {
  embedded_channel target(no_handlers);
  embedded_channel source(
      [&](pipeline& p) { p.add([&](context&, bytes input) { target.channel().write(std::move(input)); }); });
  source.receive("relayed");
  EXPECT_EQ(&source.channel().loop(), &target.channel().loop());
  EXPECT_EQ(target.sent(), "relayed");
}

TEST(embedded_channel, its_end_takes_the_handlers_through_theirs_and_handles_stay_safe) {
  journal calls;
  std::optional<embedded_channel> peer(std::in_place, [&](pipeline& p) { p.add(probe(calls)); });
  const channel kept = peer->channel();
  const read_pause pause = kept.pause_reading();
  const work_token token = kept.begin_work();
  peer.reset();
  kept.write("late");
  kept.close();
  EXPECT_EQ(calls, (journal{"added", "active", "inactive", "removed"}));
  EXPECT_EQ(code_of(kept.closed()), errc::aborted);
}

TEST(embedded_channel, is_refused_on_the_thread_of_a_real_loop) {
  promise<std::error_code> thrown;
  loop_group loops(1);
  loops.execute([&] { thrown.set_value(code_thrown_by([] { const embedded_channel peer(no_handlers); })); });
  EXPECT_EQ(thrown.get_future().get(), std::errc::not_supported);
}

}  // namespace
}  // namespace sluice::test::embedded_channel_test
