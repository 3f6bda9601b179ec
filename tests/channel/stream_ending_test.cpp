// How a coroutine and its channel end each other.

#include <gtest/gtest.h>

#include <stdexcept>

#include "channel/channel_core.hpp"
#include "support/coroutines.hpp"
#include "support/probes.hpp"

namespace sluice::test::stream_ending_test {
namespace {

using namespace std::chrono_literals;
using testing::embedded_channel;
using testing::output_end;

task<> repeat_slowly(text_stream& client) {
  while (auto line = co_await client.read()) {
    co_await sleep_for(1s);
    co_await client.write(std::move(*line));
  }
}

/// What a group's graceful shutdown does to each channel.
void begin_shutdown(embedded_channel& peer) {
  static_cast<detail::resident&>(detail::channel_core::of(peer.channel())).drain();
}

TEST(stream_ending, the_peers_fin_waits_for_the_coroutine) {
  embedded_channel peer(serving([](text_stream& client) -> task<> {
    co_await repeat_slowly(client);
    co_await sleep_for(1s);
    co_await client.write("bye");
  }));
  peer.receive("a\nb\n");
  peer.receive_fin();
  peer.advance(2s);
  EXPECT_EQ(peer.sent_end(), output_end::none);
  peer.advance(1s);
  EXPECT_EQ(peer.sent(), "a\nb\nbye\n");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream_ending, a_coroutine_that_stays_silent_after_the_fin_is_cancelled_with_a_reset) {
  std::atomic<int> alive = 0;
  embedded_channel peer(serving([&](text_stream& /*client*/) -> task<> {
    const frame_guard guard(alive);
    co_await wait_for_ever();
  }));
  peer.receive_fin();
  peer.advance(60s);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(alive, 0);
}

TEST(stream_ending, closing_the_channel_unwinds_every_kind_of_wait) {
  const promise<> never(nullptr);
  for (const std::string kind : {"read", "write", "sleep", "future"}) {
    std::atomic<int> alive = 0;
    embedded_channel peer(serving([&](text_stream& client) -> task<> {
      const frame_guard guard(alive);
      co_await client.read();
      if (kind == "read") co_await code_from(client.read());
      if (kind == "write") co_await code_from(client.write(std::string(100'000, 'x')));
      if (kind == "sleep") co_await code_from(sleep_for(1s));
      if (kind == "future") co_await code_from(never.get_future());
      ADD_FAILURE() << "resumed after a " << kind;
    }));
    peer.set_peer_reading(false);
    peer.receive("go\n");
    EXPECT_EQ(alive, 1) << kind;
    peer.channel().abort();
    peer.advance(1h);
    EXPECT_EQ(alive, 0) << kind;
    EXPECT_FALSE(peer.next_error()) << kind;
  }
}

TEST(stream_ending, another_coroutine_that_waits_on_the_stream_is_told_of_the_close) {
  std::optional<future<std::error_code>> helper;
  embedded_channel peer(serving([&](text_stream& client) -> task<> {
    helper = spawn(client.channel().loop(), code_from(client.read()));
    co_await wait_for_ever();
  }));
  peer.channel().abort();
  peer.run();
  EXPECT_EQ(helper.value().get(), errc::closed);
}

TEST(stream_ending, a_shutdown_closes_at_once_under_a_coroutine_that_waits_to_read) {
  embedded_channel peer(serving(repeat_slowly));
  begin_shutdown(peer);
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream_ending, a_shutdown_waits_for_what_has_reached_the_stream_and_not_for_a_busy_peer) {
  embedded_channel peer(serving(repeat_slowly));
  peer.receive("a\nb\nc\nd\n");
  begin_shutdown(peer);
  peer.advance(2s);
  EXPECT_EQ(peer.sent(), "a\nb\n");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream_ending, a_message_that_is_read_during_a_shutdown_gets_its_reply) {
  embedded_channel peer(serving(repeat_slowly));
  work_token other_work = peer.channel().begin_work();
  begin_shutdown(peer);
  peer.receive("a\n");
  other_work.release();
  peer.advance(1s);
  EXPECT_EQ(peer.sent(), "a\n");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream_ending, a_coroutine_that_removes_its_handler_leaves_the_unread_messages_to_the_next) {
  journal seen;
  embedded_channel peer(serving([&](text_stream& client) -> task<> {
    co_await client.read();
    co_await sleep_for(1s);
    client.channel().pipeline().add(collector(seen)).remove("serve");
  }));
  peer.receive("upgrade\na\nb\n");
  peer.advance(1s);
  EXPECT_EQ(seen, (journal{"a", "b"}));
  EXPECT_EQ(peer.sent_end(), output_end::none);
}

TEST(stream_ending, removing_its_own_handler_cancels_it_at_its_next_wait) {
  for (const bool waits_first : {false, true}) {
    std::atomic<int> alive = 0;
    embedded_channel peer(serving([&](text_stream& client) -> task<> {
      const frame_guard guard(alive);
      if (waits_first) co_await sleep_for(1s);
      client.channel().pipeline().remove("serve");
      EXPECT_EQ(alive, 1);
      co_await wait_for_ever();
    }));
    peer.advance(1s);
    EXPECT_EQ(alive, 0) << waits_first;
    EXPECT_EQ(peer.sent_end(), output_end::none);
  }
}

TEST(stream_ending, a_stream_that_removes_its_handler_passes_on_what_waits_and_closes_nothing) {
  journal seen;
  std::optional<text_stream> stream(std::in_place);
  embedded_channel peer([&](pipeline& p) { text_lines(p).add(stream->handler()).add(collector(seen)); });
  peer.receive("a\nb\n");
  stream->remove_handler();
  stream.reset();
  EXPECT_EQ(peer.sent_end(), output_end::none);
  EXPECT_EQ(seen, (journal{"a", "b"}));
}

task<> own(text_stream stream, task<> work) {
  co_await stream.write("begun");
  co_await work;
}

/// How the peer sees the end, when `use` gets the stream and the loop.
output_end end_after(const std::function<void(executor&, text_stream)>& use) {
  text_stream stream;
  embedded_channel peer([&](pipeline& p) { text_lines(p).add(stream.handler()); });
  use(peer.channel().loop(), std::move(stream));
  peer.advance(1s);
  return peer.sent_end();
}

TEST(stream_ending, only_an_owner_that_finishes_ends_the_connection_with_fin) {
  const auto finishes = [](executor& loop, text_stream stream) {
    spawn(loop, own(std::move(stream), sleep_for(1ms)));
  };
  const auto throws = [](executor& loop, text_stream stream) {
    spawn(loop, code_from(own(std::move(stream), within(1ms, wait_for_ever()))));
  };
  const auto times_out = [](executor& loop, text_stream stream) {
    spawn(loop, code_from(within(1ms, own(std::move(stream), wait_for_ever()))));
  };
  const auto never_starts = [](executor& loop, text_stream stream) {
    spawn(loop, own(std::move(stream), sleep_for(1ms))).cancel();
  };
  EXPECT_EQ(end_after(finishes), output_end::fin);
  EXPECT_EQ(end_after(throws), output_end::reset);
  EXPECT_EQ(end_after(times_out), output_end::reset);
  EXPECT_EQ(end_after(never_starts), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::stream_ending_test
