// A peer that takes and acknowledges output a little at a time, which the embedded channel cannot play.

#include <gtest/gtest.h>

#include <chrono>

#include "channel/channel_core.hpp"
#include "support/probes.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test::slow_peer_test {
namespace {

using namespace std::chrono_literals;
using testing::output_end;

/// A transport whose every send takes one byte, while it has room.
class trickle final : public detail::channel_core {
 public:
  trickle(detail::loop_core& on, const channel_options& with)
      : channel_core(on, detail::channel_settings::make(with, {}), detail::channel_role::accepted) {}

  void make_room(std::size_t count) {
    room_ = count;
    transport_writable();
  }

  std::size_t sent = 0;
  std::size_t in_transit = 0;
  output_end sent_end = output_end::none;

 private:
  std::optional<detail::system_result<std::size_t>> send(const chain& /*data*/) override {
    if (room_ == 0) return 0;
    --room_;
    ++sent;
    return 1;
  }
  void close_transport(bool with_reset) override {
    sent_end = with_reset ? output_end::reset : output_end::fin;
    transport_closed();
  }
  detail::system_result<std::size_t> unacknowledged() const override { return in_transit; }
  void send_fin() override { sent_end = output_end::fin; }
  void set_receiving(bool /*on*/) override {}

  std::size_t room_ = 0;
};

class a_slow_peer : public ::testing::Test {
 protected:
  void TearDown() override {
    for (const channel& each : opened_) each.abort();
    loop.run();
  }

  /// A channel that has `count` bytes queued, and no room for them yet.
  std::pair<trickle&, channel> with_queued(std::size_t count, const channel_options& options = {}) {
    trickle& wire = *new trickle(loop.core(), options);
    const channel near = opened_.emplace_back(wire);
    EXPECT_TRUE(wire.open(no_handlers));
    near.write(std::string(count, 'x'));
    return {wire, near};
  }

  /// Checks that a close which has just made progress lasts for `limit`, and not a second more.
  void expect_closing_for(const channel& near, std::chrono::seconds limit) {
    loop.advance(limit - 1ms);
    EXPECT_EQ(near.state(), channel_state::closing);
    loop.advance(1s);
    EXPECT_EQ(near.state(), channel_state::closed);
  }

  detail::embedded_loop loop;

 private:
  std::vector<channel> opened_;
};

TEST_F(a_slow_peer, gets_16_sends_a_turn_or_as_many_as_send_attempts_says) {
  trickle& usual = with_queued(100).first;
  trickle& sparing = with_queued(100, {.send_attempts = 3}).first;
  usual.make_room(100);
  sparing.make_room(100);
  for (std::size_t turns = 1; turns <= 3; ++turns) {
    loop.core().run_turn({});
    EXPECT_EQ(usual.sent, 16 * turns);
    EXPECT_EQ(sparing.sent, 3 * turns);
  }
  loop.run();
  EXPECT_EQ(usual.sent, 100U);
  EXPECT_EQ(sparing.sent, 100U);
}

TEST_F(a_slow_peer, gives_a_close_another_30_seconds_with_each_byte_that_it_takes) {
  const auto [wire, near] = with_queued(10);
  near.close();
  for (int step = 0; step < 5; ++step) {
    loop.advance(29s);
    wire.make_room(1);
  }
  expect_closing_for(near, 30s);
  EXPECT_EQ(wire.sent, 5U);
  EXPECT_EQ(wire.sent_end, output_end::reset);
  EXPECT_EQ(code_of(near.closed()), std::errc::timed_out);
}

TEST_F(a_slow_peer, gives_a_close_another_30_seconds_with_each_byte_that_it_acknowledges) {
  const auto [wire, near] = with_queued(10);
  wire.make_room(10);
  wire.in_transit = 10;
  near.close();
  for (int step = 0; step < 5; ++step) {
    loop.advance(29s);
    --wire.in_transit;
  }
  expect_closing_for(near, 30s);
  EXPECT_EQ(code_of(near.closed()), std::errc::timed_out);
}

TEST_F(a_slow_peer, has_2_seconds_to_close_from_its_last_acknowledgement) {
  const auto [wire, near] = with_queued(10);
  wire.make_room(10);
  wire.in_transit = 10;
  near.close();
  loop.advance(20s);
  wire.in_transit = 0;
  expect_closing_for(near, 2s);
  EXPECT_EQ(wire.sent_end, output_end::fin);
  EXPECT_EQ(code_of(near.closed()), std::error_code());
}

TEST_F(a_slow_peer, gets_a_failed_channels_reset_only_after_acknowledging_the_replies) {
  const auto [wire, near] = with_queued(10);
  wire.make_room(10);
  wire.in_transit = 10;
  near.fail(error(errc::malformed, "parse"));
  loop.advance(20s);
  EXPECT_EQ(wire.sent, 10U);
  EXPECT_EQ(wire.sent_end, output_end::none);
  wire.in_transit = 0;
  loop.advance(1s);
  EXPECT_EQ(wire.sent_end, output_end::reset);
}

}  // namespace
}  // namespace sluice::test::slow_peer_test
