// Multicast and broadcast, between the two ends of a virtual cable in a network of the test's own.

#include <netinet/in.h>

#include "transport/plain_sockets.hpp"

namespace sluice::test::multicast_test {
namespace {

class multicast : public with_datagrams {
 protected:
  void SetUp() override {
    with_datagrams::SetUp();
    if (!network_) GTEST_SKIP() << "no network namespace";
  }

  /// Whether `listener` gets what `sender` sends to `group`. If not, it gets a datagram that follows that.
  bool hears(const channel& listener, const channel& sender, std::string_view group) {
    const std::uint16_t port = listener.local_address().port();
    sender.write(datagram_of("to the group", at(group, port)));
    sender.write(datagram_of("end", at("127.0.0.1", port)));
    const datagram first = received.take();
    if (first.data.view() == "end") return false;
    EXPECT_EQ(first.local, at(group, port));
    EXPECT_EQ(received.take().data.view(), "end");
    return true;
  }

  channel sender_on(const std::string& interface, bool loops_back = true) {
    return value_of(bootstrap({.multicast_interface = interface, .multicast_loop = loops_back}).bind(0));
  }

 private:
  private_network network_{
      "ip link add near type veth peer name far && ip address add 10.7.0.1/24 dev near && "
      "ip address add fd00::1/64 dev near nodad && ip link set far up && ip link set near up && "
      "until ip -6 route show table local | grep -q 'ff00::/8 dev near'; do sleep 0.01; done"};
};
ON_BOTH_POLLERS(multicast);

TEST_P(multicast, a_socket_hears_a_group_from_its_join_to_its_leave) {
  for (const std::string group : {"239.1.2.3", "ff15::1"}) {
    const channel sender = sender_on("near");
    const channel other = value_of(bootstrap({.groups = {{group, "near"}}}).bind(0));
    const channel listener = value_of(bootstrap().bind(0));
    value_of(join_multicast(listener, {group, "near"}));
    EXPECT_TRUE(hears(listener, sender, group)) << group;
    value_of(leave_multicast(listener, {group, "near"}));
    EXPECT_FALSE(hears(listener, sender, group)) << group;
    EXPECT_TRUE(hears(other, sender, group)) << group;
    EXPECT_THAT(error_of(leave_multicast(listener, {group, "near"})), says("leave " + group));
  }
}

TEST_P(multicast, the_interface_the_loop_and_the_source_decide_who_hears) {
  const auto member = [&](membership which) { return value_of(bootstrap({.groups = {which}}).bind(0)); };
  EXPECT_FALSE(hears(member({"239.1.2.3", "near"}), sender_on("lo"), "239.1.2.3"));
  EXPECT_FALSE(hears(member({"239.1.2.3", "near"}), sender_on("near", false), "239.1.2.3"));
  EXPECT_FALSE(hears(member({"ff15::1", "near"}), sender_on("near", false), "ff15::1"));
  EXPECT_TRUE(hears(member({"232.1.2.3", "near", "10.7.0.1"}), sender_on("near"), "232.1.2.3"));
  EXPECT_FALSE(hears(member({"232.1.2.3", "near", "10.7.0.2"}), sender_on("near"), "232.1.2.3"));
}

TEST_P(multicast, the_hops_are_set_for_both_families) {
  const channel sender = value_of(bootstrap({.multicast_hops = 7}).bind(0));
  value_of(sender.loop().submit([&] {
    EXPECT_EQ(get_socket_option(sender, IPPROTO_IP, IP_MULTICAST_TTL), 7);
    EXPECT_EQ(get_socket_option(sender, IPPROTO_IPV6, IPV6_MULTICAST_HOPS), 7);
  }));
}

TEST_P(multicast, a_member_answers_a_run_from_an_address_of_its_own) {
  for (const auto& [group, own] : {std::pair("239.1.2.3", "10.7.0.1"), std::pair("ff15::1", "fd00::1")}) {
    const std::uint16_t port =
        value_of(bootstrap({.groups = {{group, "near"}}}, echo_datagrams).bind(0)).local_address().port();
    const channel sender = sender_on("near");
    value_of(sender.loop().submit([&] {
      for (const char* text : {"aa", "bb"}) sender.write(datagram_of(text, at(group, port)));
    }));
    for (const char* text : {"aa", "bb"}) {
      const datagram answer = received.take();
      EXPECT_EQ(answer.data.view(), text);
      EXPECT_EQ(answer.peer, at(own, port));
    }
  }
}

TEST_P(multicast, a_broadcast_needs_its_option_and_reaches_each_socket_on_the_port) {
  const auto sharing = bootstrap({.reuse_address = true}, echo_datagrams);
  const std::uint16_t port = value_of(sharing.bind(0)).local_address().port();
  value_of(sharing.bind(port));
  value_of(bootstrap().bind(0)).write(datagram_of("all", at("10.7.0.255", port)));
  EXPECT_EQ(errors.take(), std::errc::permission_denied);
  value_of(bootstrap({.broadcast = true}).bind("0.0.0.0:0"))
      .write(datagram_of("all", at("10.7.0.255", port)));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(received.take().peer, at("10.7.0.1", port));
}

TEST_P(multicast, a_refused_membership_says_what_is_wrong) {
  const channel member = value_of(bootstrap({.groups = {{"239.1.2.3", "near"}}}).bind("0.0.0.0:0"));
  EXPECT_THAT(error_of(join_multicast(member, {"239.1.2.3", "near"})), says("a member already"));
  EXPECT_THAT(error_of(leave_multicast(member, {"239.1.2.4", "near"})), says("no member"));
  EXPECT_THAT(error_of(join_multicast(member, {"239.1.2.4"})), says("name an interface"));
  EXPECT_THAT(error_of(join_multicast(member, {"ff15::1", "near"})),
              says("socket is not of the group's family"));
  EXPECT_THAT(error_of(join_multicast(member, {"232.1.2.3", "near", "fd00::1"})), says("source is not"));
}

TEST_P(multicast, what_came_before_an_adoption_is_answered_from_the_right_address) {
  for (const auto& [asked, answering] :
       {std::pair("127.0.0.2", "127.0.0.2"), std::pair("10.7.0.255", "10.7.0.1")}) {
    auto waiting = plain_socket::bound(at("0.0.0.0:0"));
    const std::uint16_t port = waiting.local_address().port();
    auto far = plain_socket::bound(at("0.0.0.0:0"));
    far.set(SOL_SOCKET, SO_BROADCAST, 1);
    far.send("early", at(asked, port));
    ASSERT_GT(recv(waiting.number(), nullptr, 0, MSG_PEEK | MSG_TRUNC), 0);
    value_of(bootstrap({}, echo_datagrams).adopt(waiting.release()));
    EXPECT_EQ(far.receive().sender, at(answering, port));
  }
}

}  // namespace
}  // namespace sluice::test::multicast_test
