// A handler that ends the channel while an end is on its way through the handlers.

#include <gtest/gtest.h>

#include "support/probes.hpp"

namespace sluice::test::close_within_close_test {
namespace {

using namespace std::chrono_literals;
using testing::output_end;

/// Has yet to write when the mark comes, as TLS has.
struct mark_keeper : writer<output_mark> {
  explicit mark_keeper(std::optional<output_mark>& into) : kept(&into) {}
  void on_write(context& /*ctx*/, output_mark mark) override { *kept = std::move(mark); }

  std::optional<output_mark>* kept;
};

struct closer : handler {
  void on_flush(context& ctx) override { ctx.close(); }
};

TEST(a_close_within_an_ending, sends_no_fin_before_the_earlier_handlers_have_finished) {
  for (const auto end : {&channel::close, &channel::shutdown_output}) {
    std::optional<output_mark> kept;
    testing::embedded_channel peer([&](pipeline& p) { p.add(mark_keeper(kept)).add(closer()); });
    (peer.channel().*end)();
    EXPECT_EQ(peer.sent_end(), output_end::none);
    EXPECT_EQ(peer.channel().state(), channel_state::closing);
    context& keeper = *peer.pipeline().find_context();
    keeper.write("last");
    keeper.pass_mark(std::move(kept.value()));
    EXPECT_EQ(peer.sent(), "last");
    EXPECT_EQ(peer.sent_end(), output_end::fin);
  }
}

TEST(a_close_within_an_ending, does_not_turn_a_failure_into_a_clean_end) {
  testing::embedded_channel peer([](pipeline& p) { p.add(closer()); });
  peer.channel().fail(error(errc::malformed, "test"));
  peer.advance(10s);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::close_within_close_test
