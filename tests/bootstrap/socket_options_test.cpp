// Options reach the kernel, and one that it would not honour is an error.

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "channel/channel_core.hpp"
#include "support/test_server.hpp"

namespace sluice::test::socket_options_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class setting_options : public both_pollers {};
ON_BOTH_POLLERS(setting_options);

int option_of(const channel& any, int level, int name) {
  return value_of(any.loop().submit([&] { return get_socket_option(any, level, name).value(); }));
}

/// The public API reads only integers.
std::string congestion_control_of(const channel& any) {
  return value_of(any.loop().submit([&] {
    std::array<char, 32> name{};
    socklen_t size = name.size() - 1;
    getsockopt(detail::channel_core::of(any).descriptor_number(), IPPROTO_TCP, TCP_CONGESTION, name.data(),
               &size);
    return std::string(name.data());
  }));
}

/// An accepted channel and its client, both made with these options.
std::array<channel, 2> both_ends(loop_group& loops, const socket_options& options,
                                 std::string_view host = "127.0.0.1") {
  const auto accepted = std::make_shared<mailbox<channel>>();
  const server running = value_of(server_bootstrap(loops)
                                      .socket(options)
                                      .pipeline([accepted](pipeline& p) { accepted->put(p.channel()); })
                                      .bind(host, 0));
  const channel client = value_of(client_bootstrap(loops).socket(options).connect(running.local_address()));
  return {accepted->take(), client};
}

socket_options unusual_options() {
  return {.no_delay = false,
          .keep_alive = 120s,
          .send_buffer = 40'000,
          .receive_buffer = 50'000,
          .user_timeout = 7000ms,
          .traffic_class = 0x28,
          .congestion_control = "reno",
          .raw = {{SOL_SOCKET, SO_PRIORITY, 3}}};
}

void expect_unusual_options(const channel& end) {
  EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_NODELAY), 0);
  EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_KEEPIDLE), 120);
  // Linux reports twice the size, for its bookkeeping.
  EXPECT_EQ(option_of(end, SOL_SOCKET, SO_SNDBUF), 80'000);
  EXPECT_EQ(option_of(end, SOL_SOCKET, SO_RCVBUF), 100'000);
  EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_USER_TIMEOUT), 7000);
  const bool ipv4 = end.local_address().kind() == address::family::ipv4;
  EXPECT_EQ(ipv4 ? option_of(end, IPPROTO_IP, IP_TOS) : option_of(end, IPPROTO_IPV6, IPV6_TCLASS), 0x28);
  EXPECT_EQ(congestion_control_of(end), "reno");
  EXPECT_EQ(option_of(end, SOL_SOCKET, SO_PRIORITY), 3);
}

TEST_P(setting_options, by_default_there_is_no_delay_and_keepalive_starts_after_a_minute) {
  loop_group loops(on_poller());
  for (const channel& end : both_ends(loops, {})) {
    EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_NODELAY), 1);
    EXPECT_EQ(option_of(end, SOL_SOCKET, SO_KEEPALIVE), 1);
    EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_KEEPIDLE), 60);
    EXPECT_EQ(option_of(end, IPPROTO_TCP, TCP_KEEPINTVL) * option_of(end, IPPROTO_TCP, TCP_KEEPCNT), 60);
  }
  for (const channel& end : both_ends(loops, {.keep_alive = 0s}))
    EXPECT_EQ(option_of(end, SOL_SOCKET, SO_KEEPALIVE), 0);
}

TEST_P(setting_options, every_option_reaches_accepted_and_client_sockets) {
  loop_group loops(on_poller());
  for (const channel& end : both_ends(loops, unusual_options())) expect_unusual_options(end);
  if (!has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
  for (const channel& end : both_ends(loops, unusual_options(), "::1")) expect_unusual_options(end);
}

TEST_P(setting_options, options_can_change_while_the_channel_is_open_but_not_after) {
  loop_group loops(on_poller());
  const channel end = both_ends(loops, {}).front();
  const auto set = [&](const socket_options& options) {
    return value_of(loops.submit([&] { return set_socket_options(end, options); }));
  };
  EXPECT_TRUE(set(unusual_options()));
  expect_unusual_options(end);
  const result<void> refused = set({.traffic_class = 256});
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message(), HasSubstr("traffic_class"));

  end.abort();
  (void)outcome_of(end.closed());
  EXPECT_TRUE(set({}) == std::unexpected(errc::closed));
}

TEST_P(setting_options, a_bad_option_fails_bind_and_connect_by_its_name) {
  const std::vector<std::pair<std::string, socket_options>> mistakes{
      {"keep_alive", {.keep_alive = -1s}},
      {"keep_alive", {.keep_alive = std::chrono::seconds::max()}},
      {"send_buffer", {.send_buffer = 0}},
      {"send_buffer", {.send_buffer = 1}},
      {"send_buffer", {.send_buffer = 2'000'000'000}},
      {"receive_buffer", {.receive_buffer = 1}},
      {"receive_buffer", {.receive_buffer = 2'000'000'000}},
      {"user_timeout", {.user_timeout = -1ms}},
      {"traffic_class", {.traffic_class = 256}},
      {"traffic_class", {.traffic_class = 0x29}},
      {"congestion_control", {.congestion_control = "no_such_thing"}},
      {"option 9999 of level 6", {.raw = {{IPPROTO_TCP, 9999, 1}}}}};
  loop_group loops(on_poller());
  peer_listener listener;
  listener.listen();
  for (const auto& [name, options] : mistakes) {
    const auto expect_named = [&name = name](const auto& outcome) {
      EXPECT_THAT(outcome ? "it was accepted" : outcome.error().message(), HasSubstr("set " + name));
    };
    expect_named(
        outcome_of(server_bootstrap(loops).pipeline(echo_bytes).socket(options).bind("127.0.0.1:0")));
    expect_named(outcome_of(client_bootstrap(loops).socket(options).connect(listener.local_address())));
  }
}

TEST_P(setting_options, listener_options_reach_the_listener) {
  loop_group loops(on_poller());
  const auto bind_with = [&](const listener_options& options, const address& where) {
    return server_bootstrap(loops).pipeline(echo_bytes).listener(options).bind(where);
  };
  const address loopback = address::parse("127.0.0.1:0").value();
  const channel plain = value_of(bind_with({}, loopback)).listeners().at(0);
  EXPECT_EQ(option_of(plain, SOL_SOCKET, SO_REUSEADDR), 1);
  EXPECT_EQ(option_of(plain, SOL_SOCKET, SO_REUSEPORT), 0);

  const listener_options shared{.reuse_address = false, .reuse_port = true, .raw = {{IPPROTO_IP, IP_TTL, 9}}};
  const channel tuned = value_of(bind_with(shared, loopback)).listeners().at(0);
  EXPECT_EQ(option_of(tuned, SOL_SOCKET, SO_REUSEADDR), 0);
  EXPECT_EQ(option_of(tuned, IPPROTO_IP, IP_TTL), 9);
  EXPECT_TRUE(outcome_of(bind_with(shared, tuned.local_address())));

  EXPECT_THAT(error_of(bind_with({.backlog = 0}, loopback)).message(), HasSubstr("set backlog"));
  EXPECT_THAT(error_of(bind_with({.raw = {{IPPROTO_TCP, 9999, 1}}}, loopback)).message(), HasSubstr("9999"));

  if (!has_ipv6_loopback()) GTEST_SKIP() << "there is no IPv6 here";
  const channel ipv6 = value_of(bind_with({.ipv6_only = true}, address::any(0))).listeners().at(0);
  EXPECT_EQ(option_of(ipv6, IPPROTO_IPV6, IPV6_V6ONLY), 1);
}

TEST_P(setting_options, the_backlog_reaches_the_listener) {
  loop_group loops(on_poller());
  const channel listener =
      value_of(server_bootstrap(loops).pipeline(echo_bytes).listener({.backlog = 7}).bind("127.0.0.1:0"))
          .listeners()
          .at(0);
  tcp_info info{};
  value_of(loops.submit([&] {
    socklen_t size = sizeof info;
    getsockopt(detail::channel_core::of(listener).descriptor_number(), IPPROTO_TCP, TCP_INFO, &info, &size);
  }));
  EXPECT_EQ(info.tcpi_sacked, 7U);  // For a listener, this field is the backlog.
}

}  // namespace
}  // namespace sluice::test::socket_options_test
