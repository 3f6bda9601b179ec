// What the channel does for a protocol that carries another.

#include <gmock/gmock.h>

#include "bootstrap/simulated_clients.hpp"
#include "support/probes.hpp"

namespace sluice::test::handshake_test {
namespace {

using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::output_end;

/// Asks "<letter>?" and waits for that letter, as a proxy's client waits for its tunnel.
class challenge final : public reader<bytes>, public writer<chain, output_mark> {
 public:
  explicit challenge(char letter) : letter_(letter) {}
  challenge(challenge&&) = default;

  void on_added(context& ctx) override { ctx.begin_handshake(); }
  void on_active(context& ctx) override { ctx.write(std::string{letter_, '?'}); }
  void on_write(context& /*ctx*/, chain data) override { held_.append(std::move(data)); }
  void on_write(context& /*ctx*/, output_mark mark) override { marks_.push_back(std::move(mark)); }

  void on_read(context& ctx, bytes input) override {
    if (input.take(1)[0] != letter_) throw error(errc::malformed, "challenge");
    if (!held_.empty()) ctx.write(std::move(held_));
    for (output_mark& each : marks_) ctx.pass_mark(std::move(each));
    ctx.pipeline().remove(ctx);
    if (!input.empty()) ctx.pass(std::move(input));
  }

 private:
  char letter_;
  chain held_;
  std::vector<output_mark> marks_;
};

TEST(handshake, later_handlers_become_active_when_it_ends_and_earlier_ones_at_once) {
  journal calls;
  embedded_channel near([&](pipeline& p) { p.add("early", probe(calls)).add(challenge('a')); });
  near.pipeline().add("late", probe(calls));
  EXPECT_THAT(only(calls, "active"), ElementsAre("early active"));
  near.receive("arest");
  EXPECT_THAT(only(calls, "late"),
              ElementsAre("late added", "late active", "late read rest", "late complete"));
}

TEST(handshake, two_in_a_row_take_their_turns_however_the_input_is_split) {
  for (const journal& reads : {journal{"abrest"}, journal{"a", "brest"}, journal{"a", "b", "rest"}}) {
    journal seen;
    embedded_channel near(
        [&](pipeline& p) { p.add(challenge('a')).add(challenge('b')).add(collector(seen)); });
    near.channel().write("early");
    EXPECT_EQ(near.sent(), "a?");
    for (const std::string& each : reads) near.receive(each);
    EXPECT_EQ(near.sent(), "b?early");
    EXPECT_THAT(seen, ElementsAre("rest"));
  }
}

TEST(handshake, two_in_a_row_go_on_through_a_close_that_waits_for_them) {
  journal calls;
  embedded_channel near([&](pipeline& p) {
    p.add(challenge('a')).add(challenge('b')).add(probe(calls));
    p.channel().write("last");
    p.channel().close();
  });
  near.receive("a");
  near.receive("bdropped");
  EXPECT_EQ(near.sent(), "a?b?last");
  EXPECT_EQ(near.sent_end(), output_end::fin);
  EXPECT_THAT(only(calls, "active"), IsEmpty());
  EXPECT_THAT(only(calls, "read"), IsEmpty());
}

TEST(handshake, it_goes_on_through_a_pause_that_holds_what_follows) {
  journal seen;
  embedded_channel near([&](pipeline& p) { p.add(challenge('a')).add(collector(seen)); });
  read_pause pause = near.channel().pause_reading();
  near.channel().write("early");
  near.receive("arest");
  EXPECT_EQ(near.sent(), "a?early");
  EXPECT_THAT(seen, IsEmpty());
  pause.release();
  near.run();
  EXPECT_THAT(seen, ElementsAre("rest"));
}

TEST(handshake, the_peers_fin_fails_it_even_if_a_handler_takes_the_error) {
  journal seen;
  embedded_channel near([&](pipeline& p) { p.add(challenge('a')).add(challenge('b')).add(collector(seen)); });
  near.receive("a");
  near.receive_fin();
  EXPECT_THAT(seen, ElementsAre(HasSubstr("error: handshake")));
  EXPECT_EQ(code_of(near.channel().closed()), std::errc::connection_reset);
}

TEST(handshake, on_a_live_channel_it_gets_the_bytes_that_a_decoder_had_not_used) {
  journal seen;
  embedded_channel near([&](pipeline& p) { p.add(line_codec()).add(collector(seen)); });
  near.receive("one\natw");
  near.pipeline().add_first(challenge('a'));
  near.receive("o\n");
  EXPECT_THAT(seen, ElementsAre("one", "two"));
}

TEST(handshake, a_message_from_before_it_aborts_the_channel) {
  journal seen;
  const auto begin = [](context& ctx) { ctx.pipeline().add_first(challenge('a')); };
  embedded_channel near([&](pipeline& p) { p.add(probe(seen).on("read", begin)); });
  near.receive("early");
  EXPECT_FALSE(near.next_read<bytes>());
  EXPECT_EQ(code_of(near.channel().closed()), errc::malformed);
}

TEST(handshake, a_connect_waits_for_both_of_two) {
  in_calm_simulation([](simulation& sim) {
    loop_group loops(1);
    const auto answer_slowly = [](context& ctx, bytes asked) {
      ctx.schedule(1s, [&ctx, letter = asked.to_string().substr(0, 1)] { ctx.write(letter); });
    };
    server_bootstrap(loops).pipeline([&](pipeline& p) { p.add(answer_slowly); }).bind("10.0.0.1:80").get();
    client_bootstrap client(loops);
    client.pipeline([](pipeline& p) { p.add(challenge('a')).add(challenge('b')); });
    client.connect("10.0.0.1:80").get();
    EXPECT_EQ(milliseconds_in(sim.elapsed()), 2000);
  });
}

TEST(handshake, a_closing_channel_reads_no_more_than_a_suspended_handshake_takes) {
  in_calm_simulation([](simulation& sim) {
    loop_group loops(1);
    const auto suspend_and_close = [](pipeline& p) {
      p.add("first", challenge('a')).find_context("first")->suspend_input();
      p.channel().close();
    };
    server_bootstrap(loops).pipeline(suspend_and_close).bind("10.0.0.1:80").get();
    const channel client = client_bootstrap(loops)
                               .pipeline([](pipeline& p) { p.add([](context& /*ctx*/, bytes /*asked*/) {}); })
                               .connect("10.0.0.1:80")
                               .get();
    client.write(std::string(std::size_t{8} << 20, 'x'));
    sim.sleep_for(1s);
    EXPECT_GT(client.queued_bytes(), std::size_t{1} << 20);
    client.abort();
  });
}

/// Writes what a turn has brought in brackets, at most `most` bytes for each flush.
struct bracketer : writer<chain> {
  explicit bracketer(std::size_t most = 100) : most(most) {}

  void on_write(context& ctx, chain data) override {
    held += data.to_string();
    ctx.flush_soon();
  }
  void on_flush(context& ctx) override {
    if (held.contains('!')) throw error(errc::malformed, "bracket");
    if (!held.empty()) ctx.write("[" + held.substr(0, most) + "]");
    if (!held.erase(0, most).empty()) ctx.flush_soon();
  }

  std::size_t most;
  std::string held;
};

TEST(flush_soon, each_handler_is_flushed_once_for_a_turns_writes) {
  embedded_channel near([](pipeline& p) { p.add(bracketer()).add(bracketer()); });
  near.channel().write("a");
  near.channel().write("b");
  EXPECT_EQ(near.sent(), "[[ab]]");
  near.channel().write("c");
  EXPECT_EQ(near.sent(), "[[c]]");
}

/// Ends the input at a full stop.
struct until_full_stop : reader<bytes> {
  void on_read(context& ctx, bytes input) override {
    ctx.pass(input.slice(0, input.view().find('.')));
    ctx.end_input();
  }
};

/// The parameter says whether the handler is offloaded.
class either_thread : public ::testing::TestWithParam<bool> {
 protected:
  /// Calls `test` with the accepted channel and its client, whose input is noted in `received`.
  template <class Make>
  void with_server(Make make, const std::function<void(simulation&, const channel&, const channel&)>& test) {
    in_calm_simulation([&](simulation& sim) {
      calls.clear();
      received.clear();
      channel accepted;
      worker_group workers(1);
      loop_group loops(1);
      const auto build = [&](pipeline& p) {
        GetParam() ? p.add(offload(workers, make())) : p.add(make());
        accepted = p.add(probe(calls)).add([](context& /*ctx*/, bytes /*data*/) {}).channel();
      };
      server_bootstrap(loops).pipeline(build).bind("10.0.0.1:80").get();
      const auto keep = [&](context& /*ctx*/, bytes data) { received += data.view(); };
      const channel client =
          client_bootstrap(loops).pipeline([&](pipeline& p) { p.add(keep); }).connect("10.0.0.1:80").get();
      sim.sleep_for(1s);
      test(sim, accepted, client);
    });
  }

  journal calls;
  std::string received;
};
INSTANTIATE_TEST_SUITE_P(, either_thread, ::testing::Bool(),
                         [](const auto& run) { return run.param ? "offloaded" : "on_the_loop"; });

TEST_P(either_thread, flush_soon_sends_a_turns_writes_together_and_can_be_asked_for_again) {
  with_server([] { return bracketer(2); },
              [&](simulation& sim, const channel& near, const channel& /*far*/) {
                near.loop().execute([near] { near.write("a"), near.write("bcdefg"); });
                sim.sleep_for(1s);
                EXPECT_EQ(received, "[ab][cd][ef][g]");
              });
}

TEST_P(either_thread, a_flush_that_throws_fails_the_channel_even_if_the_error_is_taken) {
  with_server([] { return bracketer(); },
              [&](simulation& sim, const channel& near, const channel& /*far*/) {
                near.pipeline().add(collector(calls));
                near.write("!");
                sim.sleep_for(1s);
                EXPECT_EQ(code_of(near.closed()), errc::malformed);
              });
}

TEST_P(either_thread, end_input_completes_the_batch_and_ends_the_input_once) {
  for (const bool sends_fin : {false, true}) {
    with_server([] { return until_full_stop(); },
                [&](simulation& /*sim*/, const channel& near, const channel& far) {
                  far.write("last.");
                  if (sends_fin) far.shutdown_output();
                  EXPECT_TRUE(near.closed().wait());
                  const auto read = std::ranges::find(calls, "read last");
                  EXPECT_THAT(journal(read, std::ranges::find(read, calls.end(), "flush")),
                              ElementsAre("read last", "complete", "input_closed"));
                  EXPECT_EQ(only(calls, "input_closed").size(), 1U);
                });
  }
}

TEST(a_handshake_behind_an_offloaded_handler, gets_its_input_during_a_pause) {
  struct shaker final : reader<bytes> {
    void on_added(context& ctx) override { ctx.begin_handshake(); }
    void on_read(context& ctx, bytes /*hello*/) override {
      ctx.end_handshake();
      ctx.write("done");
    }
  };
  testing::embedded_channel embedded([](pipeline& p) {
    p.add(offload(p.channel().loop(), [](context& ctx, bytes input) { ctx.pass(std::move(input)); }));
    p.add(shaker());
  });
  const read_pause pause = embedded.channel().pause_reading();
  embedded.receive("hello");
  EXPECT_EQ(embedded.sent(), "done");
}

}  // namespace
}  // namespace sluice::test::handshake_test
