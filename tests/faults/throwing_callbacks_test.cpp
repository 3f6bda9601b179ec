// An exception from each kind of callback that is not a handler, beside a healthy connection.

#include <gmock/gmock.h>
#include <sys/eventfd.h>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/loop/combinators.hpp>
#include <sluice/loop/task.hpp>

#include "faults/fixture.hpp"
#include "faults/throwers.hpp"
#include "support/held_loop.hpp"

namespace sluice::test::throwing_callbacks_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class throwing_callbacks : public fault_test {
 protected:
  /// Runs `check(server, kind)` for each kind of exception, on an echo server that must survive it.
  template <class Check>
  void while_serving(Check check, const loop_options& options = {}) {
    for (const thrower& kind : throwers) {
      SCOPED_TRACE(kind.text);
      test_server server(on_poller(options), echo_bytes);
      const bystander healthy(server.loops());
      check(server, kind);
    }
  }

  void expect_logged(const thrower& kind, std::size_t times) const {
    (void)eventually([&] { return times_logged(kind.text) >= times; });
    EXPECT_EQ(times_logged(kind.text), times);
  }

  template <class T>
  static void expect_failed_by(const thrower& kind, const future<T>& outcome) {
    EXPECT_EQ(error_of(outcome), errc::exception);
    EXPECT_THAT(error_of(outcome).message(), HasSubstr(kind.text));
  }

  const std::string data = patterned_bytes(more_than_a_socket_holds);
};
ON_BOTH_POLLERS(throwing_callbacks);

TEST_P(throwing_callbacks, tasks_and_timers_are_logged_on_loops_and_workers) {
  while_serving([&](test_server& server, const thrower& kind) {
    worker workers;
    for (executor_group* where : std::initializer_list<executor_group*>{&server.loops(), &workers}) {
      for (int i = 0; i < 50; ++i) {
        where->execute(kind.raise);
        where->schedule(i * 100us, kind.raise);
      }
    }
    expect_logged(kind, 200);
  });
}

TEST_P(throwing_callbacks, submitted_functions_steps_and_coroutines_fail_their_futures) {
  while_serving([&](test_server& server, const thrower& kind) {
    loop_group& loops = server.loops();
    expect_failed_by(kind, loops.submit(kind.raise));
    expect_failed_by(kind, loops.submit([] { return 1; }).then([&](int /*one*/) { kind.raise(); }));
    expect_failed_by(kind, spawn(loops, [&]() -> task<> {
                       co_await sleep_for(1ms);
                       kind.raise();
                     }));
  });
}

TEST_P(throwing_callbacks, a_futures_listeners_are_logged_and_the_channel_still_closes_cleanly) {
  while_serving([&](test_server& server, const thrower& kind) {
    auto [far, near] = server.connect();
    const auto listen = [&kind, closed = near.closed()] {
      closed.on_complete([&kind](const result<void>& /*outcome*/) { kind.raise(); });
    };
    listen();  // This one runs inside the channel's tear-down, and the next as a task.
    value_of(near.loop().submit(listen));
    EXPECT_TRUE(echoes_whole(far, data));
    EXPECT_TRUE(outcome_of(near.closed()));
    expect_logged(kind, 2);
  });
}

TEST_P(throwing_callbacks, a_progress_listener_is_logged_and_its_write_goes_whole) {
  while_serving([&](test_server& server, const thrower& kind) {
    auto [far, near] = server.connect();
    std::size_t calls = 0;
    const tracked_write write = near.write_tracked(data, [&](write_progress /*so_far*/) {
      ++calls;
      kind.raise();
    });
    EXPECT_TRUE(far.read(data.size()) == data);
    value_of(write.done());
    EXPECT_GT(calls, 1U);
    expect_logged(kind, calls);
  });
}

TEST_P(throwing_callbacks, a_release_callback_is_logged_on_whichever_thread_drops_the_bytes) {
  while_serving([&](test_server& server, const thrower& kind) {
    auto [far, near] = server.connect();
    near.write(bytes::wrap(data, kind.raise));
    EXPECT_TRUE(far.read(data.size()) == data);
    (void)bytes::wrap(data, kind.raise);
    expect_logged(kind, 2);
    EXPECT_EQ(far.exchange("still open"), "still open");
  });
}

TEST_P(throwing_callbacks, a_watch_is_logged_and_is_called_again) {
  while_serving([&](test_server& server, const thrower& kind) {
    const descriptor three_events(eventfd(3, EFD_SEMAPHORE | EFD_CLOEXEC));
    const descriptor_watch watch =
        server.loops()[0].watch(three_events.get(), {.readable = true}, [&](readiness /*ready*/) {
          eventfd_t taken = 0;
          eventfd_read(three_events.get(), &taken);
          kind.raise();
        });
    expect_logged(kind, 3);
  });
}

TEST_P(throwing_callbacks, builders_fail_their_own_connection_connect_or_bind) {
  while_serving([&](test_server& server, const thrower& kind) {
    const auto half_build = [kind](pipeline& p) {
      echo_bytes(p);
      kind.raise();
    };
    server_bootstrap broken(server.loops());
    const address where = value_of(broken.pipeline(half_build).bind("127.0.0.1:0")).local_address();
    for (int i = 0; i < 20; ++i) {
      peer far(address::family::ipv4);
      {
        const loop_stall stall(server.loops()[0]);  // Or the reset could fail the connect itself.
        far.connect(where);
      }
      EXPECT_TRUE(far.read_to_end().empty() && far.saw_reset());
    }
    expect_logged(kind, 20);
    expect_failed_by(kind,
                     client_bootstrap(server.loops()).pipeline(half_build).connect(server.local_address()));
    expect_failed_by(kind, broken.listener_pipeline(half_build).bind("127.0.0.1:0"));
  });
}

TEST_P(throwing_callbacks, a_chooser_costs_one_connection_and_the_listener_goes_on) {
  std::atomic<void (*)()> next_choice = nullptr;
  const auto choose = [&](std::size_t /*size*/) {
    if (const auto raise = next_choice.exchange(nullptr)) raise();
    return std::size_t{0};
  };
  while_serving(
      [&](test_server& server, const thrower& kind) {
        next_choice = kind.raise;
        EXPECT_EQ(peer(server.local_address()).read_to_end(), "");
        expect_logged(kind, 1);
        EXPECT_EQ(peer(server.local_address()).exchange("next"), "next");

        next_choice = kind.raise;
        EXPECT_ANY_THROW(server.loops().execute([] {}));
      },
      {.chooser = choose});
}

TEST_P(throwing_callbacks, on_thread_start_is_logged_and_the_loops_serve) {
  for (const thrower& kind : throwers) {
    const auto start = [&](executor& /*started*/) { kind.raise(); };
    worker workers({.on_thread_start = start});
    test_server server(on_poller({.threads = 2, .on_thread_start = start}),
                       [&](pipeline& p) { add_any_echo(p, workers); });
    for (int i = 0; i < 6; ++i) EXPECT_EQ(server.connect().far.exchange("served"), "served");
    expect_logged(kind, 3);
  }
}

TEST_P(throwing_callbacks, a_log_sink_does_not_keep_a_failing_channel_from_ending) {
  while_serving([&](test_server& server, const thrower& kind) {
    std::atomic<int> calls = 0;
    configure_log({.sink = [&](const log_line& /*line*/) {
      ++calls;
      kind.raise();
    }});
    auto [far, near] = server.connect();
    near.pipeline().add_first([&](context& ctx, bytes request) {
      ctx.write(std::move(request));
      kind.raise();
    });
    catch_up(near.loop());
    far.send("!");
    EXPECT_TRUE(far.read_to_end() == "!" && far.saw_reset());
    expect_failed_by(kind, near.closed());
    EXPECT_EQ(calls, 1);
    configure_log({});
  });
}

}  // namespace
}  // namespace sluice::test::throwing_callbacks_test
