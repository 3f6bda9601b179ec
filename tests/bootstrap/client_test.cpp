// How a client's connect succeeds, fails and is given up.

#include <gmock/gmock.h>

#include <atomic>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/transport/fixed_resolver.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::client_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class connecting : public both_pollers {};
ON_BOTH_POLLERS(connecting);

/// A listener whose backlog is full, so that a connect gets no answer.
class silent_listener {
 public:
  silent_listener() {
    listener_.listen(0);
    filler_.connect(listener_.local_address());
  }
  address local_address() const { return listener_.local_address(); }

 private:
  peer_listener listener_;
  peer filler_{address::family::ipv4};
};

TEST_P(connecting, it_connects_over_ipv4_and_ipv6_and_knows_both_addresses) {
  loop_group loops(on_poller());
  for (const std::string host : {"127.0.0.1", "::1"}) {
    if (host == "::1" && !has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
    peer_listener listener(host);
    listener.listen();
    const channel near =
        value_of(client_bootstrap(loops).pipeline(echo_bytes).connect(listener.local_address().to_string()));
    EXPECT_EQ(listener.accept().exchange("hello"), "hello");
    EXPECT_EQ(near.remote_address(), listener.local_address());
    EXPECT_EQ(near.local_address().host(), host);
    EXPECT_NE(near.local_address().port(), 0);
  }
}

TEST_P(connecting, the_future_completes_after_on_active_on_the_chosen_loop) {
  struct greeter : handler {
    void on_active(context& ctx) override {
      ctx.write("hello");
      was_active = true;
    }
    std::atomic<bool> was_active = false;
  };
  const auto shared = std::make_shared<greeter>();
  loop_group loops(on_poller({.threads = 2}));
  peer_listener listener;
  listener.listen();
  const channel near = value_of(client_bootstrap(loops[1])
                                    .pipeline([&](pipeline& p) { p.add(shared); })
                                    .attempt_delay(never_due)
                                    .connect("localhost", listener.local_address().port()));
  EXPECT_TRUE(shared->was_active);
  EXPECT_EQ(&near.loop(), &loops[1]);
  EXPECT_EQ(listener.accept().read(5), "hello");
}

TEST_P(connecting, it_connects_from_the_given_local_address) {
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  const auto connect_from = [&](const address& local) {
    return client_bootstrap(loops).local_address(local).connect(listener.local_address());
  };
  EXPECT_EQ(value_of(connect_from(address::parse("127.0.0.2:0").value())).local_address().host(),
            "127.0.0.2");
  EXPECT_THAT(error_of(connect_from(listener.local_address())).message(),
              HasSubstr("bind " + listener.local_address().to_string() + ": address already in use"));
}

TEST_P(connecting, every_interface_is_a_local_address_for_an_ipv4_server_too) {
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  const channel near =
      value_of(client_bootstrap(loops).local_address(address::any(0)).connect(listener.local_address()));
  EXPECT_EQ(near.local_address().host(), "127.0.0.1");
}

TEST_P(connecting, a_refusal_names_the_address_and_builds_no_pipeline) {
  std::atomic<bool> built = false;
  loop_group loops(on_poller());
  const peer_listener not_listening;
  const address target = not_listening.local_address();
  const error failure =
      error_of(client_bootstrap(loops).pipeline([&](pipeline& /*p*/) { built = true; }).connect(target));
  EXPECT_EQ(failure, std::errc::connection_refused);
  EXPECT_EQ(failure.message(), "connect " + target.to_string() + ": connection refused");
  EXPECT_FALSE(built);
}

TEST_P(connecting, it_times_out_and_never_early) {
  loop_group loops(on_poller());
  const silent_listener silent;
  const auto start = std::chrono::steady_clock::now();
  const error failure =
      error_of(client_bootstrap(loops).connect_timeout(50ms).connect(silent.local_address()));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 50ms);
  EXPECT_EQ(failure, std::errc::timed_out);
  EXPECT_THAT(failure.message(), HasSubstr(silent.local_address().to_string()));
}

TEST_P(connecting, a_cancel_ends_the_attempt_under_way) {
  loop_group loops(on_poller());
  const silent_listener silent;
  const auto captured = std::make_shared<int>();
  const future<channel> attempt = client_bootstrap(loops)
                                      .pipeline([captured](pipeline& /*p*/) {})
                                      .connect_timeout(never_due)
                                      .connect(silent.local_address());
  EXPECT_FALSE(is_spinning(loops[0]));
  EXPECT_TRUE(attempt.cancel());
  EXPECT_EQ(error_of(attempt), std::errc::operation_canceled);
  EXPECT_TRUE(eventually([&] { return captured.use_count() == 1; }));
}

TEST_P(connecting, a_cancel_during_the_pipelines_building_leaves_no_open_channel) {
  mailbox<future<channel>> attempts;
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  attempts.put(client_bootstrap(loops)
                   .pipeline([&](pipeline& /*p*/) { attempts.take().cancel(); })
                   .connect(listener.local_address()));
  peer far = listener.accept();
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(connecting, a_shutdown_ends_attempts_under_way_and_refuses_later_ones) {
  loop_group loops(on_poller());
  const silent_listener silent;
  const auto bootstrap = client_bootstrap(loops).connect_timeout(never_due);
  const future<channel> attempt = bootstrap.connect(silent.local_address());
  run_some_turns(loops[0]);
  value_of(loops.shutdown(never_due));
  EXPECT_EQ(error_of(attempt), errc::stopped);
  EXPECT_EQ(error_of(bootstrap.connect(silent.local_address())), errc::stopped);
}

TEST_P(connecting, a_greeting_and_a_reset_that_come_before_the_connect_is_seen_are_both_delivered) {
  mailbox<std::string> heard;
  loop_group loops(on_poller({.io_ratio = 100}));
  peer_listener listener;
  listener.listen();
  const auto bootstrap = client_bootstrap(loops).pipeline(
      [&](pipeline& p) { p.add([&](context& /*ctx*/, bytes data) { heard.put(data.to_string()); }); });
  std::optional<loop_stall> stall(std::in_place, loops[0]);
  const future<channel> attempt = bootstrap.connect(listener.local_address());
  // This runs in the turn that starts the connect, before the loop polls again.
  loops.execute([&] {
    peer far = listener.accept();
    far.send("too busy");
    far.await_acknowledgement();
    far.reset();
  });
  stall.reset();
  EXPECT_EQ(error_of(value_of(attempt).closed()), std::errc::connection_reset);
  EXPECT_EQ(heard.take(), "too busy");
}

TEST_P(connecting, a_timeout_of_zero_is_refused) {
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  EXPECT_THAT(
      error_of(client_bootstrap(loops).connect_timeout(0s).connect(listener.local_address())).message(),
      HasSubstr("connect_timeout must be above 0"));
}

TEST_P(connecting, a_pipeline_builder_that_throws_fails_the_connect) {
  const log_capture quiet(log_level::off);
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  const auto broken = [](pipeline& /*p*/) { throw std::runtime_error("a broken builder"); };
  EXPECT_THAT(error_of(client_bootstrap(loops).pipeline(broken).connect(listener.local_address())).message(),
              HasSubstr("a broken builder"));
  EXPECT_EQ(listener.accept().read_to_end(), "");
}

TEST_P(connecting, mistakes_fail_the_future_and_are_named) {
  loop_group loops(on_poller());
  const peer_listener not_listening;
  const std::string port = std::to_string(not_listening.local_address().port());
  client_bootstrap bootstrap(loops);
  bootstrap.resolver(fixed_resolver::of({}));
  EXPECT_THAT(error_of(bootstrap.connect(port)).message(), HasSubstr("name a host"));
  EXPECT_THAT(error_of(bootstrap.connect("tcp://127.0.0.1:" + port)).message(), HasSubstr("scheme"));
  EXPECT_THAT(error_of(bootstrap.connect("my host:" + port)).message(), HasSubstr("space"));
  EXPECT_THAT(error_of(bootstrap.connect("127.0.0.1", -1)).message(), HasSubstr("65535"));
  EXPECT_EQ(error_of(bootstrap.connect(address())), std::errc::invalid_argument);
  bootstrap.options({.send_attempts = 0});
  EXPECT_THAT(error_of(bootstrap.connect(not_listening.local_address())).message(),
              HasSubstr("send_attempts"));
}

TEST_P(connecting, one_bootstrap_makes_many_connections_at_once) {
  test_server server(on_poller({.threads = 2}), echo_bytes);
  const client_bootstrap bootstrap(server.loops());
  std::vector<future<channel>> attempts;
  while (attempts.size() < 100) attempts.push_back(bootstrap.connect(server.local_address()));
  for (const future<channel>& attempt : attempts) EXPECT_TRUE(value_of(attempt).is_open());
}

}  // namespace
}  // namespace sluice::test::client_test
