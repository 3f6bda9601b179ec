// A channel with offloaded handlers fails as any other: the complete replies, no more, and then a reset.

#include "transport/offload_support.hpp"

namespace sluice::test::offload_failure_test {
namespace {

class offload_failure : public both_pollers {
 protected:
  /// The worker gets all of the input at once, so that it runs ahead of any error.
  static void expect_reset_after(std::string_view replies, std::string_view input,
                                 const offload_rig::builder& build) {
    offload_rig rig(on_poller(), build);
    held_loop busy(rig.aside());
    rig.deliver(input);
    rig.far.send_fin();
    rig.settle();
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), replies);
    EXPECT_TRUE(rig.far.saw_reset());
    EXPECT_FALSE(outcome_of(rig.near.closed()));
  }

  log_capture captured;
};
ON_BOTH_POLLERS(offload_failure);

class thrower final : public repeater, public observer<int> {
 public:
  explicit thrower(std::string call) : call_(std::move(call)) {}

  void on_added(context& /*ctx*/) override { reach("added"); }
  void on_active(context& /*ctx*/) override { reach("active"); }
  void on_read_complete(context& /*ctx*/) override { reach("read_complete"); }
  void on_input_closed(context& /*ctx*/) override { reach("input_closed"); }
  void on_event(context& /*ctx*/, const int& /*event*/) override { reach("event"); }
  void on_shutdown(context& /*ctx*/) override { reach("shutdown"); }
  void on_writability_changed(context& /*ctx*/) override { reach("writability_changed"); }
  void on_flush(context& /*ctx*/) override { reach("flush"); }
  void on_output_closing(context& /*ctx*/) override { reach("close"); }
  void on_inactive(context& /*ctx*/) override { reach("inactive"); }
  void on_removed(context& /*ctx*/) override { reach("removed"); }

 private:
  void reach(std::string_view call) const {
    if (call == call_) throw std::runtime_error("thrown from " + call_);
  }

  std::string call_;
};

offload_rig::builder throwing_from(const std::string& call) {
  return [call](pipeline& p, executor& aside) { text_lines(p).add(offload(aside, thrower(call))); };
}

TEST_P(offload_failure, no_reply_follows_a_read_that_threw) {
  expect_reset_after("a\nb\n", "a\nb\nthrow\nc\n", offloaded_repeater);
}

TEST_P(offload_failure, no_reply_follows_an_error_that_a_later_offloaded_handler_passes_on) {
  struct bystander : handler {};
  for (const bool answers_aside : {false, true}) {
    expect_reset_after("a\n", "a\nthrow\nc\n", [&](pipeline& p, executor& aside) {
      answers_aside ? offloaded_repeater(p, aside) : (void)text_lines(p).add(repeater());
      p.add(offload(aside, bystander()));
    });
  }
}

TEST_P(offload_failure, input_goes_on_once_a_later_offloaded_handler_has_taken_the_error) {
  struct apologist : handler {
    void on_error(context& ctx, const error& /*failure*/) override { ctx.write("sorry"); }
  };
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    offloaded_repeater(p, aside);
    p.add(offload(aside, apologist()));
  });
  rig.far.send("a\nthrow\nthrow\n" + std::string(9000, 'x') + "\nb\n");
  rig.far.send_fin();
  EXPECT_EQ(rig.far.read_to_end(), "a\nsorry\nsorry\nsorry\nb\n");
  EXPECT_TRUE(rig.far.saw_fin());
}

TEST_P(offload_failure, no_reply_follows_one_that_could_not_be_encoded) {
  expect_reset_after("a\n", "a\nbreak\nc\n", offloaded_repeater);
}

TEST_P(offload_failure, no_write_follows_one_at_which_an_offloaded_encoder_threw) {
  expect_reset_after("<1>", "1\n-1\n2\n", [](pipeline& p, executor& aside) {
    p.add(line_decoder()).add(offload(aside, number_encoder()));
    p.add([](context& ctx, bytes line) { ctx.write(std::stoi(line.to_string())); });
  });
}

TEST_P(offload_failure, complete_replies_still_pass_an_offloaded_encoder) {
  expect_reset_after("a\nb\n", "a\nb\nthrow\nc\n", [](pipeline& p, executor& aside) {
    p.add(offload(aside, line_codec())).add(string_decoder()).add(repeater());
  });
  expect_reset_after("a\nb\n", "a\nb\nthrow\nc\n", [](pipeline& p, executor& aside) {
    p.add(offload(aside, line_codec())).add(string_decoder()).add(offload(aside, repeater()));
  });
}

TEST_P(offload_failure, a_decoders_error_waits_for_the_replies_before_it) {
  expect_reset_after("a\nb\n", "a\nb\ncut", offloaded_repeater);
  expect_reset_after("a\n", "a\n" + std::string(9000, 'x') + "\nc\n", offloaded_repeater);
}

TEST_P(offload_failure, an_offloaded_decoders_error_waits_behind_its_messages) {
  expect_reset_after(numbered_lines(5), numbered_lines(5) + std::string(9000, 'x') + "\nc\n",
                     [](pipeline& p, executor& aside) {
                       p.add(offload(aside, line_codec())).add(string_decoder());
                       p.add(offload(aside, repeater(), {.high_water_mark = 1}));
                     });
}

TEST_P(offload_failure, an_exception_from_any_call_on_an_open_channel_fails_it) {
  for (const char* call : {"added", "active", "event", "writability_changed", "shutdown"}) {
    offload_rig rig(on_poller(), throwing_from(call));
    rig.near.pass_event(1);
    rig.near.write(std::string(100'000, 'x'));
    rig.settle();
    rig.server.loops().shutdown(never_due);
    rig.far.read_to_end();
    EXPECT_EQ(error_of(rig.near.closed()), errc::exception) << call;
  }
  for (const char* call : {"read_complete", "input_closed", "flush", "close"}) {
    SCOPED_TRACE(call);
    expect_reset_after("a\n", "a\n", throwing_from(call));
  }
}

TEST_P(offload_failure, an_exception_after_the_close_is_logged) {
  for (const std::string call : {"inactive", "removed"}) {
    offload_rig rig(on_poller(), throwing_from(call));
    rig.far.close();
    EXPECT_TRUE(eventually([&] {
      return std::ranges::any_of(captured.lines(), [&](auto& line) { return line.contains("from " + call); });
    }));
  }
}

TEST_P(offload_failure, a_handler_that_takes_its_own_error_goes_on) {
  struct forgiving : repeater {
    void on_error(context& ctx, const error& /*failure*/) override { ctx.write("sorry"); }
  };
  offload_rig rig(on_poller(),
                  [](pipeline& p, executor& aside) { text_lines(p).add(offload(aside, forgiving())); });
  rig.far.send("a\nthrow\n" + std::string(9000, 'x') + "\nb\n");
  rig.far.send_fin();
  EXPECT_EQ(rig.far.read_to_end(), "a\nsorry\nsorry\nb\n");
  EXPECT_TRUE(rig.far.saw_fin());
}

TEST_P(offload_failure, a_close_that_a_failure_overtakes_writes_no_farewell) {
  struct farewell : handler {
    void on_output_closing(context& ctx) override { ctx.write("the end"); }
  };
  for (const bool fails_on_loop : {false, true}) {
    offload_rig rig(on_poller(),
                    [](pipeline& p, executor& aside) { offloaded_repeater(p.add(farewell()), aside); });
    held_loop busy(rig.aside());
    rig.deliver(fails_on_loop ? "a\n" : "a\nthrow\n");
    value_of(rig.near.loop().submit([&] {
      rig.near.close();
      if (fails_on_loop) rig.near.fail(error(errc::malformed, "test"));
    }));
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), "a\n");
    EXPECT_TRUE(rig.far.saw_reset());
  }
}

TEST_P(offload_failure, a_worker_that_is_out_of_time_aborts_its_channels) {
  offload_rig rig(on_poller(), offloaded_repeater);
  EXPECT_EQ(rig.far.exchange("a\n"), "a\n");
  const work_token endless = rig.near.begin_work();
  value_of(rig.workers.shutdown({}));
  EXPECT_EQ(error_of(rig.near.closed()), errc::stopped);
  EXPECT_EQ(rig.far.read_to_end(), "");
  EXPECT_TRUE(rig.far.saw_reset());
}

TEST_P(offload_failure, a_channel_whose_worker_has_stopped_fails) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& /*aside*/) { discard_input(p); });
  value_of(rig.workers.shutdown());
  rig.near.pipeline().add(offload(rig.workers, repeater()));
  EXPECT_EQ(error_of(rig.near.closed()), errc::stopped);
}

}  // namespace
}  // namespace sluice::test::offload_failure_test
