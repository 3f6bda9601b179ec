#include <gmock/gmock.h>

#include <sluice/handler/rate_limit.hpp>
#include <sluice/handler/subnet_filter.hpp>
#include <sluice/testing/embedded_channel.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/probes.hpp"
#include "testing/simulated_lines.hpp"

namespace sluice::test::subnet_test {
namespace {

using namespace std::chrono_literals;

address at(std::string_view host) { return address::parse(host, 1234).value(); }

TEST(subnets, read_what_people_type) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"10.0.0.0/8", "10.0.0.0/8"},
      {" 10.0.0.0 / 8\n", "10.0.0.0/8"},
      {"192.168.16.0/255.255.240.0", "192.168.16.0/20"},
      {"0.0.0.0/0", "0.0.0.0/0"},
      {"10.1.2.3", "10.1.2.3/32"},
      {"localhost", "127.0.0.1/32"},
      {"2001:DB8::/32", "2001:db8::/32"},
      {"[fe80::]/10", "fe80::/10"},
      {"::1", "::1/128"},
      {"::/0", "::/0"},
      {"::ffff:10.0.0.0/104", "10.0.0.0/8"},
      {"::ffff:10.1.2.3", "10.1.2.3/32"},
      {"::ffff:0:0/96", "0.0.0.0/0"}};
  for (const auto& [text, meaning] : cases) EXPECT_EQ(subnet(text).to_string(), meaning);
}

TEST(subnets, say_what_is_wrong_with_their_text) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "IP address"},
      {"/8", "IP address"},
      {"[]/0", "IP address"},
      {"10.0/8", "whole IP address"},
      {"010.0.0.0/8", "IP address"},
      {"10.0.0.1:80", "no port"},
      {"example.com", "IP address"},
      {"unix:/run/app.sock", "IP address"},
      {"in-process:app", "IP address"},
      {"fe80::%1/10", "zone"},
      {"10.0.0.0/", "from 0 to 32"},
      {"10.0.0.0/33", "from 0 to 32"},
      {"10.0.0.0/-1", "from 0 to 32"},
      {"10.0.0.0/8/8", "from 0 to 32"},
      {"::/129", "from 0 to 128"},
      {"::ffff:10.0.0.0/8", "from 96 to 128"},
      {"10.0.0.0/255.0.255.0", "ones and then zeros"},
      {"10.1.2.3/8", "write 10.0.0.0/8, or 10.1.2.3"}};
  for (const auto& [text, hint] : cases) {
    const result<subnet> parsed = subnet::parse(text);
    ASSERT_FALSE(parsed) << text;
    EXPECT_THAT(parsed.error().message(), ::testing::AllOf(::testing::StartsWith("subnet '" + text + "': "),
                                                           ::testing::HasSubstr(hint)));
  }
  EXPECT_EQ(code_thrown_by([] { (void)subnet("10/8"); }), std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([] { (void)subnet(at("10.0.0.1"), 33); }), std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([] { (void)subnet(address::unix_socket("@a"), 0); }), std::errc::invalid_argument);
}

TEST(subnets, hold_exactly_their_range_of_their_family) {
  const subnet range("192.168.16.0/20");
  for (const char* host : {"192.168.16.0", "192.168.31.255", "::ffff:192.168.20.1"}) {
    EXPECT_TRUE(range.contains(at(host))) << host;
  }
  for (const char* host : {"192.168.15.255", "192.168.32.0", "c0a8:1000::"}) {
    EXPECT_FALSE(range.contains(at(host))) << host;
  }
  EXPECT_TRUE(subnet("fe80::/10").contains(at("febf::1%1")));
  EXPECT_FALSE(subnet("::/0").contains(at("::ffff:10.0.0.1")));
  EXPECT_FALSE(subnet("0.0.0.0/0").contains(address()));
}

TEST(a_subnet_filter, follows_the_narrowest_rule_and_denies_on_a_tie) {
  const subnet_filter filter = subnet_filter::only({"10.1.2.3", "10.0.0.0/8", "2001:db8::/48"})
                                   .deny("10.1.0.0/16")
                                   .allow("10.1.0.0/16");
  for (const char* host : {"10.2.0.1", "10.1.2.3", "2001:db8::5"})
    EXPECT_TRUE(filter.admits(at(host))) << host;
  for (const char* host : {"10.1.2.4", "11.0.0.1", "a00::1"}) EXPECT_FALSE(filter.admits(at(host))) << host;
}

TEST(a_subnet_filter, with_an_empty_list_means_what_it_says) {
  EXPECT_FALSE(subnet_filter::only({}).admits(at("10.0.0.1")));
  EXPECT_TRUE(subnet_filter::all_but({}).admits(at("10.0.0.1")));
  EXPECT_FALSE(subnet_filter::all_but({}).admits(address()));
}

TEST(a_subnet_filter, drops_denied_datagrams) {
  testing::embedded_channel socket([](pipeline& p) { p.add(subnet_filter::only({"10.8.0.0/16"})); });
  socket.receive(datagram{.peer = at("10.9.0.1")});
  socket.receive(datagram{.peer = at("10.8.0.1")});
  EXPECT_EQ(socket.next_read<datagram>().value().peer, at("10.8.0.1"));
  EXPECT_FALSE(socket.next_read<datagram>());
}

TEST(a_subnet_filter, is_not_changed_by_a_rule_that_a_copy_gets) {
  const subnet_filter original = subnet_filter::only({"10.0.0.0/8"});
  EXPECT_FALSE(subnet_filter(original).deny("10.1.0.0/16").admits(at("10.1.0.1")));
  EXPECT_TRUE(original.admits(at("10.1.0.1")));
}

TEST(a_subnet_filter, admits_no_bytes_from_a_connection_that_has_no_address) {
  testing::embedded_channel peer([](pipeline& p) { p.add(subnet_filter::all_but({})); });
  peer.receive("hello");
  EXPECT_FALSE(peer.next_read<bytes>());
  EXPECT_EQ(peer.sent_end(), testing::output_end::reset);
}

TEST(a_subnet_filter, finds_a_unix_peer_in_no_subnet) {
  EXPECT_FALSE(subnet_filter::only({"0.0.0.0/0", "::/0"}).admits(address::unix_socket("")));
  EXPECT_TRUE(subnet_filter::all_but({"0.0.0.0/0", "::/0"}).admits(address::unix_socket("")));
}

TEST(a_subnet_filter, judges_a_connection_that_is_closed_before_it_is_active) {
  const auto heard_by = [](const char* host) {
    testing::embedded_channel peer([&](pipeline& p) {
      p.channel().set_addresses(address(), at(host));
      p.add(subnet_filter::all_but({"10.8.0.0/16"})).add(subnet_filter::all_but({"10.9.0.0/16"}));
      p.channel().write("busy");
      p.channel().close();
    });
    return std::pair(peer.sent(), peer.sent_end());
  };
  EXPECT_THAT(heard_by("10.7.0.1"), ::testing::Pair("busy", testing::output_end::fin));
  EXPECT_THAT(heard_by("10.8.0.1"), ::testing::Pair("", testing::output_end::reset));
  EXPECT_THAT(heard_by("10.9.0.1"), ::testing::Pair("", testing::output_end::reset));
}

TEST(a_rate_limiter, lets_no_datagram_slip_past) {
  testing::embedded_channel socket([](pipeline& p) { p.add(read_limiter({.bytes_per_second = 1000})); });
  socket.receive(datagram{.peer = at("10.8.0.1")});
  EXPECT_FALSE(socket.next_read<datagram>());
  EXPECT_EQ(socket.next_error(), std::errc::invalid_argument);
}

TEST(a_subnet_filter, closes_a_denied_connection_before_it_gets_a_pipeline) {
  testing::simulate({.seeds = 10, .faults = testing::faults::none()}, [](testing::simulation& sim) {
    journal served;
    loop_group loops;
    server_bootstrap(loops)
        .listener_pipeline([](pipeline& p) { p.add(subnet_filter::all_but({"10.9.0.0/16"})); })
        .pipeline([&](pipeline& p) { served.push_back(p.channel().remote_address().host()); })
        .bind("10.0.0.1:7")
        .get();
    const line_client denied(loops, "10.0.0.1:7", at("10.9.0.1"));
    const line_client allowed(loops, "10.0.0.1:7", at("10.8.0.1"));
    sim.sleep_for(1s);
    EXPECT_THAT(served, ::testing::ElementsAre("10.8.0.1"));
    EXPECT_FALSE(denied.connection.is_open());
  });
}

}  // namespace
}  // namespace sluice::test::subnet_test
