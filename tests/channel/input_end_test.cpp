// The end of input that a handler finds, as TLS does, while the pipeline has no reader for it yet.

#include <gmock/gmock.h>

#include "support/probes.hpp"

namespace sluice::test::input_end_test {
namespace {

TEST(a_handlers_end_of_input, waits_behind_its_data_for_a_reader_that_is_added_during_a_pause) {
  read_pause pause;
  testing::embedded_channel embedded([&](pipeline& p) {
    p.add([&](context& ctx, bytes input) {
      pause = ctx.pause_reading();
      ctx.pass(std::move(input));
      ctx.end_input();
    });
  });
  embedded.receive("last words");
  EXPECT_TRUE(embedded.channel().is_open());

  journal seen;
  embedded.pipeline().add(collector(seen));
  embedded.run();
  EXPECT_EQ(seen, journal{});
  pause.release();
  EXPECT_EQ(embedded.sent_end(), testing::output_end::fin);
  EXPECT_EQ(seen, (journal{"last words", "FIN"}));
}

TEST(the_peers_fin, waits_behind_what_the_last_handler_passes_on_for_it_during_a_pause) {
  struct last_words final : handler {
    void on_input_closed(context& ctx) override {
      *pause = ctx.pause_reading();
      ctx.pass(bytes::copy_of("last words"));
    }
    read_pause* pause = nullptr;
  };
  read_pause pause;
  last_words speaker;
  speaker.pause = &pause;
  testing::embedded_channel embedded([&](pipeline& p) { p.add(speaker); });
  embedded.receive_fin();

  journal seen;
  embedded.pipeline().add(collector(seen));
  pause.release();
  EXPECT_EQ(embedded.sent_end(), testing::output_end::fin);
  EXPECT_EQ(seen, (journal{"last words", "FIN"}));
}

}  // namespace
}  // namespace sluice::test::input_end_test
