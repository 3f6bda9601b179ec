#include <sluice/handler/timeouts.hpp>

#include <gmock/gmock.h>

#include <sluice/handler/rate_limit.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/probes.hpp"
#include "support/test_server.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::timeouts_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::IsEmpty;
using testing::output_end;

/// Notes each event, as in "reading 1".
struct idle_notes : observer<idle_event> {
  explicit idle_notes(journal& seen) : notes(&seen) {}

  void on_event(context& /*ctx*/, const idle_event& event) override {
    constexpr std::array names{"reading ", "writing ", "both "};
    notes->push_back(names.at(std::to_underlying(event.kind)) + std::to_string(event.count));
  }

  journal* notes;
};

struct monitored {
  explicit monitored(const idle_options& options)
      : wire([&](pipeline& p) { discard_input(p.add(idle_monitor(options)).add(idle_notes(seen))); }) {}

  /// The events of that time.
  journal after(duration time) {
    wire.advance(time);
    return std::exchange(seen, {});
  }

  journal seen;
  embedded_channel wire;
};

TEST(idle_events, come_for_each_kind_at_its_time_and_are_counted) {
  monitored idle({.reading = 8s, .writing = 12s, .both = 20s});
  EXPECT_THAT(idle.after(8s - 1ms), IsEmpty());
  EXPECT_THAT(idle.after(1ms), ElementsAre("reading 1"));
  EXPECT_THAT(idle.after(12s), ElementsAre("writing 1", "reading 2", "both 1"));
}

TEST(idle_events, are_never_early_and_at_most_an_eighth_late) {
  for (const duration offset : {1ms, 500ms, 999ms, 1000ms, 7999ms}) {
    monitored idle({.reading = 8s, .writing = 8s, .both = 8s});
    idle.wire.advance(offset);
    idle.wire.receive("in");
    idle.wire.channel().write("out");
    EXPECT_THAT(idle.after(8s - 1ms), IsEmpty());
    EXPECT_THAT(idle.after(1001ms), ElementsAre("reading 1", "writing 1", "both 1"));
  }
}

TEST(idle_events, of_one_direction_ignore_the_other_and_count_anew_after_activity) {
  monitored idle({.reading = 8s, .writing = 8s, .both = 8s});
  idle.wire.advance(4s);
  idle.wire.receive("in");
  EXPECT_THAT(idle.after(4s), ElementsAre("writing 1"));
  idle.wire.channel().write("out");
  EXPECT_THAT(idle.after(7s), ElementsAre("reading 1"));
  EXPECT_THAT(idle.after(2s), ElementsAre("writing 1", "both 1"));
}

TEST(idle_events, do_not_take_our_own_pause_for_silence) {
  monitored idle({.reading = 8s, .both = 8s});
  read_pause pause = idle.wire.channel().pause_reading();
  EXPECT_THAT(idle.after(100500ms), IsEmpty());
  pause.release();
  EXPECT_THAT(idle.after(8s), IsEmpty());
  EXPECT_THAT(idle.after(1s), ElementsAre("reading 1", "both 1"));
}

TEST(idle_events, find_a_peer_whose_not_reading_has_paused_us) {
  monitored idle({.reading = 8s, .both = 8s});
  idle.wire.set_peer_reading(false);
  idle.wire.channel().write(std::string(100'000, 'x'));
  EXPECT_THAT(idle.after(10s), ElementsAre("both 1"));
}

TEST(idle_events, end_with_a_close_or_the_handler) {
  monitored closed({.writing = 1s});
  closed.wire.set_peer_reading(false);
  closed.wire.channel().write("stuck");
  closed.wire.channel().close();
  EXPECT_THAT(closed.after(10s), IsEmpty());

  monitored removed({.writing = 1s});
  removed.wire.pipeline().remove(*removed.wire.pipeline().find_context<idle_monitor>());
  EXPECT_THAT(removed.after(10s), IsEmpty());
}

TEST(idle_events, take_the_longest_time_and_refuse_a_negative_one) {
  EXPECT_THAT(monitored({.reading = duration::max()}).after(1000h), IsEmpty());
  EXPECT_EQ(code_thrown_by([] { (void)idle_monitor({.both = -1s}); }), std::errc::invalid_argument);
}

TEST(a_read_timeout, fails_the_channel_after_a_handlers_last_word) {
  journal seen;
  embedded_channel wire([&](pipeline& p) {
    p.add(read_timeout(8s)).add(collector(seen).on("error", [](context& ctx) { ctx.write("too slow"); }));
  });
  wire.advance(9s);
  EXPECT_THAT(seen, ElementsAre("error: read: the peer has sent nothing for 8000 ms"));
  EXPECT_EQ(wire.sent(), "too slow");
  EXPECT_EQ(wire.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(wire.channel().closed()), std::errc::timed_out);
}

TEST(a_read_timeout, lets_a_handlers_close_take_its_time) {
  journal seen;
  embedded_channel wire([&](pipeline& p) {
    p.add(read_timeout(8s)).add(write_limiter({.bytes_per_second = 1}));
    p.add(collector(seen).on("error", [](context& ctx) {
      ctx.write("too slow");
      ctx.close();
    }));
  });
  wire.advance(20s);
  EXPECT_EQ(wire.sent(), "too slow");
  EXPECT_EQ(wire.sent_end(), output_end::fin);
}

TEST(a_read_timeout, does_not_cut_off_a_reply_that_comes_long_after_the_fin) {
  embedded_channel wire([](pipeline& p) { p.add(read_timeout(1s)); });
  const work_token work = wire.channel().begin_work();
  wire.receive_fin();
  wire.advance(30s);
  EXPECT_TRUE(wire.channel().is_open());
}

TEST(a_read_timeout, does_not_count_the_wait_for_a_rate_limit) {
  embedded_channel wire([](pipeline& p) {
    discard_input(p.add(read_timeout(100ms)).add(read_limiter({.bytes_per_second = 1})));
  });
  wire.receive("0123456789");
  wire.advance(8s);
  EXPECT_TRUE(wire.channel().is_open());
}

TEST(a_read_timeout, does_not_take_a_blocked_loop_for_a_silent_peer) {
  testing::simulate({.seeds = 20, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    loop_group server_loop(1);
    loop_group client_loop(1);
    serve_lines(server_loop, "10.0.0.1:7", [&](pipeline& p) {
      p.add_first(read_timeout(1s)).add([&](context& ctx, const std::string& line) {
        if (line == "block") sim.sleep_for(5s);
        ctx.write(line);
      });
    });
    const line_client blocker(client_loop, "10.0.0.1:7");
    const line_client talker(client_loop, "10.0.0.1:7");
    blocker.connection.write("block");
    for (int count = 0; count < 20; ++count) {
      sim.sleep_for(400ms);
      talker.connection.write("here");
    }
    sim.check(talker.connection.is_open(), "the client that kept talking is still there");
  });
}

TEST(a_write_timeout, aborts_only_when_output_is_stuck) {
  embedded_channel wire([](pipeline& p) { p.add(write_timeout(8s)); });
  wire.set_peer_reading(false);
  wire.advance(100500ms);
  wire.channel().write("stuck");
  wire.advance(7s);
  wire.channel().write("another write is no progress");
  wire.advance(1s);
  EXPECT_TRUE(wire.channel().is_open());
  wire.advance(1s);
  EXPECT_EQ(wire.sent_end(), output_end::reset);
  EXPECT_EQ(code_of(wire.next_error()), std::errc::timed_out);
  EXPECT_EQ(code_of(wire.channel().closed()), std::errc::timed_out);
}

// The socket takes more only when a third of its buffer is free, which here lasts several periods.
TEST(a_write_timeout, spares_a_slow_reader_behind_a_large_socket_buffer) {
  testing::simulate({.seeds = 1, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    channel sender;
    loop_group loops;
    server_bootstrap(loops)
        .socket({.send_buffer = 200'000})
        .pipeline([&](pipeline& p) {
          sender = p.add(write_timeout(2s)).channel();
          sender.write(std::string(1'000'000, 'x'));
        })
        .bind("10.0.0.1:7")
        .get();
    (void)client_bootstrap(loops)
        .socket({.receive_buffer = 4096})
        .pipeline([](pipeline& p) { discard_input(p.add(read_limiter({.bytes_per_second = 10'000}))); })
        .connect("10.0.0.1:7");
    sim.sleep_for(30s);
    sim.check(sender.is_open() && sender.queued_bytes() != 0, "it is still sending");
  });
}

TEST(a_large_write, that_still_moves_is_neither_idle_nor_timed_out) {
  testing::simulate({.seeds = 3, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    constexpr std::size_t size = 400'000;
    journal seen;
    std::size_t received = 0;
    loop_group loops;
    server_bootstrap(loops)
        .socket({.send_buffer = 4096})
        .pipeline([&](pipeline& p) {
          p.add(write_timeout(5s)).add(idle_monitor({.writing = 5s, .both = 5s})).add(idle_notes(seen));
          p.channel().write(std::string(size, 'x'));
        })
        .bind("10.0.0.1:7")
        .get();
    (void)client_bootstrap(loops)
        .socket({.receive_buffer = 4096})
        .pipeline([&](pipeline& p) {
          p.add(read_limiter({.bytes_per_second = 10'000}));
          p.add([&](context& /*ctx*/, bytes data) { received += data.size(); });
        })
        .connect("10.0.0.1:7");
    sim.check(sim.run_until([&] { return received == size; }, 60s), "it all arrives");
    sim.check(sim.elapsed() > 30s && seen.empty(), "it takes many periods, and none is idle");
    sim.check(sim.run_until([&] { return seen.size() == 2; }, 6s), "then the channel is idle");
  });
}

}  // namespace
}  // namespace sluice::test::timeouts_test
