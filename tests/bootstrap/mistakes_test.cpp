// The likely mistakes that compile. Each gets a message that says what to do.

#include <gmock/gmock.h>

#include <stdexcept>

#include <sluice/sluice.hpp>

#include "support/eventually.hpp"
#include "support/held_loop.hpp"
#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::mistakes_test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct user {};

struct user_encoder : writer<user> {
  void on_write(context& ctx, user /*message*/) override { ctx.write("a user"); }
};

void answer_with_user(context& ctx, const bytes& /*input*/) { ctx.write(user()); }

/// What a server with that pipeline logs when a client sends a line and leaves.
std::vector<std::string> log_of(const pipeline_builder& build) {
  const log_capture log(log_level::info);
  test_server server({.threads = 1}, build);
  auto [far, near] = server.connect();
  {
    const loop_stall stall(near.loop());  // Or a reset might come before the FIN has gone.
    far.send("a line\n");
    far.send_fin();
  }
  (void)outcome_of(near.closed());
  return log.lines();
}

TEST(a_mistake, forgetting_the_string_decoder) {
  EXPECT_THAT(log_of([](pipeline& p) { p.add([](context& /*ctx*/, const std::string& /*line*/) {}); }),
              Contains(HasSubstr("no handler takes sluice::bytes; add one that reads it, or a decoder; the "
                                 "pipeline is [a function (reads std::string)]")));
}

TEST(a_mistake, adding_a_reader_ahead_of_its_decoder) {
  EXPECT_THAT(log_of([](pipeline& p) {
                p.add("mine", [](context& /*ctx*/, const std::string& /*line*/) {}).add(string_decoder());
              }),
              Contains(HasSubstr("mine reads it, but comes before the handler that passed it on")));
}

TEST(a_mistake, forgetting_an_encoder_or_adding_it_last) {
  EXPECT_THAT(log_of([](pipeline& p) { p.add(answer_with_user); }),
              Contains(HasSubstr("user; add an encoder for it")));
  EXPECT_THAT(log_of([](pipeline& p) { p.add(answer_with_user).add("mine", user_encoder()); }),
              Contains(HasSubstr("mine encodes it, but must come before the handler that writes it")));
}

TEST(a_mistake, ending_a_line_that_the_codec_ends) {
  EXPECT_THAT(log_of([](pipeline& p) {
                p.add(line_codec()).add([](context& ctx, const bytes& /*line*/) { ctx.write("OK\r\n"); });
              }),
              Contains(HasSubstr("allow_line_breaks")));
}

TEST(a_mistake, blocking_the_loop_on_a_future) {
  EXPECT_THAT(log_of([](pipeline& p) {
                p.add([](context& ctx, const bytes& /*input*/) { ctx.channel().closed().get(); });
              }),
              Contains(HasSubstr("use on_complete or co_await")));
}

TEST(a_mistake, replying_later_without_a_token) {
  const log_capture log(log_level::info);
  test_server server({.threads = 1}, discard_input);
  auto [far, near] = server.connect();
  far.send_fin();
  value_of(near.closed());
  near.write("late");
  EXPECT_THAT(log.lines(), Contains(HasSubstr("keep a token from begin_work()")));
}

TEST(a_mistake, feeding_one_stream_from_two_channels) {
  const message_stream<bytes> stream;
  const auto build = [&](pipeline& p) { p.add(stream.handler()); };
  const testing::embedded_channel first(build);
  EXPECT_THAT(thrown_by([&] { const testing::embedded_channel second(build); }).message(),
              HasSubstr("make a message_stream for each connection"));
  EXPECT_EQ(stream.channel(), first.channel());
  EXPECT_TRUE(first.channel().is_open());
}

TEST(a_mistake, dropping_the_future_of_work_that_throws) {
  const log_capture log;
  worker one;
  held_loop held(one.next());
  one.submit([] { throw std::runtime_error("no disk"); });
  held.release();
  catch_up(one.next());
  EXPECT_THAT(log.lines(), Contains(HasSubstr("nobody looked at its future: no disk")));
}

TEST(a_mistake, returning_from_main_right_after_the_bind) {
  const log_capture log(log_level::info);
  for (const bool shuts_down : {true, false}) {
    EXPECT_THAT(log.lines(), IsEmpty());
    loop_group loops(1);
    value_of(server_bootstrap(loops).pipeline(discard_input).bind("127.0.0.1:0"));
    if (shuts_down) loops.shutdown();
  }
  EXPECT_THAT(log.lines(), Contains(HasSubstr("call run_until_signal() before main returns")));
}

TEST(a_mistake, is_not_suspected_of_a_group_that_only_accepts) {
  const log_capture log(log_level::info);
  loop_group working(1);
  {
    loop_group accepting(1);
    const server bound =
        value_of(server_bootstrap(accepting, working).pipeline(echo_bytes).bind("127.0.0.1:0"));
    EXPECT_EQ(peer(bound.local_address()).exchange("served"), "served");
  }
  EXPECT_THAT(log.lines(), IsEmpty());
}

TEST(a_mistake, not_looking_at_a_bind_that_fails) {
  const log_capture log;
  loop_group loops(1);
  const auto bootstrap = server_bootstrap(loops).pipeline(discard_input);
  const future<server> seen = bootstrap.bind("seen");
  EXPECT_FALSE(seen.wait());
  const future<server> forgotten = bootstrap.bind("forgotten");
  ASSERT_TRUE(eventually([&] { return !log.lines().empty(); }));
  EXPECT_THAT(log.lines(),
              ElementsAre(AllOf(HasSubstr("a bind failed, and nobody looked"), HasSubstr("forgotten"))));
}

TEST(a_mistake, sharing_a_handler_that_keeps_the_state_of_a_channel) {
  struct login final : handler, virtual per_channel {};
  for (const auto& shared :
       std::vector<std::shared_ptr<handler>>{std::make_shared<login>(), std::make_shared<string_decoder>(),
                                             std::make_shared<read_timeout>(std::chrono::seconds(1))}) {
    const testing::embedded_channel first([&](pipeline& p) { p.add("shared", shared); });
    const testing::embedded_channel second([](pipeline& /*p*/) {});
    EXPECT_THAT(thrown_by([&] { second.pipeline().add(shared); }).message(),
                HasSubstr("each channel needs its own"));
    first.pipeline().remove("shared");
    second.pipeline().add("shared", shared);
    EXPECT_EQ(second.pipeline().find<handler>("shared"), shared.get());
  }
}

TEST(a_mistake, turning_a_timeout_off_with_0) {
  loop_group loops(1);
  const auto bootstrap = server_bootstrap(loops).pipeline(discard_input).options({.work_timeout = {}});
  EXPECT_THAT(error_of(bootstrap.bind("127.0.0.1:0")).message(), HasSubstr("duration::max() turns it off"));
  EXPECT_EQ(thrown_by([] { const read_timeout off(duration{}); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { const write_timeout off(duration{}); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::mistakes_test
