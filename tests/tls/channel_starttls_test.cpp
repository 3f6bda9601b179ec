// Adding TLS to a live channel.

#include "support/coroutines.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::channel_starttls_test {
namespace {

/// Lines, which stop after "STARTTLS".
struct stopping_lines : decoder<bytes> {
  decoded<bytes> decode(bytes& input) override {
    const std::size_t end = input.view().find('\n');
    if (end == std::string_view::npos) return need_more;
    bytes line = input.take(end);
    input.skip(1);
    if (line == "STARTTLS") return barrier{std::move(line)};
    return line;
  }
};

class starttls : public secured {
 protected:
  static void switch_over(const channel& live) {
    live.write("GO");
    live.pipeline().add_first(make_codec());
  }

  collector switching_at_once() {
    return collector(seen).on("STARTTLS", [](context& ctx) { switch_over(ctx.channel()); });
  }

  /// Does the peer's part after `plain`, and says "secure" if it can.
  void go_on_after(std::string_view plain) {
    const std::string wire = near->sent();
    if (!wire.starts_with(plain)) return;
    near->receive(far.answer(wire.substr(plain.size())));
    shake_hands(*near, far);
    near->receive(far.encrypt("secure\n"));
    near->advance(20s);
  }

  void expect_refusal() {
    EXPECT_THAT(only(seen, "injected"), IsEmpty());
    EXPECT_THAT(only(seen, "secure"), IsEmpty());
    EXPECT_TRUE(was_reset());
  }
};
IN_SETTINGS(starttls, server_1_3, client_1_3);

TEST_P(starttls, what_was_written_before_goes_in_the_clear_and_the_rest_does_not) {
  open_plain([&](pipeline& p) { p.add(line_codec()).add(switching_at_once()); });
  near->receive("STARTTLS\n");
  connection().write("secret");
  go_on_after("GO\n");
  EXPECT_THAT(seen, ElementsAre("STARTTLS", "secure"));
  EXPECT_EQ(arrived(), "secret\n");
}

TEST_P(starttls, plain_text_in_the_same_read_is_never_taken_for_secure_input) {
  for (const std::string rest : {"injected\n", "injected", "i"}) {
    open_plain([&](pipeline& p) { p.add(line_codec()).add(switching_at_once()); });
    near->receive("STARTTLS\n" + rest);
    go_on_after("GO\n");
    expect_refusal();
  }
}

TEST_P(starttls, a_partial_line_from_an_earlier_read_is_not_completed_by_secure_input) {
  open_plain(collect_lines());
  near->receive("injected ");
  switch_over(connection());
  go_on_after("GO\n");
  expect_refusal();
}

TEST_P(starttls, a_partial_character_is_not_completed_by_secure_input) {
  open_plain([&](pipeline& p) { p.add(string_decoder()).add(collector(seen)); });
  near->receive("\xc3");
  switch_over(connection());
  go_on_after("GO");
  expect_refusal();
}

TEST_P(starttls, input_that_a_pause_holds_is_never_taken_for_secure_input) {
  for (const bool is_decoded : {false, true}) {
    open_plain(collect_lines());
    read_pause pause = connection().pause_reading();
    is_decoded ? near->pipeline().find_context("lines")->pass(bytes::copy_of("injected"))
               : near->receive("injected\n");
    switch_over(connection());
    pause.release();
    go_on_after("GO\n");
    expect_refusal();
  }
}

TEST_P(starttls, behind_a_barrier_the_handshake_may_wait_but_plain_text_is_refused) {
  for (const bool injects : {false, true}) {
    open_plain([&](pipeline& p) { p.add("lines", stopping_lines()).add(collector(seen)); });
    near->receive(injects ? "STARTTLS\ninjected\n" : "STARTTLS\n" + far.answer());
    near->advance(1s);
    switch_over(connection());
    near->pipeline().resume_input("lines");
    go_on_after("GO");
    if (injects) {
      expect_refusal();
    } else {
      EXPECT_THAT(seen, ElementsAre("STARTTLS", "secure"));
    }
  }
}

TEST_P(starttls, a_file_that_is_still_being_sent_ends_in_the_clear) {
  const std::string content = patterned_bytes(300'000);
  open_plain([&](pipeline& p) { p.add(line_decoder()).add(switching_at_once()); },
             {.pause_when_unwritable = false});
  near->set_peer_reading(false);
  connection().write(file_holding(content));
  near->receive("STARTTLS\n");
  connection().write(file_holding("secret"));
  near->set_peer_reading(true);
  go_on_after(content + "GO");
  EXPECT_THAT(seen, ElementsAre("STARTTLS", "secure"));
  EXPECT_EQ(arrived(), "secret");
}

TEST_P(starttls, a_tracked_write_tells_when_later_handlers_hold_no_more_plain_text) {
  const auto switch_when_sent = [](context& ctx) {
    ctx.channel().write_tracked("GO").done().on_complete(
        [pause = ctx.pause_reading()](const result<void>& /*sent*/) {
          pause.channel().pipeline().add_first(make_codec());
        });
  };
  open_plain([&](pipeline& p) {
    p.add(cork()).add(line_codec()).add(collector(seen).on("STARTTLS", switch_when_sent));
  });
  near->receive("STARTTLS\n");
  go_on_after("GO\n");
  EXPECT_THAT(seen, ElementsAre("STARTTLS", "secure"));
}

// With workers, in the simulator.

void secure_server(const channel& live) {
  const write_hold together = live.hold_writes();
  live.write("GO");
  live.pipeline().add_first(tls::codec(serving_context()));
}

struct dawdler : reader<bytes> {
  explicit dawdler(simulation& sim) : sim(&sim) {}
  void on_read(context& ctx, bytes line) override {
    if (line != "STARTTLS") sim->sleep_for(1s);
    ctx.pass(std::move(line));
  }
  simulation* sim;
};

using server_maker = std::function<void(pipeline&, simulation&, worker_group&, journal&)>;

/// A client that says "STARTTLS" gets through, and one that says more does not.
void expect_only_honest_clients(const server_maker& build) {
  for (const std::string rest : {"", "injected\n", "injected"}) {
    briefly_simulate([&](simulation& sim) {
      journal lines;
      worker_group workers(2);
      loop_group loops(1);
      server_bootstrap(loops)
          .pipeline([&](pipeline& p) { build(p, sim, workers, lines); })
          .bind("10.0.0.1:25")
          .get();
      const auto follow = [](context& ctx, bytes /*go*/) {
        ctx.pipeline().add_first(tls::codec(trusting_context()));
        ctx.write("secure\n");
        ctx.shutdown_output();
      };
      const channel client =
          client_bootstrap(loops).pipeline([&](pipeline& p) { p.add(follow); }).connect("10.0.0.1:25").get();
      client.write("STARTTLS\n" + rest);
      EXPECT_EQ(client.closed().wait().has_value(), rest.empty());
      sim.sleep_for(5s);
      std::erase_if(lines,
                    [](const std::string& line) { return line == "FIN" || line.starts_with("error"); });
      EXPECT_EQ(lines, rest.empty() ? journal({"STARTTLS", "secure"}) : journal({"STARTTLS"}));
    });
  }
}

collector deciding(journal& lines) {
  return collector(lines).on("STARTTLS", [](context& ctx) { secure_server(ctx.channel()); });
}

TEST(offloaded_starttls, the_handler_that_decides_gets_no_plain_text_afterwards) {
  expect_only_honest_clients([](pipeline& p, simulation& /*sim*/, worker_group& workers, journal& lines) {
    p.add(line_codec()).add(offload(workers, deciding(lines)));
  });
}

TEST(offloaded_starttls, a_decoder_keeps_no_plain_text) {
  expect_only_honest_clients([](pipeline& p, simulation& /*sim*/, worker_group& workers, journal& lines) {
    p.add(offload(workers, line_decoder())).add(deciding(lines));
  });
}

TEST(offloaded_starttls, plain_text_cannot_outlast_the_handshake_at_a_slow_worker) {
  expect_only_honest_clients([](pipeline& p, simulation& sim, worker_group& workers, journal& lines) {
    p.add(line_codec()).add(offload(workers, dawdler(sim))).add(deciding(lines));
  });
}

/// While it thinks, the next line comes to wait in its stream.
auto thinking_coroutine(journal& lines) {
  return coroutine<std::string>([&lines](text_stream& client) -> task<> {
    while (const auto line = co_await client.read()) {
      lines.push_back(*line);
      co_await sleep_for(10ms);
      if (line == "STARTTLS") secure_server(client.channel());
    }
  });
}

TEST(coroutine_starttls, a_line_that_waits_to_be_read_is_never_taken_for_secure_input) {
  expect_only_honest_clients([](pipeline& p, simulation& /*sim*/, worker_group& /*workers*/, journal& lines) {
    text_lines(p).add(thinking_coroutine(lines));
  });
}

TEST(coroutine_starttls, nor_is_it_on_a_worker) {
  expect_only_honest_clients([](pipeline& p, simulation& /*sim*/, worker_group& workers, journal& lines) {
    text_lines(p).add(offload(workers, thinking_coroutine(lines)));
  });
}

}  // namespace
}  // namespace sluice::test::channel_starttls_test
