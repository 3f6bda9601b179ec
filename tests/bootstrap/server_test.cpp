// Where a server listens, and on which loops its connections live.

#include <gmock/gmock.h>

#include <memory>
#include <set>
#include <vector>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::server_test {
namespace {

using ::testing::HasSubstr;

class server_binding : public both_pollers {};
ON_BOTH_POLLERS(server_binding);

/// Greets each peer with the name of its loop, and then echoes.
void name_the_loop(pipeline& handlers) {
  handlers.channel().write(executor::current()->name());
  echo_bytes(handlers);
}

TEST_P(server_binding, it_serves_on_ipv4_and_ipv6_and_channels_know_both_addresses) {
  mailbox<channel> accepted;
  loop_group loops(on_poller());
  server_bootstrap bootstrap(loops);
  bootstrap.pipeline([&](pipeline& p) {
    accepted.put(p.channel());
    echo_bytes(p);
  });
  for (const std::string host : {"127.0.0.1", "::1"}) {
    if (host == "::1" && !has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
    const address bound = value_of(bootstrap.bind(host, 0)).local_address();
    EXPECT_EQ(bound.host(), host);
    peer far(bound);
    EXPECT_EQ(far.exchange("hello"), "hello");
    const channel near = accepted.take();
    EXPECT_EQ(near.local_address(), bound);
    EXPECT_EQ(near.remote_address(), far.local_address());
    EXPECT_EQ(&near.loop(), &loops[0]);
  }
}

TEST_P(server_binding, a_bare_port_serves_every_interface_and_channels_know_which_was_used) {
  mailbox<channel> accepted;
  loop_group loops(on_poller());
  const address bound =
      value_of(server_bootstrap(loops).pipeline([&](pipeline& p) { accepted.put(p.channel()); }).bind(0))
          .local_address();
  EXPECT_TRUE(bound.is_any());
  for (const std::string host : {"127.0.0.1", "127.0.0.2", "::1"}) {
    if (host == "::1" && !has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
    const address target = address::parse(host, bound.port()).value();
    const peer far(target);
    const channel near = accepted.take();
    EXPECT_EQ(near.local_address(), target);
    EXPECT_EQ(near.remote_address(), far.local_address());
  }
}

TEST_P(server_binding, a_port_in_use_is_an_error_that_names_the_address) {
  loop_group loops(on_poller({.threads = 2}));
  for (const bool per_loop : {false, true}) {
    const auto bootstrap = server_bootstrap(loops).pipeline(echo_bytes).listener({.per_loop = per_loop});
    const address taken = value_of(bootstrap.bind("127.0.0.1:0")).local_address();
    EXPECT_EQ(error_of(bootstrap.bind(taken)).message(),
              "bind " + taken.to_string() + ": address already in use");
    EXPECT_EQ(peer(taken).exchange("hello"), "hello");
  }
}

TEST_P(server_binding, mistakes_fail_the_future_and_are_named) {
  loop_group loops(on_poller());
  server_bootstrap bootstrap(loops);
  EXPECT_THAT(error_of(bootstrap.bind("127.0.0.1:0")).message(), HasSubstr("no pipeline"));
  bootstrap.pipeline(echo_bytes);
  EXPECT_THAT(error_of(bootstrap.bind("127.0.0.1")).message(), HasSubstr("port"));
  EXPECT_THAT(error_of(bootstrap.bind(70000)).message(), HasSubstr("65535"));
  EXPECT_EQ(error_of(bootstrap.bind(address())), std::errc::invalid_argument);
  bootstrap.options({.high_water_mark = 1, .low_water_mark = 2});
  EXPECT_THAT(error_of(bootstrap.bind("127.0.0.1:0")).message(), HasSubstr("low_water_mark"));
  loops.shutdown();
  EXPECT_EQ(error_of(bootstrap.options({}).bind("127.0.0.1:0")), errc::stopped);
}

TEST_P(server_binding, close_frees_the_port_at_once_and_leaves_connections_open) {
  loop_group loops(on_poller({.threads = 2}));
  for (const bool per_loop : {false, true}) {
    const auto bootstrap = server_bootstrap(loops).pipeline(echo_bytes).listener({.per_loop = per_loop});
    server running = value_of(bootstrap.bind("127.0.0.1:0"));
    peer far(running.local_address());
    ASSERT_EQ(far.exchange("before"), "before");
    for (int restart = 0; restart < 50; ++restart) {
      value_of(running.close());
      running = value_of(bootstrap.bind(running.local_address()));
    }
    EXPECT_EQ(far.exchange("after"), "after");
  }
}

TEST_P(server_binding, a_closed_server_lets_go_of_its_pipeline_builder) {
  loop_group loops(on_poller());
  const auto captured = std::make_shared<int>();
  const server running =
      value_of(server_bootstrap(loops).pipeline([captured](pipeline& /*p*/) {}).bind("127.0.0.1:0"));
  value_of(running.close());
  EXPECT_TRUE(eventually([&] { return captured.use_count() == 1; }));
  EXPECT_TRUE(outcome_of(running.close()));
}

TEST_P(server_binding, with_separate_groups_connections_go_round_the_working_loops) {
  loop_group accepting(on_poller({.name = "door"}));
  loop_group working(on_poller({.threads = 2, .name = "work"}));
  const server running =
      value_of(server_bootstrap(accepting, working).pipeline(name_the_loop).bind("127.0.0.1:0"));
  EXPECT_EQ(&running.listeners().at(0).loop(), &accepting[0]);
  for (const char* expected : {"work-0", "work-1", "work-0"})
    EXPECT_EQ(peer(running.local_address()).read(6), expected);
}

TEST_P(server_binding, connections_outlive_the_accepting_group) {
  loop_group working(on_poller());
  auto accepting = std::make_unique<loop_group>(on_poller());
  const server running =
      value_of(server_bootstrap(*accepting, working).pipeline(echo_bytes).bind("127.0.0.1:0"));
  peer far(running.local_address());
  ASSERT_EQ(far.exchange("before"), "before");
  accepting.reset();
  EXPECT_FALSE(has_listener(running.local_address()));
  EXPECT_EQ(far.exchange("after"), "after");
  EXPECT_TRUE(outcome_of(running.close()));
}

TEST_P(server_binding, the_listener_closes_when_the_working_group_goes_first) {
  loop_group accepting(on_poller());
  auto working = std::make_unique<loop_group>(on_poller());
  const server running =
      value_of(server_bootstrap(accepting, *working).pipeline(echo_bytes).bind("127.0.0.1:0"));
  std::optional<loop_stall> stall(std::in_place, accepting[0]);
  peer latecomer(running.local_address());
  working.reset();
  stall.reset();
  EXPECT_EQ(latecomer.read_to_end(), "");
  EXPECT_TRUE(outcome_of(running.listeners().at(0).closed()));
  EXPECT_FALSE(has_listener(running.local_address()));
}

TEST_P(server_binding, with_a_listener_for_each_loop_a_connection_stays_where_it_was_accepted) {
  mailbox<std::string> accepted_on;
  loop_group loops(on_poller({.threads = 2, .name = "work"}));
  const auto note_the_loop = [&](pipeline& p) {
    p.add([&](context& ctx, incoming connection) {
      accepted_on.put(ctx.loop().name());
      ctx.pass(std::move(connection));
    });
  };
  const server running = value_of(server_bootstrap(loops)
                                      .pipeline(name_the_loop)
                                      .listener_pipeline(note_the_loop)
                                      .listener({.per_loop = true})
                                      .bind("127.0.0.1:0"));
  EXPECT_EQ(running.listeners().size(), 2U);
  std::set<std::string> used;
  for (int i = 0; i < 64; ++i) {
    const std::string served_on = peer(running.local_address()).read(6);
    EXPECT_EQ(served_on, accepted_on.take());
    used.insert(served_on);
  }
  EXPECT_EQ(used.size(), 2U);
}

TEST_P(server_binding, a_listener_handler_can_turn_peers_away_or_throw_and_the_server_goes_on) {
  const log_capture log(log_level::info);
  mailbox<address> seen;
  loop_group loops(on_poller());
  const auto admit_the_third = [&](pipeline& p) {
    p.add([&seen, count = 0](context& ctx, incoming connection) mutable {
      seen.put(connection.remote);
      if (++count == 2) throw std::runtime_error("a broken filter");
      if (count == 3) ctx.pass(std::move(connection));
    });
  };
  const address bound =
      value_of(
          server_bootstrap(loops).pipeline(echo_bytes).listener_pipeline(admit_the_third).bind("127.0.0.1:0"))
          .local_address();
  peer dropped(bound);
  EXPECT_EQ(dropped.read_to_end(), "");
  EXPECT_EQ(seen.take(), dropped.local_address());
  EXPECT_EQ(peer(bound).read_to_end(), "");
  EXPECT_EQ(peer(bound).exchange("hello"), "hello");
  EXPECT_THAT(log.lines(), ::testing::ElementsAre(HasSubstr("a broken filter")));
}

TEST_P(server_binding, a_paused_listener_leaves_peers_waiting_until_it_resumes) {
  mailbox<channel> accepted;
  loop_group loops(on_poller());
  const server running = value_of(
      server_bootstrap(loops).pipeline([&](pipeline& p) { accepted.put(p.channel()); }).bind("127.0.0.1:0"));
  read_pause pause = running.listeners().at(0).pause_reading();
  run_some_turns(loops[0]);
  const peer far(running.local_address());
  EXPECT_FALSE(is_spinning(loops[0]));
  EXPECT_TRUE(accepted.empty());
  pause.release();
  EXPECT_EQ(accepted.take().remote_address(), far.local_address());
}

TEST_P(server_binding, a_listener_pipeline_that_throws_fails_the_bind_with_the_port_free) {
  const log_capture quiet(log_level::off);
  mailbox<address> tried;
  loop_group loops(on_poller({.threads = 2}));
  const auto fail_on_the_second_loop = [&](pipeline& p) {
    if (p.channel().loop().index() == 0) return;
    tried.put(p.channel().local_address());
    throw std::runtime_error("a broken builder");
  };
  const auto bootstrap = server_bootstrap(loops)
                             .pipeline(echo_bytes)
                             .listener_pipeline(fail_on_the_second_loop)
                             .listener({.per_loop = true});
  for (int attempt = 0; attempt < 20; ++attempt) {
    EXPECT_THAT(error_of(bootstrap.bind("127.0.0.1:0")).message(), HasSubstr("a broken builder"));
    ASSERT_FALSE(has_listener(tried.take()));
  }
}

TEST_P(server_binding, a_pipeline_builder_that_throws_resets_that_connection_only) {
  const log_capture log(log_level::info);
  bool first = true;
  test_server server(on_poller(), [&](pipeline& p) {
    if (std::exchange(first, false)) throw std::runtime_error("a broken builder");
    echo_bytes(p);
  });
  auto [far, near] = server.connect();
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_reset());
  EXPECT_EQ(peer(server.local_address()).exchange("hello"), "hello");
  EXPECT_THAT(log.lines(), ::testing::ElementsAre(HasSubstr("a broken builder")));
}

TEST_P(server_binding, a_cancelled_bind_leaves_no_listener) {
  mailbox<channel> listeners;
  loop_group loops(on_poller());
  {
    const loop_stall stall(loops[0]);
    EXPECT_TRUE(server_bootstrap(loops)
                    .pipeline(echo_bytes)
                    .listener_pipeline([&](pipeline& p) { listeners.put(p.channel()); })
                    .bind("127.0.0.1:0")
                    .cancel());
  }
  EXPECT_TRUE(outcome_of(listeners.take().closed()));
}

}  // namespace
}  // namespace sluice::test::server_test
