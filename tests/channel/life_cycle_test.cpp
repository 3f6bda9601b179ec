#include <gtest/gtest.h>

#include <chrono>
#include <memory>
#include <stdexcept>

#include "support/probes.hpp"

namespace sluice::test::life_cycle_test {
namespace {

using namespace std::literals;
using testing::embedded_channel;

TEST(life_cycle, calls_come_once_and_in_order) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  peer.receive("one");
  peer.receive("two");
  peer.receive_fin();
  peer.channel().close();
  peer.channel().abort();
  peer.run();
  EXPECT_EQ(calls, (journal{"added", "active", "read one", "complete", "read two", "complete", "input_closed",
                            "flush", "close", "inactive", "removed"}));
}

TEST(life_cycle, every_handler_is_added_before_any_is_active_and_inactive_before_any_is_removed) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add("a", probe(calls)).add("b", probe(calls)); });
  peer.channel().abort();
  peer.run();
  EXPECT_EQ(calls, (journal{"a added", "b added", "a active", "b active", "a inactive", "b inactive",
                            "a removed", "b removed"}));
}

TEST(life_cycle, a_handler_added_to_an_active_channel_gets_active) {
  journal calls;
  embedded_channel peer(no_handlers);
  peer.pipeline().add(probe(calls));
  EXPECT_EQ(calls, (journal{"added", "active"}));
}

TEST(life_cycle, a_handler_added_during_activation_gets_active_once) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("active", [&](context& ctx) { ctx.pipeline().add("b", probe(calls)); }));
  });
  EXPECT_EQ(calls, (journal{"a added", "a active", "b added", "b active"}));
}

TEST(life_cycle, a_message_passed_during_activation_waits_until_its_reader_is_active) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("active", [](context& ctx) { ctx.pass(bytes::copy_of("early")); }));
    p.add("b", probe(calls));
  });
  EXPECT_EQ(only(calls, "b "), (journal{"b added", "b active", "b read early", "b complete"}));
}

TEST(life_cycle, a_handler_that_was_never_active_is_not_inactive) {
  journal calls;
  const auto build = [&](pipeline& p) {
    p.add(probe(calls));
    throw std::runtime_error("no more");
  };
  EXPECT_EQ(code_thrown_by([&] { const embedded_channel peer(build); }), errc::exception);
  EXPECT_EQ(calls, (journal{"added", "flush", "removed"}));
}

TEST(life_cycle, the_state_goes_from_open_through_closing_to_closed) {
  embedded_channel peer(no_handlers);
  EXPECT_EQ(peer.channel().state(), channel_state::open);
  peer.channel().close();
  EXPECT_EQ(peer.channel().state(), channel_state::closing);
  peer.receive_fin();
  EXPECT_EQ(peer.channel().state(), channel_state::closed);
}

TEST(life_cycle, a_channel_tells_its_id_and_loop) {
  const embedded_channel one(no_handlers);
  const embedded_channel other(no_handlers);
  EXPECT_NE(one.channel().id(), other.channel().id());
  EXPECT_NE(one.channel(), other.channel());
  EXPECT_EQ(one.pipeline().channel(), one.channel());
  EXPECT_TRUE(one.channel().loop().in_loop());
  EXPECT_EQ(one.channel().to_string(), "channel " + std::to_string(one.channel().id()));
}

TEST(close_future, completes_after_the_handlers_are_gone) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls)); });
  peer.channel().closed().on_complete(
      [&](const result<void>& how) { calls.emplace_back(how ? "clean" : "bad"); });
  peer.receive_fin();
  EXPECT_EQ(journal(calls.end() - 2, calls.end()), (journal{"removed", "clean"}));
}

TEST(close_future, carries_the_first_cause_also_when_asked_for_late) {
  embedded_channel peer(no_handlers);
  const future<void> early = peer.channel().closed();
  peer.channel().fail(error(errc::malformed, "parse"));
  peer.channel().abort();
  peer.run();
  EXPECT_EQ(code_of(early), errc::malformed);
  EXPECT_EQ(code_of(peer.channel().closed()), errc::malformed);
}

TEST(close_future, cancelling_one_affects_nobody_else) {
  embedded_channel peer(no_handlers);
  const future<void> kept = peer.channel().closed();
  EXPECT_TRUE(peer.channel().closed().cancel());
  EXPECT_TRUE(peer.channel().is_open());
  peer.receive_fin();
  EXPECT_EQ(code_of(kept), std::error_code());
}

const attribute<int> visits;
const attribute<int> retries;
const attribute<std::shared_ptr<int>> session;

TEST(attributes, belong_to_one_key_and_one_channel) {
  const embedded_channel one(no_handlers);
  const embedded_channel other(no_handlers);
  one.channel().set(visits, 1);
  one.channel().set(visits, 2);
  EXPECT_EQ(one.channel().get(visits), 2);
  EXPECT_FALSE(one.channel().get(retries));
  EXPECT_FALSE(other.channel().get(visits));
}

TEST(attributes, last_for_the_close_listeners_and_are_then_dropped) {
  const auto value = std::make_shared<int>();
  bool listener_saw_it = false;
  embedded_channel peer(no_handlers);
  peer.channel().set(session, value);
  peer.channel().closed().on_complete(
      [&](const result<void>&) { listener_saw_it = peer.channel().get(session).has_value(); });
  peer.receive_fin();
  EXPECT_TRUE(listener_saw_it);
  peer.channel().set(session, value);
  EXPECT_EQ(value.use_count(), 1);
}

TEST(context_timers, fire_on_time_and_can_be_cancelled) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add("a", probe(calls)); });
  context& ctx = *peer.pipeline().find_context("a");
  ctx.schedule(10s, [&] { ctx.write("once"); });
  EXPECT_TRUE(ctx.schedule(5s, [&] { ctx.write("never"); }).cancel());
  peer.advance(10s - 1ms);
  EXPECT_EQ(peer.sent(), "");
  peer.advance(1h);
  EXPECT_EQ(peer.sent(), "once");
}

TEST(context_timers, end_with_their_own_handler_only) {
  journal calls;
  const auto tick = [](context& ctx) { ctx.schedule_at_fixed_rate(1s, 1s, [&] { ctx.write(ctx.name()); }); };
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("added", tick)).add("b", probe(calls).on("added", tick));
  });
  peer.advance(2500ms);
  EXPECT_EQ(peer.sent().size(), 4U);
  peer.pipeline().remove("a");
  peer.advance(2s);
  EXPECT_EQ(peer.sent(), "bb");
}

TEST(context_timers, end_with_the_channel_even_if_set_at_the_last_moment) {
  journal calls;
  int runs = 0;
  const auto set = [&](context& ctx) { ctx.schedule(1s, [&] { ++runs; }); };
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("", set)); });
  peer.receive_fin();
  peer.advance(1min);
  EXPECT_EQ(runs, 0);
}

TEST(context_timers, may_remove_their_own_handler) {
  journal calls;
  embedded_channel peer([&](pipeline& p) { p.add("a", probe(calls)); });
  context& ctx = *peer.pipeline().find_context("a");
  ctx.schedule_at_fixed_rate(1s, 1s, [&] {
    ctx.pipeline().remove(ctx);
    ctx.write("last");
  });
  peer.advance(5s);
  EXPECT_EQ(peer.sent(), "last");
}

}  // namespace
}  // namespace sluice::test::life_cycle_test
