#include <sluice/handler/tunnel_handshake.hpp>

#include <gmock/gmock.h>

#include "support/peer.hpp"
#include "support/probes.hpp"
#include "support/temporary_file.hpp"

namespace sluice::test::tunnel_handshake_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::IsEmpty;
using testing::output_end;

/// Asks "<destination>?", and reads answers that end with a full stop: "wait.", "yes." or a refusal.
class simple_tunnel final : public tunnel_handshake {
 public:
  explicit simple_tunnel(std::string_view where = "db.test.:80", duration timeout = 5s)
      : tunnel_handshake("simple", endpoint::parse(where).value(), timeout, 8) {}

 private:
  void ask(context& ctx) override { ctx.write(destination().to_string() + "?"); }

  progress read_answer(context& /*ctx*/, bytes& input) override {
    const std::size_t stop = input.find('.');
    if (stop == bytes::npos) return progress::goes_on;
    const bytes answer = input.take(stop + 1);
    if (answer != "yes." && answer != "wait.") throw error(std::errc::connection_refused, "", "it said no");
    return answer == "yes." ? progress::stands : progress::goes_on;
  }
};

class a_tunnel : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_EQ(near.sent(), "db.test.:80?"); }

  /// Nothing that waited has left, and the last handler was told once, though it takes errors.
  void expect_failure(std::error_code code, const std::string& cause) {
    EXPECT_EQ(near.sent(), "");
    EXPECT_EQ(near.sent_end(), output_end::reset);
    EXPECT_EQ(code_of(connection.closed()), code);
    EXPECT_THAT(seen, ElementsAre("error: simple tunnel to db.test.:80: " + cause));
    EXPECT_THAT(only(calls, "active"), IsEmpty());
  }

  journal calls;
  journal seen;
  embedded_channel near{[this](pipeline& p) {
    p.add("tunnel", simple_tunnel()).add("a", probe(calls)).add("b", collector(seen));
  }};
  channel connection = near.channel();
};

TEST_F(a_tunnel, holds_writes_and_the_later_handlers_until_it_stands_and_then_leaves) {
  connection.write("early");
  near.receive("wait.wait.y");
  EXPECT_EQ(near.sent(), "");
  EXPECT_THAT(only(calls, "active"), IsEmpty());
  near.receive("es.more than its limit");
  EXPECT_EQ(near.sent(), "early");
  EXPECT_THAT(only(calls, "active"), ElementsAre("a active"));
  EXPECT_THAT(seen, ElementsAre("more than its limit"));
  EXPECT_THAT(near.pipeline().names(), ElementsAre("a", "b"));
  EXPECT_EQ(connection.get(remote_name), "db.test");
  near.advance(1min);
  EXPECT_TRUE(connection.is_open());
}

TEST_F(a_tunnel, counts_what_waits_and_keeps_the_order_of_writes_that_come_as_it_opens) {
  const std::string large = patterned_bytes(100'000);
  near.pipeline().add_after("tunnel", probe(calls).on("active", [](context& ctx) { ctx.write("last"); }));
  connection.write(large);
  EXPECT_FALSE(connection.is_writable());
  near.receive("yes.");
  EXPECT_TRUE(near.sent() == large + "last");
  EXPECT_TRUE(connection.is_writable());
}

TEST_F(a_tunnel, holds_a_file_and_a_tracked_write_in_their_places) {
  const std::string large = patterned_bytes(200'000);
  const future<void> first = connection.write_tracked("first").done();
  connection.write(file_holding(large));
  connection.write("last");
  near.run();
  EXPECT_FALSE(first.is_done());
  near.receive("yes.");
  EXPECT_TRUE(near.sent() == "first" + large + "last");
  ASSERT_TRUE(first.is_done());
  EXPECT_TRUE(first.wait());
}

TEST_F(a_tunnel, finishes_for_a_close_that_has_writes_before_it) {
  connection.write("last");
  connection.close();
  EXPECT_EQ(near.sent_end(), output_end::none);
  near.receive("yes.dropped");
  EXPECT_EQ(near.sent(), "last");
  EXPECT_EQ(near.sent_end(), output_end::fin);
  EXPECT_THAT(seen, IsEmpty());
}

TEST_F(a_tunnel, ends_at_once_and_quietly_for_a_close_that_has_none) {
  connection.close();
  EXPECT_EQ(near.sent_end(), output_end::fin);
  near.advance(1min);
  EXPECT_THAT(seen, IsEmpty());
  EXPECT_EQ(code_of(connection.closed()), std::error_code());
}

TEST_F(a_tunnel, holds_a_half_close_so_that_the_destination_has_its_say) {
  connection.shutdown_output();
  EXPECT_EQ(near.sent_end(), output_end::none);
  near.receive("yes.hello");
  EXPECT_EQ(near.sent_end(), output_end::fin);
  EXPECT_THAT(seen, ElementsAre("hello"));
}

TEST_F(a_tunnel, opens_during_a_pause_that_holds_what_follows) {
  read_pause pause = connection.pause_reading();
  near.receive("yes.hello");
  EXPECT_THAT(only(calls, "active"), ElementsAre("a active"));
  EXPECT_THAT(seen, IsEmpty());
  pause.release();
  near.run();
  EXPECT_THAT(seen, ElementsAre("hello"));
}

TEST_F(a_tunnel, that_is_refused_fails_what_waited_also_behind_a_close) {
  const future<void> written = connection.write_tracked("secret").done();
  connection.close();
  near.receive("no.yes.");
  expect_failure(std::make_error_code(std::errc::connection_refused), "it said no");
  EXPECT_EQ(code_of(written), std::errc::connection_refused);
}

TEST_F(a_tunnel, times_out_however_often_the_proxy_says_something) {
  connection.write("secret");
  near.advance(4900ms);
  near.receive("wait.");
  EXPECT_TRUE(connection.is_open());
  near.advance(200ms);
  expect_failure(std::make_error_code(std::errc::timed_out), "the proxy has not answered");
}

TEST_F(a_tunnel, fails_at_the_proxys_fin) {
  connection.write("secret");
  near.receive("ye");
  near.receive_fin();
  expect_failure(std::make_error_code(std::errc::connection_reset), "the proxy closed the connection");
}

TEST_F(a_tunnel, fails_for_an_answer_over_its_limit_also_in_one_read) {
  near.receive("12345678.");
  expect_failure(errc::too_long, "the proxy's answer is over 8 bytes");
}

TEST_F(a_tunnel, that_is_removed_lets_no_handler_talk_to_the_proxy) {
  connection.write("secret");
  near.pipeline().remove("tunnel");
  connection.write("another");
  expect_failure(std::make_error_code(std::errc::operation_canceled), "its handler was removed");
}

TEST(tunnels, in_a_row_take_their_turns_however_the_answers_are_split) {
  const std::string answers = "yes.yes.x";
  for (std::size_t split = 1; split < answers.size(); ++split) {
    journal seen;
    embedded_channel near([&](pipeline& p) {
      p.add(simple_tunnel("next.test:1")).add(simple_tunnel("[fd00::1]:2")).add(collector(seen));
      p.channel().write("early");
      p.channel().shutdown_output();
    });
    near.receive(answers.substr(0, split));
    near.receive(answers.substr(split));
    EXPECT_EQ(near.sent(), "next.test:1?[fd00::1]:2?early");
    EXPECT_EQ(near.sent_end(), output_end::fin);
    EXPECT_THAT(seen, ElementsAre("x"));
    EXPECT_EQ(near.channel().get(remote_name), "fd00::1");
  }
}

TEST(tunnels, lead_only_to_what_a_proxy_can_know_and_have_a_timeout) {
  for (const char* const local : {"unix:/none", "in-process:a", "[fe80::1%1]:80"})
    EXPECT_EQ(code_thrown_by([&] { (void)simple_tunnel(local); }), std::errc::invalid_argument) << local;
  EXPECT_EQ(code_thrown_by([] { (void)simple_tunnel("db.test:80", {}); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::tunnel_handshake_test
