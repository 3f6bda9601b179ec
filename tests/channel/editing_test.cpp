#include <gtest/gtest.h>

#include <memory>

#include "support/probes.hpp"

namespace sluice::test::editing_test {
namespace {

using testing::embedded_channel;
using testing::output_end;

void remove_self(context& ctx) { ctx.pipeline().remove(ctx); }

TEST(editing, handlers_go_where_they_are_put) {
  const embedded_channel peer(no_handlers);
  pipeline& p = peer.pipeline();
  p.add("c", cork()).add_first("a", cork()).add_before("c", "b", cork()).add_after("c", "d", cork());
  EXPECT_EQ(p.names(), (journal{"a", "b", "c", "d"}));
  p.remove("a").replace("b", cork()).replace("c", "e", cork()).add_first("a", cork()).add(cork());
  EXPECT_EQ(p.names(), (journal{"a", "b", "e", "d", "sluice::test::cork"}));
}

TEST(editing, find_goes_by_type_and_name) {
  journal calls;
  const embedded_channel peer(
      [&](pipeline& p) { p.add("a", cork()).add("b", probe(calls)).add("c", probe(calls)); });
  pipeline& p = peer.pipeline();
  EXPECT_EQ(p.find_context<probe>()->name(), "b");
  EXPECT_EQ(p.find<probe>("c"), &p.find_context("c")->handler());
  EXPECT_EQ(p.find<probe>("a"), nullptr);
  EXPECT_EQ(p.remove("a").find<cork>(), nullptr);
}

TEST(editing, a_mistake_throws_and_changes_nothing) {
  embedded_channel peer([](pipeline& p) { p.add("a", cork()).add("b", cork()); });
  const embedded_channel other([](pipeline& p) { p.add("a", cork()); });
  pipeline& p = peer.pipeline();
  EXPECT_EQ(code_thrown_by([&] { p.add("a", cork()); }), std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([&] { p.replace("a", "b", cork()); }), std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([&] { p.remove("z"); }), errc::no_such_handler);
  EXPECT_EQ(code_thrown_by([&] { p.remove(""); }), errc::no_such_handler);
  EXPECT_EQ(code_thrown_by([&] { p.add_after("z", cork()); }), errc::no_such_handler);
  EXPECT_EQ(code_thrown_by([&] { p.remove(*other.pipeline().find_context("a")); }), errc::no_such_handler);
  EXPECT_EQ(p.names(), (journal{"a", "b"}));
  peer.receive_fin();
  EXPECT_EQ(code_thrown_by([&] { p.add(cork()); }), errc::closed);
}

TEST(editing, a_message_under_way_meets_handlers_added_ahead_of_it_and_not_those_behind) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("read 1", [&](context& ctx) {
      ctx.pipeline().add_first("first", probe(calls)).add_before(ctx, "before", probe(calls));
      ctx.pipeline().add("last", probe(calls)).add_after(ctx, "after", probe(calls));
    }));
  });
  peer.receive("1");
  peer.receive("2");
  EXPECT_EQ(only(calls, "read"), (journal{"a read 1", "after read 1", "last read 1", "first read 2",
                                          "before read 2", "a read 2", "after read 2", "last read 2"}));
}

TEST(editing, a_message_under_way_skips_removed_handlers) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("read", [](context& ctx) { ctx.pipeline().remove(ctx).remove("b"); }));
    p.add("b", probe(calls)).add("c", probe(calls));
  });
  peer.receive("1");
  peer.receive("2");
  EXPECT_EQ(only(calls, "read"), (journal{"a read 1", "c read 1", "c read 2"}));
}

TEST(editing, a_write_under_way_follows_edits) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls)).add("b", probe(calls).on("write", [&](context& ctx) {
      ctx.pipeline().remove(ctx).replace("a", "new", probe(calls));
    }));
  });
  peer.channel().write("1");
  EXPECT_EQ(only(calls, "write"), (journal{"b write 1", "new write 1"}));
  EXPECT_EQ(peer.sent(), "1");
}

/// Makes every call of a handler happen.
void exercise(embedded_channel& peer) {
  peer.receive("in");
  peer.channel().pass_event(std::string("news"));
  peer.channel().write(std::string(100, 'x'));
  peer.channel().flush();
  peer.pipeline().find_context("first")->pass_error(error(errc::malformed, "parse"));
  peer.receive_fin();
}

class editing_in_a_call : public ::testing::TestWithParam<const char*> {
 protected:
  /// Returns the calls of a handler "old" that makes the edit, and of any that it adds.
  journal run(const action& edit) {
    journal seen;
    embedded_channel peer(
        [&](pipeline& p) {
          p.add("first", cork()).add("old", probe(made_calls).on(GetParam(), edit)).add(collector(seen));
        },
        {.high_water_mark = 50, .low_water_mark = 10});
    exercise(peer);
    EXPECT_EQ(seen, (journal{"in", "error: parse: the input is malformed", "FIN"}));
    EXPECT_EQ(peer.sent(), std::string(100, 'x'));
    EXPECT_EQ(peer.sent_end(), output_end::fin);
    return made_calls;
  }

  journal made_calls;
};

TEST_P(editing_in_a_call, a_handler_may_remove_itself) {
  const journal calls = run(remove_self);
  EXPECT_EQ(only(calls, "inactive"), journal());
  EXPECT_EQ(only(calls, "removed").size(), 1U);
  EXPECT_EQ(calls.back(), "old removed");
}

TEST_P(editing_in_a_call, a_handler_may_replace_itself) {
  const journal calls = run([&](context& ctx) { ctx.pipeline().replace(ctx, "new", probe(made_calls)); });
  EXPECT_EQ(only(calls, "old ").back(), "old removed");
  EXPECT_EQ(only(calls, "new ").at(0), "new added");
  EXPECT_EQ(only(calls, "new ").at(1), "new active");
  EXPECT_EQ(only(calls, "removed"), (journal{"old removed", "new removed"}));
}

INSTANTIATE_TEST_SUITE_P(, editing_in_a_call,
                         ::testing::Values("added", "active", "read", "complete", "event", "write", "now",
                                           "flush", "error", "input_closed", "close"),
                         [](const auto& call) { return std::string(call.param); });

TEST(editing, a_replacement_is_added_and_active_before_it_gets_what_the_old_handler_kept) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("old", probe(calls).on("removed", [](context& ctx) { ctx.pass(bytes::copy_of("kept")); }));
  });
  peer.pipeline().replace("old", "new", probe(calls));
  EXPECT_EQ(only(calls, "new "), (journal{"new added", "new active", "new read kept"}));
}

TEST(editing, held_writes_go_out_before_those_of_a_replacement) {
  journal calls;
  embedded_channel peer([](pipeline& p) { p.add("a", cork()); });
  peer.channel().write("held ");
  peer.pipeline().replace("a", probe(calls).on("added", [](context& ctx) { ctx.write("new"); }));
  EXPECT_EQ(peer.sent(), "held new");
}

TEST(editing, a_removed_handler_emits_what_it_held) {
  embedded_channel peer([](pipeline& p) { p.add("a", cork()); });
  peer.channel().write("held");
  peer.pipeline().remove("a");
  EXPECT_EQ(peer.sent(), "held");
  EXPECT_EQ(peer.channel().queued_bytes(), 0U);
}

TEST(editing, a_handler_outlives_the_call_in_which_it_is_removed_but_not_the_turn) {
  const auto life = std::make_shared<int>();
  long owners_in_call = 0;
  embedded_channel peer([&](pipeline& p) {
    p.add([life, &owners_in_call](context& ctx, int) {
      remove_self(ctx);
      remove_self(ctx);
      owners_in_call = life.use_count();
    });
  });
  peer.receive(1);
  EXPECT_EQ(owners_in_call, 2);
  EXPECT_EQ(life.use_count(), 1);
}

}  // namespace
}  // namespace sluice::test::editing_test
