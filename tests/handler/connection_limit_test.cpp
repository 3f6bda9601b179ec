#include <sluice/handler/connection_limit.hpp>

#include <gtest/gtest.h>

#include <atomic>

#include <sluice/testing/simulation.hpp>

#include "support/log_capture.hpp"
#include "support/probes.hpp"
#include "support/test_server.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::connection_limit_test {
namespace {

using namespace std::chrono_literals;

class a_connection_limit : public both_pollers {
 protected:
  server serve(const connection_limit& limit, const pipeline_builder& build = echo_bytes) {
    return value_of(server_bootstrap(loops_.emplace(on_poller({.threads = 2})))
                        .listener_pipeline([limit](pipeline& p) { p.add(limit); })
                        .pipeline(build)
                        .bind("127.0.0.1:0"));
  }

  void stop() { loops_.reset(); }

 private:
  std::optional<loop_group> loops_;
};
ON_BOTH_POLLERS(a_connection_limit);

TEST_P(a_connection_limit, lets_the_excess_wait_and_serves_it_in_order) {
  mailbox<address> opened;
  const server running = serve(connection_limit(1), [&](pipeline& p) {
    opened.put(p.channel().remote_address());
    echo_bytes(p);
  });
  std::vector<peer> clients;
  while (clients.size() < 4) clients.emplace_back(running.local_address()).send("hello");
  for (peer& each : clients) {
    EXPECT_EQ(each.read(5), "hello");
    EXPECT_EQ(opened.take(), each.local_address());
    run_some_turns(running.listeners().front().loop());
    EXPECT_TRUE(opened.empty());
    each.close();
  }
  stop();
}

TEST_P(a_connection_limit, can_refuse_the_excess) {
  const connection_limit limit(1, excess_connections::refuse);
  const address where = serve(limit).local_address();
  peer first(where);
  EXPECT_EQ(first.exchange("one"), "one");
  EXPECT_EQ(peer(where).read_to_end(), "");
  first.close();
  ASSERT_TRUE(eventually([&] { return limit.in_use() == 0; }));
  EXPECT_EQ(peer(where).exchange("two"), "two");
}

TEST_P(a_connection_limit, frees_the_slot_however_a_connection_ends) {
  const log_capture quiet;
  const connection_limit limit(1);
  std::atomic<int> count = 0;
  const address where = serve(limit, [&](pipeline& p) {
                          const int number = count++;
                          if (number == 0) throw std::runtime_error("no pipeline");
                          if (number == 1) p.channel().abort();
                          if (number == 2) p.channel().close();
                          if (number > 2) echo_bytes(p);
                        }).local_address();
  for (int ended_by_server = 0; ended_by_server < 3; ++ended_by_server) {
    EXPECT_EQ(peer(where).read_to_end(), "");
  }
  for (const auto end : {&peer::reset, &peer::close}) {
    peer client(where);
    EXPECT_EQ(client.exchange("hello"), "hello");
    EXPECT_EQ(limit.in_use(), 1);
    (client.*end)();
  }
  EXPECT_TRUE(eventually([&] { return limit.in_use() == 0; }));
  stop();
}

TEST(connection_limits, free_the_slot_of_a_connection_that_a_later_handler_drops) {
  const connection_limit limit(1);
  int seen = 0;
  testing::embedded_channel listener(
      [&](pipeline& p) { p.add(limit).add([&](context& /*ctx*/, incoming /*dropped*/) { ++seen; }); });
  listener.receive(incoming());
  listener.receive(incoming());
  EXPECT_EQ(seen, 2);
  EXPECT_EQ(limit.in_use(), 0);
}

TEST(connection_limits, let_go_of_the_waiting_connection_when_the_listener_closes) {
  const connection_limit limit(1);
  testing::embedded_channel listener([&](pipeline& p) { p.add(limit); });
  listener.receive(incoming());
  std::optional<incoming> served = listener.next_read<incoming>();
  const auto witness = std::make_shared<int>();
  listener.receive(incoming{.socket = {}, .remote = {}, .kept = {witness}});
  EXPECT_EQ(witness.use_count(), 2);
  listener.channel().abort();
  listener.run();
  EXPECT_EQ(witness.use_count(), 1);
  served.reset();
  EXPECT_EQ(limit.in_use(), 0);
  EXPECT_EQ(code_thrown_by([] { (void)connection_limit(0); }), std::errc::invalid_argument);
}

TEST(connection_limits, hold_across_the_listeners_of_all_loops) {
  testing::simulate({.faults = testing::faults::harmless()}, [](testing::simulation& sim) {
    const connection_limit limit(3);
    std::vector<channel> served;
    loop_group loops(3);
    server_bootstrap(loops)
        .listener({.per_loop = true})
        .listener_pipeline([&](pipeline& p) { p.add(limit); })
        .pipeline([&](pipeline& p) {
          const auto is_closed = [](const channel& any) { return any.state() == channel_state::closed; };
          sim.check(std::ssize(served) - std::ranges::count_if(served, is_closed) < 3, "a slot is free");
          served.push_back(p.channel());
          p.channel().loop().schedule(sim.random_duration(5s), [ending = p.channel()] { ending.close(); });
        })
        .bind("10.0.0.1:7")
        .get();
    for (int count = 0; count < 12; ++count) line_client(loops, "10.0.0.1:7");
    sim.check(sim.run_until([&] { return served.size() == 12; }, 10min), "all are served");
  });
}

}  // namespace
}  // namespace sluice::test::connection_limit_test
