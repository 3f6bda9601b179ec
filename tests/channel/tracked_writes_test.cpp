#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <thread>

#include "support/probes.hpp"

namespace sluice::test::tracked_writes_test {
namespace {

using testing::embedded_channel;
using testing::output_end;

/// Leaves "first " in the queue of a channel whose peer does not read.
void stall(embedded_channel& peer) {
  peer.set_peer_reading(false);
  peer.channel().write("first ");
  peer.run();
}

bool has_succeeded(const tracked_write& write) { return write.done().is_done() && write.done().wait(); }

TEST(tracked_writes, completes_only_when_the_socket_has_taken_it) {
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  journal progress;
  const tracked_write write = peer.channel().write_tracked("hello", [&](write_progress now) {
    progress.push_back(std::to_string(now.sent) + " of " + std::to_string(now.total));
  });
  peer.run();
  EXPECT_FALSE(write.done().is_done());
  EXPECT_FALSE(write.cancel());
  EXPECT_FALSE(write.done().cancel());
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent(), "hello");
  EXPECT_TRUE(has_succeeded(write));
  EXPECT_EQ(progress, journal{"5 of 5"});
}

TEST(tracked_writes, an_empty_one_waits_for_what_is_ahead) {
  embedded_channel peer(no_handlers);
  stall(peer);
  const tracked_write marker = peer.channel().write_tracked("");
  peer.run();
  EXPECT_FALSE(marker.done().is_done());
  peer.set_peer_reading(true);
  EXPECT_TRUE(has_succeeded(marker));
}

TEST(tracked_writes, no_handler_sees_a_cancelled_one_and_the_rest_keep_their_order) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  stall(peer);
  const tracked_write cancelled = peer.channel().write_tracked("never ");
  peer.channel().write("second ");
  const tracked_write kept = peer.channel().write_tracked("third ");
  peer.channel().write("fourth");
  peer.run();
  EXPECT_TRUE(cancelled.cancel());
  EXPECT_FALSE(cancelled.cancel());
  EXPECT_EQ(code_of(cancelled.done()), std::errc::operation_canceled);
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent(), "first second third fourth");
  EXPECT_TRUE(only(calls, "never").empty());
  EXPECT_TRUE(has_succeeded(kept));
  EXPECT_EQ(peer.channel().queued_bytes(), 0U);
}

TEST(tracked_writes, a_close_sends_an_earlier_one_and_refuses_a_later_one_in_its_future) {
  for (const bool is_from_another_thread : {false, true}) {
    embedded_channel peer(no_handlers);
    stall(peer);
    std::vector<tracked_write> writes;
    const auto work = [&] {
      writes.push_back(peer.channel().write_tracked("second"));
      peer.channel().close();
      writes.push_back(peer.channel().write_tracked("late"));
    };
    is_from_another_thread ? std::thread(work).join() : work();
    peer.set_peer_reading(true);
    EXPECT_EQ(peer.sent(), "first second");
    EXPECT_EQ(peer.sent_end(), output_end::fin);
    EXPECT_TRUE(has_succeeded(writes[0]));
    EXPECT_EQ(code_of(writes[1].done()), errc::closed);
    EXPECT_FALSE(peer.next_error());
  }
}

TEST(tracked_writes, the_channels_end_fails_those_begun_those_waiting_and_later_ones) {
  embedded_channel peer(no_handlers);
  peer.set_peer_reading(false);
  const tracked_write begun = peer.channel().write_tracked("begun");
  peer.run();
  const tracked_write waiting = peer.channel().write_tracked("waiting");
  peer.receive_reset();
  for (const tracked_write& write : {begun, waiting, peer.channel().write_tracked("late")}) {
    ASSERT_TRUE(write.done().is_done());
    EXPECT_EQ(code_of(write.done()), code_of(peer.channel().closed()));
    EXPECT_FALSE(has_succeeded(write) || write.cancel());
  }
}

TEST(tracked_writes, a_handlers_exception_goes_to_the_future_and_the_channel_goes_on) {
  journal calls;
  const action refuse = [](context& /*ctx*/) { throw std::runtime_error("no"); };
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("write bad", refuse)); });
  const tracked_write bad = peer.channel().write_tracked("bad");
  const tracked_write good = peer.channel().write_tracked("good");
  EXPECT_EQ(peer.sent(), "good");
  EXPECT_EQ(code_of(bad.done()), errc::exception);
  EXPECT_TRUE(has_succeeded(good));
  EXPECT_TRUE(only(calls, "error").empty());
}

TEST(tracked_writes, a_handler_that_holds_writes_back_is_flushed) {
  embedded_channel peer([](pipeline& p) { p.add(cork()); });
  const tracked_write write = peer.channel().write_tracked("hello");
  EXPECT_EQ(peer.sent(), "hello");
  EXPECT_TRUE(has_succeeded(write));
}

TEST(tracked_writes, one_that_waits_counts_for_writability_until_it_is_cancelled) {
  embedded_channel peer(no_handlers);
  stall(peer);
  const tracked_write large = peer.channel().write_tracked(std::string(100'000, 'x'));
  EXPECT_FALSE(peer.channel().is_writable());
  const future<void> writable = peer.channel().writable();
  peer.run();
  EXPECT_FALSE(writable.is_done());
  EXPECT_TRUE(large.cancel());
  peer.run();
  EXPECT_TRUE(writable.is_done() && peer.channel().is_writable());
}

TEST(tracked_writes, those_that_wait_count_for_the_limit) {
  embedded_channel peer(no_handlers, {.write_limit = 200'000});
  stall(peer);
  std::vector<tracked_write> writes;
  for (int count = 0; count < 10; ++count) {
    writes.push_back(peer.channel().write_tracked(std::string(50'000, 'x')));
    peer.run();
  }
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  for (const tracked_write& write : writes) EXPECT_EQ(code_of(write.done()), errc::write_limit);
}

TEST(held_writes, nothing_is_sent_until_the_last_hold_ends) {
  embedded_channel peer(no_handlers);
  write_hold first = peer.channel().hold_writes();
  write_hold second = peer.channel().hold_writes();
  peer.channel().write("1");
  peer.channel().flush();
  const tracked_write cancelled = peer.channel().write_tracked("never");
  const tracked_write kept = peer.channel().write_tracked("2");
  peer.channel().write("3");
  first.release();
  EXPECT_EQ(peer.sent(), "");
  EXPECT_TRUE(cancelled.cancel());
  std::thread([&] { second.release(); }).join();
  EXPECT_EQ(peer.sent(), "123");
  EXPECT_TRUE(has_succeeded(kept));
}

TEST(held_writes, a_close_overrides_a_hold_which_may_outlive_the_channel) {
  embedded_channel peer(no_handlers);
  write_hold hold = peer.channel().hold_writes();
  peer.channel().write("1");
  peer.channel().write_tracked("2");
  EXPECT_EQ(peer.sent(), "");
  peer.receive_fin();
  EXPECT_EQ(peer.sent(), "12");
  EXPECT_EQ(peer.channel().state(), channel_state::closed);
  hold.release();
  EXPECT_FALSE(peer.next_error());
}

TEST(held_writes, the_input_that_would_end_a_hold_is_still_read) {
  write_hold hold;
  embedded_channel peer(
      [&](pipeline& p) { p.add([&](context& /*ctx*/, bytes /*input*/) { hold.release(); }); });
  hold = peer.channel().hold_writes();
  peer.channel().write(std::string(100'000, 'x'));
  EXPECT_FALSE(peer.channel().is_writable());
  peer.receive("commit");
  EXPECT_EQ(peer.sent().size(), 100'000U);
  EXPECT_TRUE(peer.channel().is_writable());
}

}  // namespace
}  // namespace sluice::test::tracked_writes_test
