#include <sluice/handler/caller.hpp>

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/string_decoder.hpp>

#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::caller_test {
namespace {

using namespace std::chrono_literals;
using testing::embedded_channel;
using testing::output_end;
using line_caller = caller<std::string, std::string>;
using line_call_options = call_options<std::string, std::string>;

/// A message's id is its first digit.
line_call_options by_id(line_call_options options = {}) {
  options.request_id = [](const std::string& request) { return std::stoull(request); };
  options.reply_id = [](const std::string& reply) {
    return reply.starts_with('!') ? std::nullopt : std::optional<std::uint64_t>(std::stoull(reply));
  };
  return options;
}

struct client {
  explicit client(line_call_options options = {})
      : calls(std::move(options)),
        server([this](pipeline& p) { p.add(line_codec()).add(string_decoder()).add(calls.handler()); }) {}

  future<std::string> send(std::string request, duration timeout = 30s) {
    future<std::string> reply = calls.call(std::move(request), timeout);
    server.run();
    return reply;
  }

  line_caller calls;
  embedded_channel server;
};

std::error_code failure_of(const future<std::string>& reply) {
  return reply.is_done() && !reply.wait() ? reply.wait().error().code() : std::error_code();
}

TEST(caller, matches_by_order_and_passes_pushes_on) {
  client ends({.is_push = [](const std::string& message) { return message.starts_with('!'); }});
  const auto first = ends.send("a");
  const auto second = ends.send("b");
  EXPECT_EQ(ends.server.sent(), "a\nb\n");
  ends.server.receive("A\n!news\nB\n");
  EXPECT_EQ(first.get() + second.get(), "AB");
  EXPECT_EQ(ends.server.next_read<std::string>(), "!news");
}

TEST(caller, matches_by_id_and_takes_a_message_without_one_for_a_push) {
  client ends(by_id());
  const auto first = ends.send("1");
  const auto second = ends.send("2");
  ends.server.receive("2b\n!news\n1a\n");
  EXPECT_EQ(first.get() + second.get(), "1a2b");
  EXPECT_EQ(ends.server.next_read<std::string>(), "!news");
}

TEST(caller, a_late_reply_reaches_no_other_call) {
  client ends({.timeout = 1s});
  const auto slow = ends.calls.call("slow");
  const auto cancelled = ends.send("cancelled");
  const auto last = ends.send("last");
  ends.server.advance(999ms);
  EXPECT_FALSE(slow.is_done());
  ends.server.advance(2ms);
  EXPECT_EQ(failure_of(slow), std::errc::timed_out);
  EXPECT_TRUE(cancelled.cancel());
  ends.server.receive("SLOW\nCANCELLED\nLAST\n");
  EXPECT_EQ(last.get(), "LAST");
  EXPECT_FALSE(ends.server.next_read<std::string>());
}

TEST(caller, each_call_times_out_at_its_own_time_in_any_order) {
  client ends;
  const auto third = ends.send("a", 9s);
  const auto first = ends.send("b", 2s);
  ends.server.advance(2001ms);
  const auto second = ends.send("c", 3s);
  EXPECT_EQ(failure_of(first), std::errc::timed_out);
  for (const auto& [next, left] : {std::pair(second, 2999ms), std::pair(third, 3997ms)}) {
    ends.server.advance(left);
    EXPECT_FALSE(next.is_done());
    ends.server.advance(2ms);
    EXPECT_EQ(failure_of(next), std::errc::timed_out);
  }
}

TEST(caller, the_calls_of_a_turn_share_a_flush_of_the_handlers_that_hold_writes) {
  struct batcher : writer<chain> {
    void on_write(context& /*ctx*/, chain more) override { held.append(std::move(more)); }
    void on_flush(context& ctx) override {
      if (!held.empty()) ctx.write(std::move(std::exchange(held, {}).append("|")));
    }
    chain held;
  };
  const line_caller calls;
  embedded_channel server([&](pipeline& p) { p.add(batcher()).add(line_codec()).add(calls.handler()); });
  (void)calls.call("a");
  (void)calls.call("b");
  EXPECT_EQ(server.sent(), "a\nb\n|");
}

TEST(caller, calls_keep_their_places_among_plain_writes) {
  client ends;
  (void)ends.calls.call("a");
  ends.server.channel().write("b");
  (void)ends.calls.call("c");
  ends.server.channel().write_tracked("d");
  (void)ends.calls.call("e");
  EXPECT_EQ(ends.server.sent(), "a\nb\nc\nd\ne\n");
}

TEST(caller, a_call_that_is_cancelled_in_its_own_turn_frees_its_id_at_once) {
  client ends(by_id());
  ends.calls.call("1old").cancel();
  const auto again = ends.send("1new");
  EXPECT_EQ(ends.server.sent(), "1new\n");
  ends.server.receive("1\n");
  EXPECT_EQ(again.get(), "1");
}

TEST(caller, an_id_is_taken_until_its_reply_comes) {
  client ends(by_id());
  ends.send("1").cancel();
  EXPECT_EQ(failure_of(ends.send("1")), std::errc::invalid_argument);
  ends.server.receive("1old\n");
  const auto again = ends.send("1");
  ends.server.receive("1new\n");
  EXPECT_EQ(again.get(), "1new");
}

TEST(caller, a_call_that_ends_before_it_is_sent_is_not_sent_and_frees_its_place) {
  client ends({.max_calls = 2});
  write_hold hold = ends.server.channel().hold_writes();
  ends.send("timed out", 1s);
  ends.send("cancelled").cancel();
  ends.server.advance(2s);
  const auto first = ends.send("a");
  const auto second = ends.send("b");
  hold.release();
  EXPECT_EQ(ends.server.sent(), "a\nb\n");
  ends.server.receive("A\nB\n");
  EXPECT_EQ(first.get() + second.get(), "AB");
}

TEST(caller, calls_that_time_out_unsent_do_not_clog_the_connection) {
  client ends({.max_calls = 2});
  write_hold hold = ends.server.channel().hold_writes();
  ends.send("one", 1s);
  ends.send("two", 1s);
  ends.server.advance(2s);
  const auto later = ends.send("a");
  hold.release();
  EXPECT_EQ(ends.server.sent(), "a\n");
  ends.server.receive("A\n");
  EXPECT_EQ(later.get(), "A");
}

TEST(caller, large_requests_that_tell_no_size_wait_unencoded_for_the_socket) {
  struct unsized {
    std::string text;
  };
  struct encoder : writer<unsized> {
    void on_write(context& ctx, unsized request) override { ctx.write(std::move(request.text)); }
  };
  constexpr std::size_t size = 100'000;
  const caller<unsized, std::string> calls;
  embedded_channel server([&](pipeline& p) { p.add(encoder()).add(calls.handler()); });
  server.set_peer_reading(false);
  (void)calls.call(unsized{std::string(size, 'a')});
  const auto second = calls.call(unsized{std::string(size, 'b')});
  server.run();
  second.cancel();
  server.set_peer_reading(true);
  EXPECT_EQ(server.sent().size(), size);
}

TEST(caller, an_encoder_that_throws_fails_only_its_call) {
  client ends;
  const auto bad = ends.calls.call("two\nlines");
  const auto good = ends.send("good");
  EXPECT_TRUE(failure_of(bad));
  EXPECT_EQ(ends.server.sent(), "good\n");
  ends.server.receive("GOOD\n");
  EXPECT_EQ(good.get(), "GOOD");
}

TEST(caller, refuses_a_timeout_of_zero) {
  EXPECT_EQ(code_thrown_by([] { (void)caller<int, int>({.timeout = {}}); }), std::errc::invalid_argument);
}

TEST(caller, the_bound_refuses_calls_until_a_reply_comes) {
  client ends({.max_calls = 2});
  ends.send("timed out", 1s);
  ends.send("cancelled").cancel();
  ends.server.advance(2s);
  EXPECT_EQ(failure_of(ends.send("refused")), errc::queue_full);
  ends.server.receive("late\n");
  EXPECT_FALSE(ends.send("accepted").is_done());
  EXPECT_EQ(ends.server.sent(), "timed out\ncancelled\naccepted\n");
}

TEST(caller, a_bound_that_is_full_of_overdue_calls_fails_the_connection) {
  client ends(by_id({.max_calls = 2}));
  ends.send("1", 1s);
  ends.send("2", 1s).cancel();
  ends.server.advance(2s);
  EXPECT_TRUE(ends.server.channel().is_open());
  EXPECT_EQ(failure_of(ends.send("3")), std::errc::timed_out);
  EXPECT_EQ(ends.server.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(ends.server.channel().closed()), std::errc::timed_out);
}

TEST(caller, every_end_of_the_connection_fails_pending_and_later_calls) {
  using ending = void (*)(embedded_channel&);
  const std::vector<std::pair<ending, std::error_code>> endings{
      {[](embedded_channel& server) { server.receive_fin(); }, errc::closed},
      {[](embedded_channel& server) { server.channel().close(); }, errc::closed},
      {[](embedded_channel& server) { server.channel().abort(); }, errc::closed},
      {[](embedded_channel& server) { server.receive_reset(); },
       make_error_code(std::errc::connection_reset)},
      {[](embedded_channel& server) { server.receive(std::string(9000, 'x')); }, errc::too_long},
  };
  for (const auto& [end, cause] : endings) {
    client ends;
    const auto pending = ends.send("a");
    end(ends.server);
    ends.server.advance(3s);
    EXPECT_EQ(failure_of(pending).message(), cause.message());
    EXPECT_EQ(failure_of(ends.send("b")).message(), cause.message());
    EXPECT_EQ(ends.server.channel().state(), channel_state::closed);
  }
}

TEST(caller, a_reply_to_no_call_is_reported_though_only_abandoned_calls_are_left) {
  client ends(by_id());
  ends.send("1").cancel();
  ends.server.receive("2\n");
  EXPECT_EQ(code_of(ends.server.next_error()), errc::malformed);
  EXPECT_EQ(ends.server.sent_end(), output_end::reset);
}

TEST(caller, a_second_connection_is_refused_and_leaves_the_first_alone) {
  client ends;
  const auto pending = ends.send("a");
  const auto add_again = [&] { embedded_channel([&](pipeline& p) { p.add(ends.calls.handler()); }); };
  EXPECT_EQ(thrown_by(add_again), std::errc::invalid_argument);
  ends.server.receive("A\n");
  EXPECT_EQ(pending.get(), "A");
}

TEST(caller, says_what_is_missing) {
  EXPECT_EQ(failure_of(line_caller().call("a")), std::errc::not_connected);
  EXPECT_EQ(thrown_by([] { line_caller({.request_id = by_id().request_id}); }), std::errc::invalid_argument);
}

TEST(caller, keeps_neither_answered_calls_nor_itself_alive) {
  const auto marker = std::make_shared<int>();
  using holder = std::shared_ptr<int>;
  {
    const caller<holder, holder> calls({.is_push = [marker](const holder& /*any*/) { return false; }});
    embedded_channel server([&](pipeline& p) { p.add(calls.handler()); });
    const auto before = marker.use_count();
    (void)calls.call(marker);
    EXPECT_EQ(server.next_written<holder>(), marker);
    server.receive(holder(marker));
    EXPECT_EQ(marker.use_count(), before);
    (void)calls.call(marker);
  }
  EXPECT_EQ(marker.use_count(), 1);
}

}  // namespace
}  // namespace sluice::test::caller_test
