// What UDP sockets send and receive.

#include <netinet/udp.h>

#include <netinet/in.h>

#include <set>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/testing/simulation.hpp>
#include <sluice/transport/fixed_resolver.hpp>

#include "support/log_capture.hpp"
#include "transport/plain_sockets.hpp"

namespace sluice::test::udp_test {
namespace {

class udp : public with_datagrams {
 protected:
  /// Writes datagrams of these sizes in one turn, and expects them at `far`.
  static void expect_to_arrive(const channel& near, plain_socket& far,
                               const std::vector<std::size_t>& sizes) {
    value_of(near.loop().submit([&] {
      for (std::size_t i = 0; i < sizes.size(); ++i)
        near.write(datagram_of(patterned_bytes(sizes[i], i), far.local_address()));
    }));
    for (std::size_t i = 0; i < sizes.size(); ++i)
      ASSERT_TRUE(far.receive().data == patterned_bytes(sizes[i], i)) << "datagram " << i;
  }
};
ON_BOTH_POLLERS(udp);

TEST_P(udp, every_datagram_from_the_empty_to_the_largest_arrives_whole) {
  for (const auto& [host, largest] : {std::pair("127.0.0.1", 65'507U), std::pair("::1", 65'527U)}) {
    if (largest != 65'507 && !has_ipv6_loopback()) continue;
    auto far = plain_socket::connected(value_of(bootstrap({}, echo_datagrams).bind(host, 0)).local_address());
    for (const std::size_t size : {0U, 1U, 1472U, 1473U, 2049U, 40'000U, largest, 0U}) {
      far.send(patterned_bytes(size));
      EXPECT_TRUE(far.receive().data == patterned_bytes(size)) << size;
    }
  }
}

TEST_P(udp, a_datagram_names_both_ends_and_pins_no_larger_block) {
  const channel near = value_of(bootstrap().bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  far.send("hello");
  const datagram got = received.take();
  EXPECT_EQ(got.data.view(), "hello");
  EXPECT_EQ(got.peer, far.local_address());
  EXPECT_EQ(got.local, near.local_address());
  EXPECT_FALSE(got.data.pins_larger_block());
}

TEST_P(udp, a_reply_from_every_interface_leaves_from_the_address_that_was_asked) {
  const private_network network("ip address add fd00::7/128 dev lo nodad");
  if (!network) GTEST_SKIP() << "no network namespace";
  const auto reply = [](pipeline& p) {
    p.add([](context& ctx, datagram request) { ctx.write(request.reply(request.local.host())); });
  };
  for (const std::string wildcard : {"0.0.0.0", "::"}) {
    const std::uint16_t port = value_of(bootstrap({}, reply).bind(wildcard, 0)).local_address().port();
    for (const auto& [from, to] : {std::pair("127.0.0.1", "127.0.0.7"), std::pair("::1", "fd00::7")}) {
      if (wildcard != "::" && from[0] == ':') continue;
      auto far = plain_socket::bound(at(from, 0));
      far.send("?", at(to, port));
      const auto answer = far.receive();
      EXPECT_EQ(answer.sender, at(to, port));
      EXPECT_EQ(answer.data, to);
    }
  }
}

TEST_P(udp, a_connected_socket_sends_each_write_as_one_datagram) {
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  const channel near = value_of(bootstrap().connect(far.local_address()));
  const auto write_all = [&] {
    near.write("one");
    near.write("");
    near.write(std::move(chain(bytes::copy_of("in ")).append(bytes::copy_of("parts"))));
    near.write(datagram{.data = bytes::copy_of("two")});
  };
  write_all();
  value_of(near.loop().submit(write_all));
  for (const char* expected : {"one", "", "in parts", "two", "one", "", "in parts", "two"})
    EXPECT_EQ(far.receive().data, expected);
  far.send("reply", near.local_address());
  EXPECT_EQ(received.take().peer, near.remote_address());
}

TEST_P(udp, a_connected_socket_is_told_of_a_refusal_and_goes_on) {
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  far.connect(far.local_address());  // It keeps the port, and refuses all others.
  const channel near = value_of(bootstrap().connect(far.local_address()));
  near.write("anybody?");
  EXPECT_EQ(errors.take(), std::errc::connection_refused);

  // While nothing reads, the kernel tells the next send, and does not make it.
  const read_pause pause = near.pause_reading();
  value_of(near.write_tracked("anybody?").done());
  far.connect(near.local_address());
  near.write("now?");
  EXPECT_EQ(far.receive().data, "now?");
  EXPECT_EQ(errors.take(), std::errc::connection_refused);
}

TEST_P(udp, a_name_gives_its_ipv4_address) {
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  auto names = bootstrap().resolver(fixed_resolver::of({{"peer.test", {"::1", "127.0.0.1"}}}));
  for (const char* name : {"peer.test", "localhost"}) {
    value_of(names.connect(name, far.local_address().port())).write(name);
    EXPECT_EQ(far.receive().data, name);
  }
  EXPECT_EQ(error_of(names.connect("other.test:1")), no_such_name);
}

TEST_P(udp, a_write_that_cannot_be_sent_is_one_error_and_later_ones_go) {
  const channel near = value_of(bootstrap().bind("127.0.0.1:0"));
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  {
    const write_hold hold = near.hold_writes();
    near.write(datagram_of("first", far.local_address()));
    near.write(datagram_of(std::string(65'508, 'x'), far.local_address()));
    near.write("to nobody");
    near.write(datagram_of("run", at("127.0.0.1:0")));
    near.write(datagram_of("run", at("127.0.0.1:0")));
    near.write(datagram_of("x", unused_abstract_name()));
    near.write(datagram_of("last", far.local_address()));
  }
  EXPECT_EQ(far.receive().data, "first");
  EXPECT_EQ(far.receive().data, "last");
  for (const auto expected :
       {std::errc::message_size, std::errc::destination_address_required, std::errc::invalid_argument,
        std::errc::invalid_argument, std::errc::address_family_not_supported}) {
    EXPECT_EQ(errors.take(), expected);
  }
  EXPECT_TRUE(errors.empty());
}

TEST_P(udp, no_exception_or_refusal_closes_a_server) {
  const log_capture log;
  auto refusing = plain_socket::bound(at("127.0.0.1:0"));
  refusing.connect(refusing.local_address());
  const auto build = [nobody = refusing.local_address()](pipeline& p) {
    p.add([nobody](context& ctx, datagram request) {
      if (request.data.view() == "bad") throw std::runtime_error("bad datagram");
      ctx.write(datagram_of("lost", nobody));
      ctx.write(std::move(request));
    });
  };
  const channel near = value_of(datagram_bootstrap(loops()).pipeline(build).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  for (int i = 0; i < 3; ++i) {
    far.send("bad");
    far.send("good");
    EXPECT_EQ(far.receive().data, "good");
  }
  EXPECT_EQ(log.lines().size(), 3U);
}

TEST_P(udp, a_run_to_one_peer_crosses_the_kernel_as_one_packet_unless_offload_is_off) {
  for (const bool offload : {true, false}) {
    const channel near = value_of(bootstrap({.segmentation_offload = offload}).bind("127.0.0.1:0"));
    auto far = plain_socket::bound(at("127.0.0.1:0"));
    far.set(SOL_UDP, UDP_GRO, 1);
    value_of(near.loop().submit([&] {
      for (const char* text : {"aa", "bb", "c", "dd"}) near.write(datagram_of(text, far.local_address()));
    }));
    EXPECT_EQ(far.receive().data, offload ? "aabbc" : "aa");
  }
}

TEST_P(udp, runs_keep_every_boundary) {
  const channel near = value_of(bootstrap().bind("127.0.0.1:0"));
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  expect_to_arrive(near, far, {5, 5, 3, 3, 5, 0, 0, 5, 5, 0, 6, 7, 7, 1, 1});
  expect_to_arrive(near, far, std::vector<std::size_t>(150, 10));
  expect_to_arrive(near, far, {30'000, 30'000, 30'000});
  EXPECT_TRUE(errors.empty());
}

TEST_P(udp, a_run_that_the_kernel_refuses_goes_one_by_one) {
  const private_network network("ip link set lo mtu 1280");
  if (!network) GTEST_SKIP() << "no network namespace";
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  const channel near = value_of(bootstrap().connect(far.local_address()));
  expect_to_arrive(near, far, {3000, 3000, 3000, 1300, 1300, 100, 100});
  const channel unchecked = value_of(bootstrap({.raw = {{SOL_SOCKET, SO_NO_CHECK, 1}}}).bind("127.0.0.1:0"));
  expect_to_arrive(unchecked, far, {100, 100, 100, 10, 10});
  EXPECT_TRUE(errors.empty());
}

TEST_P(udp, a_joined_packet_is_split_up_again) {
  const channel near = value_of(bootstrap().bind("127.0.0.1:0"));
  EXPECT_EQ(value_of(near.loop().submit([&] { return get_socket_option(near, SOL_UDP, UDP_GRO).value(); })),
            1);
  auto far = plain_socket::connected(near.local_address());
  far.set(SOL_UDP, UDP_SEGMENT, 3);
  far.send("aaabbbc");
  for (const char* expected : {"aaa", "bbb", "c"}) EXPECT_EQ(received.take().data.view(), expected);
}

TEST_P(udp, each_loop_can_have_a_socket_on_one_port_that_no_other_server_joins) {
  loop_group two(on_poller({.threads = 2}));
  const auto per_loop = datagram_bootstrap(two).pipeline([](pipeline& p) {
    p.add([](context& ctx, datagram request) { ctx.write(request.reply(ctx.loop().name())); });
  });
  const server running = value_of(per_loop.bind_per_loop("127.0.0.1:0"));
  std::set<std::string> names;
  for (int i = 0; i < 1000 && names.size() < 2; ++i) {
    auto far = plain_socket::connected(running.local_address());
    far.send("?");
    names.insert(far.receive().data);
  }
  EXPECT_EQ(names.size(), 2U);
  EXPECT_EQ(error_of(per_loop.bind_per_loop(running.local_address())), std::errc::address_in_use);
  value_of(running.close());
  EXPECT_TRUE(outcome_of(per_loop.bind(running.local_address())));
}

TEST_P(udp, a_mistake_in_opening_is_in_the_future_and_frees_the_port) {
  EXPECT_THAT(error_of(bootstrap({.multicast_hops = 256}).bind("127.0.0.1:0")), says("multicast_hops"));
  EXPECT_THAT(error_of(bootstrap({.groups = {{"127.0.0.1"}}}).bind("127.0.0.1:0")), says("no multicast"));
  EXPECT_THAT(error_of(bootstrap({.multicast_interface = "none7"}).bind("127.0.0.1:0")), says("none7"));
  EXPECT_THAT(error_of(bootstrap().connect(":53")), says("name a host"));
  address bound;
  const auto throws = [&](pipeline& p) {
    bound = p.channel().local_address();
    throw std::runtime_error("no pipeline");
  };
  const log_capture log;
  EXPECT_THAT(error_of(bootstrap({}, throws).bind("127.0.0.1:0")), says("no pipeline"));
  EXPECT_TRUE(outcome_of(bootstrap().bind(bound)));
}

TEST(a_simulation, refuses_datagrams_unix_sockets_and_real_descriptors) {
  sluice::testing::simulate({}, [](sluice::testing::simulation& /*sim*/) {
    loop_group loops;
    const auto datagrams = datagram_bootstrap(loops).pipeline(echo_datagrams);
    const auto servers = server_bootstrap(loops).pipeline(echo_bytes);
    for (const error& refusal :
         {error_of(datagrams.bind("127.0.0.1:0")), error_of(datagrams.connect("127.0.0.1:9")),
          error_of(servers.bind(unused_abstract_name())),
          error_of(client_bootstrap(loops).connect(unused_abstract_name())),
          error_of(servers.adopt_connection(std::move(socket_pair(SOCK_STREAM)[0])))}) {
      EXPECT_THAT(refusal, says("a simulation has no"));
    }
  });
}

}  // namespace
}  // namespace sluice::test::udp_test
