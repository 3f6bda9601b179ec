// Unix datagram sockets.

#include "transport/plain_sockets.hpp"

namespace sluice::test::unix_datagram_test {
namespace {

class unix_datagrams : public with_datagrams {
 protected:
  static plain_socket named_socket() { return plain_socket::bound(unused_abstract_name()); }

  scratch_folder directory;
};
ON_BOTH_POLLERS(unix_datagrams);

TEST_P(unix_datagrams, of_any_size_come_back_whole_to_a_connected_client) {
  for (const address& where : {directory.socket(), unused_abstract_name()}) {
    EXPECT_EQ(value_of(bootstrap({}, echo_datagrams).bind_per_loop(where)).local_address(), where);
    const channel client = value_of(bootstrap().connect(where.to_string()));
    for (const std::size_t size : {0U, 1U, 70'000U, 200'000U, 0U}) {
      client.write(patterned_bytes(size));
      const datagram back = received.take();
      EXPECT_TRUE(back.data.view() == patterned_bytes(size)) << size;
      EXPECT_EQ(back.peer, where);
    }
  }
}

TEST_P(unix_datagrams, from_a_socket_without_a_name_arrive_and_cannot_be_answered) {
  const channel near = value_of(bootstrap({}, echo_datagrams).bind(unused_abstract_name()));
  plain_socket::connected(near.local_address()).send("who am I?");
  EXPECT_THAT(errors.take(), says("has no name"));
}

TEST_P(unix_datagrams, wait_for_a_connected_peer_whose_queue_is_full) {
  auto far = named_socket();
  const channel near = value_of(bootstrap().connect(far.local_address()));
  for (int i = 0; i < 2000; ++i) near.write(std::to_string(i));
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_FALSE(near.is_writable());
  for (int i = 0; i < 2000; ++i) ASSERT_EQ(far.receive().data, std::to_string(i));
  EXPECT_TRUE(outcome_of(near.writable()));
}

TEST_P(unix_datagrams, for_a_peer_whose_queue_is_full_are_errors_and_hold_up_no_other) {
  const channel near = value_of(bootstrap().bind(unused_abstract_name()));
  auto deaf = named_socket();
  std::vector<descriptor> fillers;
  for (bool has_room = true; has_room;) {
    const int filler = fillers.emplace_back(plain_socket::connected(deaf.local_address()).release()).get();
    has_room = false;
    while (send(filler, "x", 1, MSG_DONTWAIT) == 1) has_room = true;
  }
  auto far = named_socket();
  near.write(datagram_of("unheard", deaf.local_address()));
  near.write(datagram_of("heard", far.local_address()));
  EXPECT_EQ(far.receive().data, "heard");
  EXPECT_THAT(errors.take(), says("queue is full"));
}

TEST_P(unix_datagrams, wait_while_the_servers_own_buffer_is_full) {
  const channel near = value_of(bootstrap({.send_buffer = 4096}).bind(unused_abstract_name()));
  auto far = named_socket();
  for (unsigned i = 0; i < 50; ++i) near.write(datagram_of(patterned_bytes(4000, i), far.local_address()));
  run_some_turns(near.loop());
  for (unsigned i = 0; i < 50; ++i) ASSERT_TRUE(far.receive().data == patterned_bytes(4000, i));
}

TEST_P(unix_datagrams, carry_descriptors_up_to_the_bound) {
  const channel near =
      value_of(bootstrap({.max_descriptors = 1}, echo_datagrams).bind(unused_abstract_name()));
  auto far = named_socket();
  auto [reading, writing] = make_pipe();
  far.send("two", near.local_address(), {writing.get(), writing.get()});
  writing = {};
  far.send("", near.local_address(), {pipe_holding("passed").get()});
  EXPECT_THAT(errors.take(), says("max_descriptors"));
  EXPECT_EQ(read_pipe(reading), "");
  EXPECT_EQ(read_pipe(far.receive().descriptors.at(0)), "passed");
}

TEST_P(unix_datagrams, go_on_when_there_is_room_though_another_peer_leaves_much_unread) {
  const channel near = value_of(bootstrap({.send_buffer = 32'768}).bind(unused_abstract_name()));
  auto deaf = named_socket();
  auto far = named_socket();
  near.write(datagram_of(patterned_bytes(30'000), deaf.local_address()));
  for (unsigned i = 0; i < 8; ++i) near.write(datagram_of(patterned_bytes(20'000, i), far.local_address()));
  run_some_turns(near.loop());
  EXPECT_FALSE(is_spinning(near.loop()));
  for (unsigned i = 0; i < 8; ++i) ASSERT_TRUE(far.receive().data == patterned_bytes(20'000, i));
}

TEST_P(unix_datagrams, reach_a_server_that_has_restarted_and_no_stranger_is_heard_meanwhile) {
  const address where = unused_abstract_name();
  auto server = plain_socket::bound(where);
  const channel near = value_of(bootstrap().connect(where));
  server.release();
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(error_of(near.write_tracked("lost").done()), std::errc::connection_refused);
  named_socket().send("stranger", near.local_address());

  for (int restart = 0; restart < 2; ++restart) {
    server = plain_socket::bound(where);
    value_of(near.write_tracked("question").done());
    EXPECT_EQ(server.receive().data, "question");
    server.send("answer", near.local_address());
    EXPECT_EQ(received.take().data.view(), "answer");
    server.release();
  }
}

TEST_P(unix_datagrams, ignore_the_options_for_sharing_a_port) {
  EXPECT_TRUE(
      outcome_of(bootstrap({.reuse_address = true, .reuse_port = true}).bind(unused_abstract_name())));
}

}  // namespace
}  // namespace sluice::test::unix_datagram_test
