// Where an offloaded handler runs, and that it needs no change for it.

#include <set>

#include "transport/offload_support.hpp"

namespace sluice::test::offload_basics_test {
namespace {

using namespace std::chrono_literals;

class offloading : public both_pollers {};
ON_BOTH_POLLERS(offloading);

std::string here() { return executor::current() != nullptr ? executor::current()->name() : "no executor"; }

void say_where(context& ctx, const std::string& /*line*/) {
  EXPECT_TRUE(ctx.loop().in_loop());
  ctx.write(here());
}

class life_recorder final : public reader<std::string> {
 public:
  explicit life_recorder(mailbox<std::string>& calls) : calls_(&calls) {}
  ~life_recorder() override { note("destroyed"); }

  void on_added(context& /*ctx*/) override { note("added"); }
  void on_active(context& /*ctx*/) override { note("active"); }
  void on_read(context& /*ctx*/, std::string line) override { note(line); }
  void on_read_complete(context& /*ctx*/) override { note("complete"); }
  void on_input_closed(context& /*ctx*/) override { note("input_closed"); }
  void on_output_closing(context& /*ctx*/) override { note("close"); }
  void on_error(context& /*ctx*/, const error& /*failure*/) override { note("error"); }
  void on_inactive(context& /*ctx*/) override { note("inactive"); }
  void on_removed(context& /*ctx*/) override { note("removed"); }

 private:
  void note(const std::string& call) { calls_->put(call + " on " + here()); }

  mailbox<std::string>* calls_;
};

void expect_calls(mailbox<std::string>& calls, std::initializer_list<std::string> expected) {
  for (const std::string& call : expected) ASSERT_EQ(calls.take(), call + " on aside-0");
}

TEST_P(offloading, a_channel_stays_on_one_executor_of_a_group_of_either_kind) {
  worker_group workers({.threads = 2, .name = "w"});
  loop_group loops(on_poller({.threads = 2, .name = "w"}));
  for (executor_group* where : std::initializer_list<executor_group*>{&workers, &loops}) {
    test_server server(on_poller(), [&](pipeline& p) {
      text_lines(p).add(offload(*where, [](context& ctx, std::string line) {
        say_where(ctx, line);
        ctx.pass(std::move(line));
      }));
      p.add(offload(*where, [](context& ctx, const std::string& line) { say_where(ctx, line); }));
    });
    std::set<std::string> used;
    for (int connection = 0; connection < 2; ++connection) {
      peer far = server.connect().far;
      for (int round = 0; round < 5; ++round) {
        far.send("?\n");
        used.insert(std::to_string(connection) + far.read(8));
      }
    }
    EXPECT_THAT(used, ::testing::ElementsAre("0w-0\nw-0\n", "1w-1\nw-1\n"));
  }
}

TEST_P(offloading, the_channels_own_loop_can_be_the_executor) {
  test_server server(on_poller(), [](pipeline& p) { offloaded_repeater(p, p.channel().loop()); });
  peer far = server.connect().far;
  far.send(numbered_lines(3000));
  far.send_fin();
  EXPECT_EQ(far.read_to_end(), numbered_lines(3000));
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(offloading, the_life_cycle_comes_once_and_in_order_on_the_worker) {
  mailbox<std::string> calls;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, std::make_unique<life_recorder>(calls)));
  });
  rig.deliver("a\nb\n");
  rig.far.send_fin();
  expect_calls(calls, {"added", "active", "a", "b", "complete", "input_closed", "close", "inactive",
                       "removed", "destroyed"});
}

TEST_P(offloading, the_error_that_ends_a_paused_channel_comes_before_inactive) {
  mailbox<std::string> calls;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, std::make_unique<life_recorder>(calls)));
  });
  const read_pause pause = rig.near.pause_reading();
  rig.far.reset();
  rig.settle();
  rig.near.write("lost");
  expect_calls(calls, {"added", "active", "error", "inactive", "removed", "destroyed"});
}

TEST_P(offloading, an_observer_gets_events_and_they_go_on_to_later_ones) {
  struct announcer : observer<int> {
    void on_event(context& ctx, const int& event) override { ctx.write(std::to_string(event) + here()); }
  };
  offload_rig rig(on_poller({.name = "io"}),
                  [](pipeline& p, executor& aside) { p.add(offload(aside, announcer())).add(announcer()); });
  rig.near.pass_event(1.5);
  rig.near.pass_event(7);
  EXPECT_EQ(rig.far.read(13), "7aside-07io-0");
}

TEST_P(offloading, the_stock_codecs_work_on_a_worker_however_the_input_is_split) {
  offload_rig rig(on_poller(), [](pipeline& p, executor& aside) {
    p.add(offload(aside, line_codec({.deliver_unterminated = true})));
    p.add(offload(aside, string_decoder())).add(repeater());
  });
  for (const char* piece : {"on", "e\r", "\n\xc3", "\xbc\nlast"}) rig.deliver(piece);
  rig.far.send_fin();
  EXPECT_EQ(rig.far.read_to_end(), "one\n\xc3\xbc\nlast\n");
  EXPECT_TRUE(rig.far.saw_fin());
}

/// Each byte is a message, and '!' is a barrier.
struct letter_decoder : decoder<std::string> {
  decoded<std::string> decode(bytes& input) override {
    std::string letter(input.view().substr(0, 1));
    input.skip(1);
    if (letter == "!") return barrier{std::move(letter)};
    return letter;
  }
};

TEST_P(offloading, a_barrier_holds_until_it_is_resumed_wherever_decoder_and_handler_run) {
  for (const bool decodes_aside : {false, true}) {
    offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
      decodes_aside ? p.add("letters", offload(aside, letter_decoder())) : p.add("letters", letter_decoder());
      p.add(offload(aside, repeater()));
    });
    rig.deliver("a!b");
    rig.far.send_fin();
    EXPECT_EQ(rig.far.read(2), "a!");
    rig.settle();
    rig.near.write("|");
    rig.near.pipeline().resume_input("letters");
    EXPECT_EQ(rig.far.read_to_end(), "|b");
  }
}

TEST_P(offloading, what_follows_a_barrier_goes_to_the_decoder_that_replaces_it) {
  for (const bool decodes_aside : {false, true}) {
    offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
      decodes_aside ? p.add("letters", offload(aside, letter_decoder())) : p.add("letters", letter_decoder());
      p.add(string_decoder()).add(offload(aside, [](context& ctx, const std::string& text) {
        if (text == "!") ctx.pipeline().replace("letters", line_decoder());
        ctx.write("[" + text + "]");
      }));
    });
    rig.far.send("a!one\ntwo\n");
    rig.far.send_fin();
    EXPECT_EQ(rig.far.read_to_end(), "[a][!][one][two]");
  }
}

TEST_P(offloading, a_contexts_timers_run_on_the_worker_and_end_with_the_handler) {
  const auto captured = std::make_shared<int>();
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, [&](context& ctx, const std::string& line) {
      ctx.schedule(never_due, [captured] {});
      ctx.schedule(1ms, [&ctx, line, work = ctx.begin_work()] { say_where(ctx, line); });
    }));
  });
  rig.far.send("?\n");
  rig.far.send_fin();
  EXPECT_EQ(rig.far.read_to_end(), "aside-0\n");
  EXPECT_TRUE(eventually([&] { return captured.use_count() == 1; }));
}

TEST_P(offloading, a_write_is_sent_while_its_handler_still_blocks) {
  mailbox<bool> go_on;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, [&](context& ctx, const std::string& line) {
      for (int step = 0; step < 3; ++step) {
        ctx.write(line);
        go_on.take();
      }
    }));
  });
  rig.far.send("wait\n");
  for (int step = 0; step < 3; ++step) {
    EXPECT_EQ(rig.far.read(5), "wait\n");
    go_on.put(true);
  }
}

}  // namespace
}  // namespace sluice::test::offload_basics_test
