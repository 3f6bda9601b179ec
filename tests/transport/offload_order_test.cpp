// Nothing overtakes what waits for an offloaded handler, also while the pipeline changes.

#include "transport/offload_support.hpp"

namespace sluice::test::offload_order_test {
namespace {

class offload_order : public both_pollers {};
ON_BOTH_POLLERS(offload_order);

auto answer_with(const std::string& prefix) {
  return [prefix](context& ctx, const std::string& line) { ctx.write(prefix + line); };
}

TEST_P(offload_order, a_message_of_a_skipped_type_keeps_its_place) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    text_lines(p).add(
        [](context& ctx, std::string line) { line == "2" ? ctx.pass(2) : ctx.pass(std::move(line)); });
    p.add(offload(aside, [](context& ctx, std::string line) { ctx.pass(std::move(line)); }));
    p.add(repeater()).add([](context& ctx, int number) { ctx.write(std::to_string(number)); });
  });
  held_loop busy(rig.aside());
  rig.deliver(numbered_lines(4));
  busy.release();
  EXPECT_EQ(rig.far.read(8), numbered_lines(4));
}

TEST_P(offload_order, writes_of_any_type_and_thread_and_their_end_wait_for_an_encoder) {
  for (const auto end : {&channel::close, &channel::shutdown_output}) {
    offload_rig rig(on_poller(), offloaded_encoder);
    held_loop busy(rig.aside());
    rig.near.write(1);
    rig.near.write("a");
    value_of(rig.near.loop().submit([&] {
      rig.near.write("b");
      rig.near.write(2);
    }));
    rig.near.write(std::string(20'000, 'c'));
    (rig.near.*end)();
    rig.settle();
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), "<1>ab<2>" + std::string(20'000, 'c'));
    EXPECT_TRUE(rig.far.saw_fin());
  }
}

TEST_P(offload_order, a_flush_follows_the_writes_before_it) {
  struct gatherer : writer<chain> {
    void on_write(context& /*ctx*/, chain output) override { held += output.to_string(); }
    void on_flush(context& ctx) override { ctx.write("(" + std::exchange(held, {}) + ")"); }
    std::string held;
  };
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    offloaded_encoder(p.add(gatherer()).add(offload(aside, gatherer())), aside);
  });
  rig.near.write(1);
  rig.near.write(2);
  rig.near.flush();
  EXPECT_EQ(rig.far.read(10), "((<1><2>))");
}

TEST_P(offload_order, a_handlers_writes_by_context_and_by_channel_keep_their_order) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, [](context& ctx, const std::string& /*line*/) {
      ctx.write("0");
      ctx.channel().write("1");
      ctx.write("2");
      ctx.close();
    }));
  });
  rig.far.send("first\nnever read\n");
  EXPECT_EQ(rig.far.read_to_end(), numbered_lines(3));
  EXPECT_TRUE(rig.far.saw_fin());
}

TEST_P(offload_order, a_tracked_write_reports_its_own_encoded_size) {
  mailbox<std::size_t> totals;
  offload_rig rig(on_poller(), offloaded_encoder);
  held_loop busy(rig.aside());
  rig.near.write(1);
  const tracked_write write = rig.near.write_tracked(22, [&](write_progress now) { totals.put(now.total); });
  rig.settle();
  EXPECT_FALSE(write.done().is_done());
  busy.release();
  EXPECT_TRUE(outcome_of(write.done()));
  EXPECT_EQ(totals.take(), 4U);
  EXPECT_EQ(rig.far.read(7), "<1><22>");
}

TEST_P(offload_order, a_tracked_write_gets_its_encoders_error_and_the_channel_goes_on) {
  offload_rig rig(on_poller(), offloaded_encoder);
  EXPECT_EQ(error_of(rig.near.write_tracked(-1).done()), errc::exception);
  rig.near.write(1);
  EXPECT_EQ(rig.far.read(3), "<1>");
}

TEST_P(offload_order, a_tracked_write_fails_if_the_channel_ends_while_its_encoder_has_it) {
  offload_rig rig(on_poller(), offloaded_encoder);
  const held_loop busy(rig.aside());
  const tracked_write write = rig.near.write_tracked(1);
  rig.settle();
  rig.near.abort();
  EXPECT_EQ(error_of(write.done()), errc::aborted);
}

TEST_P(offload_order, a_handler_that_is_removed_first_gets_what_was_queued_for_it) {
  for (const bool replaces : {false, true}) {
    offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
      text_lines(p).add("old", offload(aside, answer_with("old "))).add("last", answer_with("last "));
    });
    held_loop busy(rig.aside());
    rig.deliver("1\n2\n");
    value_of(rig.near.loop().submit([&] {
      replaces ? rig.near.pipeline().replace("old", answer_with("new ")) : rig.near.pipeline().remove("old");
    }));
    EXPECT_EQ(rig.near.pipeline().names().size(), replaces ? 4U : 3U);
    rig.deliver("3\n");
    rig.far.send_fin();
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), replaces ? "old 1\nold 2\nnew 3\n" : "old 1\nold 2\nlast 3\n");
  }
}

TEST_P(offload_order, what_waits_for_a_handler_that_removes_itself_goes_to_the_next) {
  for (const bool replaces : {false, true}) {
    offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
      text_lines(p).add(offload(aside, [&](context& ctx, const std::string& line) {
        ctx.write("old " + line);
        replaces ? ctx.pipeline().replace(ctx, offload(aside, answer_with("new ")))
                 : ctx.pipeline().remove(ctx);
      }));
      p.add(answer_with("last "));
    });
    held_loop busy(rig.aside());
    rig.deliver("1\n2\n");
    rig.deliver("3\n");
    rig.far.send_fin();
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), replaces ? "old 1\nnew 2\nnew 3\n" : "old 1\nlast 2\nlast 3\n");
  }
}

TEST_P(offload_order, a_removed_decoder_hands_on_its_leftover_before_newer_input) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    p.add("lines", offload(aside, line_decoder()));
    p.add([](context& ctx, bytes input) { ctx.write(std::move(input)); });
  });
  held_loop busy(rig.aside());
  rig.deliver("line\nleft");
  rig.near.pipeline().remove("lines");
  rig.settle();
  rig.deliver("over\n");
  busy.release();
  EXPECT_EQ(rig.far.read(13), "lineleftover\n");
}

TEST_P(offload_order, a_removed_encoder_still_encodes_what_was_written_before) {
  offload_rig rig(on_poller(), offloaded_encoder);
  held_loop busy(rig.aside());
  rig.near.write(1);
  rig.near.pipeline().remove("encoder");
  rig.near.write("a");
  rig.near.close();
  rig.settle();
  busy.release();
  EXPECT_EQ(rig.far.read_to_end(), "<1>a");
  EXPECT_TRUE(rig.far.saw_fin());
}

TEST_P(offload_order, a_workers_edits_and_queries_take_effect_in_order_with_its_writes) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    text_lines(p).add("editor", offload(aside, [](context& ctx, const std::string& /*line*/) {
                        ctx.write("before");
                        ctx.pipeline().add_before(ctx, "numbers", number_encoder());
                        ctx.write(1);
                        EXPECT_NE(ctx.pipeline().find<number_encoder>(), nullptr);
                        ctx.pipeline().remove("lines");
                        for (const std::string& name : ctx.pipeline().names()) ctx.write(name + ",");
                        ctx.close();
                      }));
  });
  rig.far.send("edit\n");
  EXPECT_EQ(rig.far.read_to_end(), "before\n<1>\ntext,numbers,editor,");
}

}  // namespace
}  // namespace sluice::test::offload_order_test
