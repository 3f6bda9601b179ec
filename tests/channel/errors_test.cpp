#include <gtest/gtest.h>

#include <chrono>
#include <stdexcept>

#include "support/probes.hpp"

namespace sluice::test::errors_test {
namespace {

using namespace std::literals;
using testing::embedded_channel;
using testing::output_end;

void throw_up(context& /*ctx*/) { throw std::runtime_error("oops"); }

TEST(events, reach_every_later_observer_of_their_type) {
  journal calls;
  embedded_channel peer(
      [&](pipeline& p) { p.add("a", probe(calls)).add("b", probe(calls)).add("c", probe(calls)); });
  peer.channel().pass_event(std::string("1"));
  peer.pipeline().find_context("b")->pass_event(std::string("2"));
  peer.channel().pass_event(3);
  EXPECT_EQ(only(calls, "event"), (journal{"a event 1", "b event 1", "c event 1", "c event 2"}));
  EXPECT_FALSE(peer.next_error());
}

TEST(events, an_observer_of_any_message_sees_all) {
  struct spy final : observer<any_message> {
    void on_event(context& ctx, const any_message& event) override { ctx.write(event.type_name() + ";"); }
  };
  embedded_channel peer([](pipeline& p) { p.add(spy()); });
  peer.channel().pass_event(3);
  peer.channel().pass_event(std::string());
  EXPECT_EQ(peer.sent(), "int;std::string;");
}

TEST(errors, go_to_later_handlers_until_one_takes_them) {
  journal calls;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls)).add("b", probe(calls)).add(cork()).add(collector(calls)).add("c", probe(calls));
  });
  peer.pipeline().find_context("a")->pass_error(error(errc::malformed, "", "bad"));
  EXPECT_EQ(only(calls, "error"), (journal{"b error bad", "error: bad"}));
  EXPECT_TRUE(peer.channel().is_open());
}

TEST(errors, one_that_nobody_takes_fails_the_channel_after_the_replies_so_far) {
  embedded_channel peer([](pipeline& p) {
    p.add([](context& ctx, bytes) {
      ctx.write("reply");
      throw error(errc::malformed, "parse");
    });
  });
  peer.receive("x");
  peer.advance(1s);
  EXPECT_EQ(peer.sent(), "reply");
  EXPECT_EQ(peer.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(peer.next_error()), errc::malformed);
  EXPECT_EQ(code_of(peer.channel().closed()), errc::malformed);
}

class exception_in_a_call : public ::testing::TestWithParam<const char*> {};

TEST_P(exception_in_a_call, becomes_an_error_event_and_the_channel_still_ends_cleanly) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(collector(seen)); },
                        {.high_water_mark = 5, .low_water_mark = 1});
  peer.pipeline().add_first("a", probe(calls).on(GetParam(), throw_up));
  peer.receive("in");
  peer.channel().pass_event(std::string("news"));
  peer.channel().write("over the mark");
  peer.receive_fin();
  const journal errors = only(seen, "error");
  ASSERT_EQ(errors.size(), 1U);
  EXPECT_TRUE(errors[0].ends_with(": oops")) << errors[0];
  EXPECT_EQ(only(calls, "removed").size(), 1U);
  EXPECT_EQ(code_of(peer.channel().closed()), std::error_code());
}

INSTANTIATE_TEST_SUITE_P(, exception_in_a_call,
                         ::testing::Values("added", "active", "read", "complete", "event", "write",
                                           "now writable", "input_closed", "inactive", "removed"),
                         [](const auto& call) {
                           return std::string(call.param).substr(0, std::string_view(call.param).find(' '));
                         });

TEST(exceptions, one_from_flush_or_close_fails_the_channel_because_output_may_be_lost) {
  for (const char* call : {"flush", "close"}) {
    SCOPED_TRACE(call);
    journal calls;
    journal seen;
    embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on(call, throw_up)).add(collector(seen)); });
    peer.channel().close();
    peer.advance(1s);
    EXPECT_EQ(seen, journal{"error: close: oops"});
    EXPECT_EQ(peer.sent_end(), output_end::reset);
  }
}

TEST(exceptions, one_from_on_error_goes_on_and_names_both) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add("a", probe(calls).on("read", throw_up).on("error", throw_up)).add(collector(seen));
  });
  peer.receive("x");
  EXPECT_EQ(seen, journal{"error: handle the error 'handler a: oops': oops"});
}

TEST(exceptions, one_from_a_timer_becomes_an_error_event) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add("a", collector(seen)); });
  peer.pipeline().find_context("a")->schedule(1s, [] { throw 42; });
  peer.advance(2s);
  EXPECT_EQ(seen, journal{"error: handler a: an exception of unknown type"});
}

TEST(exceptions, one_from_a_later_reader_does_not_unwind_the_earlier) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add([](context& ctx, int) {
      ctx.pass('c');
      ctx.pass(std::string("next"));
    });
    p.add("a", [](context& ctx, char) { throw_up(ctx); }).add(collector(seen));
  });
  peer.receive(1);
  EXPECT_EQ(seen, (journal{"error: handler a: oops", "next"}));
}

TEST(failed_writes, one_that_nobody_tracks_is_an_error_event) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(probe(calls).on("write", throw_up)).add(collector(seen)); });
  peer.channel().write("lost");
  EXPECT_EQ(peer.sent(), "");
  EXPECT_EQ(seen, journal{"error: write sluice::chain: oops"});
}

TEST(failed_writes, one_that_left_a_piece_in_the_queue_fails_the_channel_even_if_handled) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(probe(calls).on("write", [](context& ctx) { ctx.write("head"); }).on("write", throw_up));
    p.add(collector(seen));
  });
  peer.channel().write("body");
  peer.advance(1s);
  EXPECT_EQ(only(seen, "oops").size(), 1U);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(failed_writes, answering_one_with_another_fails_the_channel_and_does_not_recur) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(probe(calls).on("write", throw_up));
    p.add(collector(seen).on("error", [](context& ctx) { ctx.write("sorry"); }));
  });
  peer.channel().write("x");
  EXPECT_EQ(seen.size(), 1U);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::errors_test
