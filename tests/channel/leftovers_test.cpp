// What still waits in a channel when it ends: calls, errors and marks.

#include <gmock/gmock.h>

#include <thread>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::test::leftovers_test {
namespace {

using sluice::testing::embedded_channel;
using sluice::testing::output_end;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// AddressSanitizer sees it if the flush uses its context.
TEST(leftovers, a_flush_that_waits_while_the_channel_is_torn_down_reaches_nothing) {
  journal calls;
  embedded_channel embedded([&](pipeline& p) {
    p.add("a", probe(calls).on("now unwritable", [](context& ctx) {
      ctx.flush();  // It goes behind the other thread's write.
      ctx.channel().abort();
    }));
  });
  std::jthread([&] { embedded.channel().write(std::string(100'000, 'x')); }).join();
  embedded.run();
  EXPECT_EQ(code_of(embedded.channel().closed()), errc::aborted);
  EXPECT_EQ(calls.back(), "a removed");
}

TEST(leftovers, a_fin_does_not_overtake_what_waits_for_an_empty_pipeline) {
  embedded_channel embedded([](pipeline& /*none*/) {});
  read_pause pause = embedded.channel().pause_reading();
  embedded.receive("early");
  embedded.receive_fin();
  embedded.pipeline().add([](context& ctx, bytes data) { ctx.write(std::move(data)); });
  pause.release();
  EXPECT_EQ(embedded.sent(), "early");
  EXPECT_EQ(embedded.sent_end(), output_end::fin);
}

TEST(leftovers, a_failed_write_waits_for_the_input_but_not_for_a_pause_that_begins_later) {
  struct to_vanished_peer final : channel_driver {
    void start(driver_link /*link*/) override {}
    void set_receiving(bool /*on*/) noexcept override {}
    std::size_t send(const chain& /*data*/) override { throw error(std::errc::broken_pipe, "write"); }
  };
  loop_group loops(1);
  const channel near = value_of(client_bootstrap(loops).adopt(std::make_unique<to_vanished_peer>()));
  near.write("unheard");
  run_some_turns(near.loop());
  EXPECT_TRUE(near.is_open());
  const read_pause pause = near.loop().submit([&] { return near.pause_reading(); }).get();
  EXPECT_EQ(error_of(near.closed()), std::errc::broken_pipe);
}

TEST(leftovers, an_error_behind_input_that_a_close_drops_is_logged) {
  const log_capture log;
  journal seen;
  read_pause pause;
  embedded_channel embedded([&](pipeline& p) {
    p.add([&](context& ctx, bytes input) {
      pause = ctx.pause_reading();
      ctx.pass(std::move(input));
      ctx.pass_input_error(error(errc::malformed, "decode the rest"));
    });
    p.add(collector(seen));
  });
  embedded.receive("good");
  EXPECT_THAT(log.lines(), ElementsAre());
  embedded.channel().close();
  embedded.run();
  EXPECT_THAT(seen, ElementsAre());
  EXPECT_THAT(log.lines(), Contains(HasSubstr("decode the rest")));
}

TEST(leftovers, a_flush_behind_a_file_and_a_half_close_does_not_keep_reading_paused) {
  journal seen;
  // With this mark, whatever is still counted keeps the channel unwritable.
  embedded_channel embedded([&](pipeline& p) { p.add(collector(seen)); }, {.low_water_mark = 1});
  const std::string contents = patterned_bytes(300'000);
  embedded.set_peer_reading(false);
  embedded.channel().write(file_holding(contents));
  embedded.channel().shutdown_output();
  embedded.channel().flush();
  embedded.run();
  embedded.set_peer_reading(true);
  EXPECT_TRUE(embedded.sent() == contents);
  EXPECT_EQ(embedded.sent_end(), output_end::fin);
  embedded.receive("thanks");
  EXPECT_THAT(seen, ElementsAre("thanks"));
}

}  // namespace
}  // namespace sluice::test::leftovers_test
