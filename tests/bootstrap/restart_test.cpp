// What a server that is being replaced owes the clients that have just reached it.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <optional>
#include <vector>

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"
#include "transport/sockets/sockets.hpp"

namespace sluice::test::restart_test {
namespace {

using namespace std::chrono_literals;
using testing::simulation;

/// As a supervisor holds it.
descriptor make_listener() {
  return std::move(detail::open_listeners(*address::parse("127.0.0.1:0"), 1, {}, {}).front().socket);
}

class shared_listener : public both_pollers {
 protected:
  server serve(server_bootstrap bootstrap) const {
    return value_of(bootstrap.pipeline(echo_bytes).adopt(descriptor(dup(listener.get()))));
  }

  /// Each has sent its request.
  std::vector<peer> ask(std::size_t count) const {
    std::vector<peer> asking;
    while (asking.size() < count) {
      peer& far = asking.emplace_back(detail::sockets().local_address(listener.get()));
      far.send("hello");
      far.send_fin();
    }
    return asking;
  }

  static void expect_answers(std::vector<peer>& asking) {
    for (peer& far : asking) EXPECT_EQ(far.read_to_end(), "hello");
  }

  const descriptor listener = make_listener();
  loop_group successor{on_poller()};
};
ON_BOTH_POLLERS(shared_listener);

TEST_P(shared_listener, a_connection_that_woke_only_the_leaving_server_is_served) {
  loop_group leaving(on_poller());
  serve(server_bootstrap(leaving));
  run_some_turns(leaving[0]);
  serve(server_bootstrap(successor));
  run_some_turns(successor[0]);
  std::vector<peer> asking;
  {
    const loop_stall stall(leaving[0]);
    asking = ask(3);
    leaving.shutdown(never_due);
  }
  expect_answers(asking);
}

TEST_P(shared_listener, closing_a_server_drops_nothing_that_the_kernel_has_handed_over) {
  std::optional<server> first;
  loop_group leaving(on_poller());
  first = serve(server_bootstrap(leaving).listener_pipeline([&](pipeline& p) {
    p.add([&](context& ctx, incoming connection) {
      ctx.pass(std::move(connection));
      (void)first->close();
    });
  }));
  std::vector<peer> asking;
  {
    const loop_stall stall(leaving[0]);
    asking = ask(20);
  }
  value_of(first->listeners().front().closed());
  serve(server_bootstrap(successor));
  expect_answers(asking);
}

TEST_P(shared_listener, connections_that_wait_at_a_limit_are_served) {
  loop_group leaving(on_poller());
  const connection_limit one(1);
  serve(server_bootstrap(leaving).listener_pipeline([&](pipeline& p) { p.add(one); }));
  peer first(detail::sockets().local_address(listener.get()));
  EXPECT_EQ(first.exchange("first"), "first");
  std::vector<peer> asking;
  {
    const loop_stall stall(leaving[0]);
    asking = ask(20);
  }
  run_some_turns(leaving[0]);
  const future<void> ended = leaving.shutdown(never_due);
  run_some_turns(leaving[0]);
  first.close();
  value_of(ended);
  serve(server_bootstrap(successor));
  expect_answers(asking);
}

class late_connection : public both_pollers {
 protected:
  /// Returns when a connection is in the listener's pipeline, which blocks until `goes_on` is set.
  peer connect_halfway(const pipeline_builder& build) {
    const auto delay = [this](context& ctx, incoming connection) {
      is_accepted.set_value();
      goes_on.get_future().wait();
      ctx.pass(std::move(connection));
    };
    const server bound = value_of(server_bootstrap(accepting, working)
                                      .listener_pipeline([delay](pipeline& p) { p.add(delay); })
                                      .pipeline(build)
                                      .bind("127.0.0.1:0"));
    peer far(bound.local_address());
    is_accepted.get_future().wait();
    return far;
  }

  std::promise<void> is_accepted;
  std::promise<void> goes_on;
  loop_group accepting{on_poller()};
  loop_group working{on_poller()};
};
ON_BOTH_POLLERS(late_connection);

TEST_P(late_connection, is_served_by_a_loop_that_had_drained_and_can_use_its_clients) {
  peer_listener backend;
  backend.listen();
  value_of(client_bootstrap(working).pipeline(echo_bytes).connect(backend.local_address()));
  peer client = backend.accept();
  mailbox<work_token> begun;
  peer far = connect_halfway([&](pipeline& p) {
    echo_bytes(p);
    begun.put(p.channel().begin_work());
  });
  const future<void> ended = working.shutdown(never_due);
  EXPECT_NO_THROW(run_some_turns(working[0]));
  goes_on.set_value();

  work_token work = begun.take();
  EXPECT_EQ(far.exchange("hello"), "hello");
  value_of(accepting.shutdown(never_due));
  run_some_turns(working[0]);
  EXPECT_EQ(client.exchange("still up"), "still up");
  far.close();
  work.release();
  value_of(ended);
}

TEST_P(late_connection, is_not_waited_for_past_the_deadline) {
  peer far = connect_halfway(echo_bytes);
  EXPECT_TRUE(working.shutdown(20ms).wait_for(patience));
  goes_on.set_value();
  EXPECT_EQ(far.read_to_end(), "");
}

class no_time_to_shut_down : public both_pollers {};
ON_BOTH_POLLERS(no_time_to_shut_down);

TEST_P(no_time_to_shut_down, is_no_failure_of_a_listener) {
  const log_capture log(log_level::info);
  loop_group loops(on_poller());
  const server bound = value_of(server_bootstrap(loops).pipeline(echo_bytes).bind("127.0.0.1:0"));
  value_of(loops.shutdown(0s));
  EXPECT_TRUE(outcome_of(bound.listeners().front().closed()));
  EXPECT_THAT(log.lines(), ::testing::IsEmpty());
}

/// A server of lines, and one client on loops of its own.
struct stage {
  stage(simulation& world, const std::function<void(stage&, pipeline&)>& build) : sim(world) {
    server_bootstrap(loops)
        .pipeline([this, build](pipeline& p) { build(*this, p); })
        .bind("10.0.0.1:7")
        .get();
    connection = connect();
  }

  channel connect() {
    const auto listen = [this](context& /*ctx*/, bytes input) { heard += input.view(); };
    return client_bootstrap(far)
        .pipeline([listen](pipeline& p) { p.add(listen); })
        .connect("10.0.0.1:7")
        .get();
  }

  /// Returns how long it has taken.
  duration shut_down_while(const std::function<void()>& meanwhile = [] {}) {
    const duration before = sim.elapsed();
    const future<void> ended = loops.shutdown();
    meanwhile();
    ended.get();
    return sim.elapsed() - before;
  }

  simulation& sim;
  std::string heard;
  worker aside;
  loop_group far{{.threads = 1}};
  loop_group loops{{.threads = 2}};
  channel connection;
};

void with_a_stage(
    const std::function<void(stage&)>& test,
    const std::function<void(stage&, pipeline&)>& build = [](stage& /*on*/, pipeline& p) { echo_lines(p); }) {
  testing::simulate({.seeds = 4, .faults = testing::faults::none()}, [&](simulation& sim) {
    stage made(sim, build);
    sim.sleep_for(10ms);
    test(made);
  });
}

TEST(shutdown_grace, a_new_connection_may_still_ask_and_its_close_ends_the_wait) {
  with_a_stage([](stage& on) {
    const duration taken = on.shut_down_while([&] {
      on.sim.sleep_for(400ms);
      on.connection.write("first\n");
      on.connection.shutdown_output();
    });
    EXPECT_LT(taken, 450ms);
    EXPECT_TRUE(on.connection.closed().wait());
    EXPECT_EQ(on.heard, "first\n");
  });
}

TEST(shutdown_grace, a_new_connection_that_stays_silent_gets_fin_within_a_second) {
  with_a_stage([](stage& on) {
    EXPECT_LT(on.shut_down_while(), 1s);
    EXPECT_TRUE(on.connection.closed().wait());
  });
}

TEST(shutdown_grace, an_old_connection_gets_none_however_many_came_after_it) {
  for (const int later : {0, 8, 50}) {
    with_a_stage([later](stage& on) {
      on.sim.sleep_for(1s);
      for (int made = 0; made < later; ++made) {
        on.sim.sleep_for(100ms);
        on.connect().close();
      }
      on.sim.sleep_for(10ms);
      EXPECT_LT(on.shut_down_while(), 50ms) << later;
    });
  }
}

TEST(shutdown_grace, a_message_that_keeps_arriving_is_answered) {
  with_a_stage([](stage& on) {
    on.connection.write("x");
    on.sim.sleep_for(1s);
    on.shut_down_while([&] {
      for (const char* piece : {"a", "b", "c", "d", "e", "\n"}) {
        on.sim.sleep_for(400ms);
        on.connection.write_if_open(piece);
      }
    });
    EXPECT_EQ(on.heard, "xabcde\n");
  });
}

TEST(shutdown_grace, a_message_that_has_stalled_is_given_up_within_a_second) {
  with_a_stage([](stage& on) {
    on.connection.write("x");
    on.sim.sleep_for(1s);
    EXPECT_LT(on.shut_down_while(), 1s);
  });
}

task<> echo_slowly(message_stream<bytes>& lines) {
  while (std::optional<bytes> line = co_await lines.read()) {
    co_await sleep_for(5ms);
    co_await lines.write(std::move(*line));
  }
}

/// A coroutine on the loop, one on a worker, and one behind a decoder on a worker.
void with_each_coroutine(const std::function<void(stage&)>& test) {
  with_a_stage(test, [](stage& /*on*/, pipeline& p) { p.add(line_codec()).add(coroutine(echo_slowly)); });
  with_a_stage(test, [](stage& on, pipeline& p) {
    p.add(line_codec()).add(offload(on.aside, coroutine(echo_slowly)));
  });
  with_a_stage(test, [](stage& on, pipeline& p) {
    p.add(offload(on.aside, line_codec())).add(coroutine(echo_slowly));
  });
}

TEST(shutdown_grace, a_coroutine_answers_all_that_comes_within_it) {
  with_each_coroutine([](stage& on) {
    on.shut_down_while([&] {
      for (const char* lines : {"a\nb\nc\nd\n", "e\nf\n"}) {
        on.sim.sleep_for(50ms);
        on.connection.write(lines);
      }
    });
    EXPECT_TRUE(on.connection.closed().wait());
    EXPECT_EQ(on.heard, "a\nb\nc\nd\ne\nf\n");
  });
}

TEST(shutdown_grace, a_coroutine_answers_a_message_that_keeps_arriving) {
  with_each_coroutine([](stage& on) {
    on.connection.write("x");
    on.sim.sleep_for(1s);
    on.shut_down_while([&] {
      for (const char* piece : {"a", "b", "\n"}) {
        on.sim.sleep_for(400ms);
        on.connection.write_if_open(piece);
      }
    });
    EXPECT_EQ(on.heard, "xab\n");
  });
}

TEST(shutdown_grace, a_peer_that_keeps_a_coroutine_busy_does_not_prolong_it) {
  with_each_coroutine([](stage& on) {
    const timer asks =
        on.far.schedule_at_fixed_rate(0ms, 4ms, [&] { on.connection.write_if_open("more\n"); });
    EXPECT_LT(on.shut_down_while(), 5s);
    asks.cancel();
  });
}

TEST(shutdown_grace, ends_in_time_for_a_clean_close) {
  with_a_stage([](stage& on) {
    const auto before = on.sim.elapsed();
    on.loops.shutdown(300ms).get();
    EXPECT_LT(on.sim.elapsed() - before, 301ms);
    EXPECT_TRUE(on.connection.closed().wait());
    for (const loop_metrics& each : metrics_of(on.loops)) EXPECT_EQ(each.failed_connections, 0U);
  });
}

// NOLINTBEGIN(concurrency-mt-unsafe): no loop runs yet.
TEST(activated_bind, takes_the_socket_that_was_passed_for_its_address_and_no_other) {
  const auto as_activated = [] {
    const descriptor high(fcntl(make_listener().get(), F_DUPFD, 10));
    dup2(high.get(), 3);
    setenv("LISTEN_PID", std::to_string(getpid()).c_str(), 1);
    setenv("LISTEN_FDS", "1", 1);
    const address passed = detail::sockets().local_address(3);
    peer early(passed);
    loop_group loops(1);
    const auto bootstrap = server_bootstrap(loops).pipeline(echo_bytes);
    const bool other_is_new = value_of(bootstrap.bind("127.0.0.1:0")).local_address() != passed;
    value_of(bootstrap.bind(passed));
    std::cerr << early.exchange("served") << other_is_new << (fcntl(3, F_GETFD) == FD_CLOEXEC);
    _exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(as_activated(), ::testing::ExitedWithCode(0), "served11");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace sluice::test::restart_test
