#include <sluice/handler/held_output.hpp>

#include <gmock/gmock.h>

#include "support/probes.hpp"

namespace sluice::test::held_output_test {
namespace {

using testing::embedded_channel;
using testing::output_end;

/// A handshake that any input ends.
class turnstile final : public reader<bytes>, public writer<chain&&, output_mark> {
 public:
  void on_added(context& ctx) override { ctx.begin_handshake(); }
  void on_read(context& ctx, bytes /*input*/) override {
    held_.release(ctx);
    ctx.pipeline().remove(ctx);
  }
  void on_write(context& ctx, chain&& data) override { held_.hold(ctx, std::move(data)); }
  void on_write(context& ctx, output_mark mark) override {
    held_.must_wait(mark) ? held_.hold(ctx, std::move(mark)) : ctx.pass_mark(std::move(mark));
  }

 private:
  held_output held_;
};

void add_turnstile(pipeline& p) { p.add(turnstile()); }

TEST(held_output, keeps_a_half_close_but_no_close_that_has_nothing_before_it) {
  embedded_channel half(add_turnstile);
  half.channel().shutdown_output();
  EXPECT_EQ(half.sent_end(), output_end::none);
  half.receive("go");
  EXPECT_EQ(half.sent_end(), output_end::fin);

  embedded_channel whole(add_turnstile);
  whole.channel().close();
  EXPECT_EQ(whole.sent_end(), output_end::fin);
}

TEST(held_output, counts_its_flushes_so_that_a_writer_of_single_bytes_is_stopped_early) {
  embedded_channel peer(add_turnstile);
  std::size_t count = 0;
  for (; peer.channel().is_writable(); ++count) {
    peer.channel().write("x");
    peer.channel().flush();
  }
  EXPECT_LT(count, 1000U);
  peer.receive("go");
  EXPECT_EQ(peer.sent(), std::string(count, 'x'));
  EXPECT_EQ(peer.channel().queued_bytes(), 0U);
}

}  // namespace
}  // namespace sluice::test::held_output_test
