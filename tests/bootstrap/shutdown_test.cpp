// What a group's shutdown does to its connections.

#include <gmock/gmock.h>

#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::shutdown_test {
namespace {

using namespace std::chrono_literals;

class graceful_shutdown : public both_pollers {};
ON_BOTH_POLLERS(graceful_shutdown);

struct farewell : handler {
  void on_shutdown(context& ctx) override { ctx.write("bye"); }
};

TEST_P(graceful_shutdown, handlers_are_told_and_idle_peers_that_never_close_do_not_hold_it_up) {
  const log_capture log(log_level::info);
  test_server server(on_poller({.threads = 2}), [](pipeline& p) { p.add(farewell()); },
                     {.linger = never_due});
  std::vector<connected_pair> idle;
  while (idle.size() < 4) idle.push_back(server.connect());
  value_of(server.loops().shutdown(never_due));
  for (auto& [far, near] : idle) {
    EXPECT_EQ(far.read_to_end(), "bye");
    EXPECT_TRUE(far.saw_fin());
    EXPECT_TRUE(outcome_of(near.closed()));
  }
  EXPECT_THAT(log.lines(), ::testing::IsEmpty());
}

TEST_P(graceful_shutdown, a_close_that_only_waits_for_the_peers_fin_does_not_hold_it_up) {
  test_server server(on_poller(), discard_input, {.linger = never_due});
  auto [far, near] = server.connect();
  near.close();
  far.read_to_end();
  value_of(server.loops().shutdown(never_due));
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(graceful_shutdown, it_stops_accepting_first_and_lets_work_in_progress_finish) {
  test_server server(on_poller(), [](pipeline& p) { p.add(farewell()); });
  auto [far, near] = server.connect();
  work_token work = near.begin_work();
  const future<void> ended = server.loops().shutdown(never_due);
  EXPECT_EQ(far.read(3), "bye");
  EXPECT_TRUE(eventually([&] { return !has_listener(server.local_address()); }));
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_FALSE(ended.is_done());

  near.write("the reply");
  work.release();
  EXPECT_EQ(far.read_to_end(), "the reply");
  EXPECT_TRUE(far.saw_fin());
  value_of(ended);
}

TEST_P(graceful_shutdown, a_large_queue_reaches_a_slow_reader) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  near.write(sent);
  const future<void> ended = server.loops().shutdown(never_due);
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_fin());
  value_of(ended);
}

TEST_P(graceful_shutdown, what_is_left_at_the_deadline_is_reset) {
  const log_capture quiet(log_level::off);
  test_server server(on_poller({.shutdown_timeout = 50ms}), discard_input, {.close_timeout = never_due});
  connected_pair busy = server.connect();
  connected_pair stalled = server.connect();
  const work_token work = busy.near.begin_work();
  stalled.near.write(std::string(more_than_a_socket_holds, 'x'));
  const auto start = std::chrono::steady_clock::now();
  value_of(server.loops().shutdown());
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_TRUE(work.is_cancelled());
  for (connected_pair* left : {&busy, &stalled}) {
    EXPECT_EQ(error_of(left->near.closed()), errc::aborted);
    left->far.read_to_end();
    EXPECT_TRUE(left->far.saw_reset());
  }
}

TEST_P(graceful_shutdown, a_second_call_brings_the_deadline_forward) {
  const log_capture quiet(log_level::off);
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const work_token work = near.begin_work();
  server.loops().shutdown(never_due);
  run_some_turns(near.loop());
  value_of(server.loops().shutdown(0s));
  EXPECT_EQ(error_of(near.closed()), errc::aborted);
}

TEST_P(graceful_shutdown, clients_on_every_loop_work_until_the_accepted_channels_have_drained) {
  test_server server(on_poller({.threads = 2}), [](pipeline& p) { p.add(farewell()); });
  auto [far, near] = server.connect();
  peer_listener backend;
  backend.listen();
  const auto bootstrap = client_bootstrap(server.loops()[1 - near.loop().index()]).pipeline([](pipeline& p) {
    echo_bytes(p.add(farewell()));
  });
  value_of(bootstrap.connect(backend.local_address()));
  peer earlier = backend.accept();

  work_token work = near.begin_work();
  const future<void> ended = server.loops().shutdown(never_due);
  ASSERT_EQ(far.read(3), "bye");
  for (event_loop& loop : server.loops()) run_some_turns(loop);
  value_of(bootstrap.connect(backend.local_address()));
  peer later = backend.accept();
  EXPECT_EQ(earlier.exchange("still up"), "still up");
  EXPECT_EQ(later.exchange("also up"), "also up");

  work.release();
  for (peer* client : {&earlier, &later}) {
    EXPECT_EQ(client->read_to_end(), "bye");
    EXPECT_TRUE(client->saw_fin());
  }
  value_of(ended);
}

TEST_P(graceful_shutdown, connections_on_their_way_to_a_loop_are_not_left_open) {
  std::vector<peer> peers;
  test_server server(on_poller({.threads = 2}), echo_bytes);
  {
    const loop_stall stall(server.loops()[0]);
    while (peers.size() < 50) peers.emplace_back(server.local_address());
    server.loops().shutdown(never_due);
  }
  value_of(server.loops().terminated());
  for (peer& far : peers) EXPECT_EQ(far.read_to_end(), "");
}

TEST_P(graceful_shutdown, a_handler_can_start_it_and_still_reply) {
  test_server server(on_poller(), [](pipeline& p) {
    p.add([](context& ctx, bytes /*command*/) {
      ctx.loop().parent()->shutdown(never_due);
      ctx.write("stopping");
    });
  });
  peer far(server.local_address());
  far.send("!");
  EXPECT_EQ(far.read_to_end(), "stopping");
  value_of(server.loops().terminated());
}

}  // namespace
}  // namespace sluice::test::shutdown_test
