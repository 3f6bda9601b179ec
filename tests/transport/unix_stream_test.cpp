// Unix connections: opening, closing and credentials.

#include <unistd.h>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "transport/plain_sockets.hpp"

namespace sluice::test::unix_stream_test {
namespace {

using namespace std::chrono_literals;

class unix_stream : public both_pollers {
 protected:
  address serve(const pipeline_builder& build, const address& where = unused_abstract_name()) {
    const auto announce = [this, build](pipeline& p) {
      build(p);
      accepted.put(p.channel());
    };
    return value_of(server_bootstrap(loops()).pipeline(announce).options({.linger = 10ms}).bind(where))
        .local_address();
  }

  connected_pair connect(const pipeline_builder& build) {
    return {.far = peer(plain_socket::connected(serve(build), SOCK_STREAM).release()),
            .near = accepted.take()};
  }

  loop_group& loops() { return loops_ ? *loops_ : loops_.emplace(on_poller()); }

  scratch_folder directory;
  mailbox<channel> accepted;
  mailbox<std::string> replies;

 private:
  std::optional<loop_group> loops_;
};
ON_BOTH_POLLERS(unix_stream);

TEST_P(unix_stream, the_bootstraps_take_paths_and_abstract_names_with_default_options) {
  const auto client = client_bootstrap(loops()).pipeline([this](pipeline& p) {
    p.add([this](context& /*ctx*/, bytes data) { replies.put(std::string(data.view())); });
  });
  for (const address& where : {directory.socket(), unused_abstract_name()}) {
    EXPECT_EQ(serve(echo_bytes, where), where);
    const channel near = value_of(client.connect(where.to_string()));
    near.write("hello");
    EXPECT_EQ(replies.take(), "hello");
    EXPECT_EQ(near.remote_address(), where);
    EXPECT_EQ(accepted.take().remote_address(), address::unix_socket(""));
  }
}

TEST_P(unix_stream, the_longest_name_works_and_a_longer_one_is_a_clear_error) {
  const auto padded = [](const address& start, std::size_t size) {
    return address::unix_socket(std::string(start.name()).append(size - start.name().size(), 'x'));
  };
  for (const address& longest : {padded(directory.socket(), 107), padded(unused_abstract_name(), 108)}) {
    EXPECT_EQ(serve(echo_bytes, longest), longest);
    const address longer = padded(longest, longest.name().size() + 1);
    EXPECT_THAT(error_of(server_bootstrap(loops()).pipeline(echo_bytes).bind(longer)), says("107 bytes"));
    EXPECT_EQ(error_of(client_bootstrap(loops()).connect(longer)), std::errc::filename_too_long);
  }
}

TEST_P(unix_stream, a_connect_says_why_nobody_is_there) {
  EXPECT_EQ(error_of(client_bootstrap(loops()).connect(directory.socket())),
            std::errc::no_such_file_or_directory);
  EXPECT_EQ(error_of(client_bootstrap(loops()).connect(unused_abstract_name())),
            std::errc::connection_refused);
}

TEST_P(unix_stream, a_connect_waits_for_room_in_a_full_backlog_until_its_timeout) {
  const address where = unused_abstract_name();
  const auto listener = plain_socket::bound(where, SOCK_STREAM);
  ASSERT_EQ(listen(listener.number(), 0), 0);
  const auto first = plain_socket::connected(where, SOCK_STREAM);
  EXPECT_EQ(error_of(client_bootstrap(loops()).connect_timeout(20ms).connect(where)), std::errc::timed_out);
  const future<channel> second = client_bootstrap(loops()).connect(where);
  run_some_turns(loops()[0]);
  EXPECT_FALSE(second.is_done());
  const descriptor taken(accept(listener.number(), nullptr, nullptr));
  value_of(second).abort();
}

TEST_P(unix_stream, the_options_for_connections_reach_them_and_those_of_tcp_are_refused) {
  auto bootstrap = server_bootstrap(loops()).listener({.per_loop = true}).pipeline([this](pipeline& p) {
    replies.put(std::to_string(get_socket_option(p.channel(), SOL_SOCKET, SO_SNDBUF).value() / 2));
  });
  const server running = value_of(bootstrap.socket({.send_buffer = 8192}).bind(unused_abstract_name()));
  const auto far = plain_socket::connected(running.local_address(), SOCK_STREAM);
  EXPECT_EQ(replies.take(), "8192");
  EXPECT_THAT(error_of(bootstrap.socket({.user_timeout = 1s}).bind(unused_abstract_name())),
              says("user_timeout"));
}

TEST_P(unix_stream, the_kernel_vouches_for_the_peer) {
  auto [far, near] = connect(discard_input);
  const credentials who = value_of(near.loop().submit([&] { return peer_credentials(near).value(); }));
  EXPECT_EQ(who.process, getpid());
  EXPECT_EQ(who.user, geteuid());
  EXPECT_EQ(who.group, getegid());
  EXPECT_FALSE(peer_credentials(plain_socket(address::family::ipv4, SOCK_STREAM).release()));
}

TEST_P(unix_stream, more_than_a_socket_holds_comes_back_after_a_half_close) {
  auto [far, near] = connect(echo_bytes);
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  auto sending = std::async(std::launch::async, [&] {
    far.send(sent);
    far.send_fin();
  });
  EXPECT_TRUE(eventually([&] { return !near.is_writable(); }));
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_fin());
  sending.get();
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(unix_stream, an_end_that_comes_together_with_bytes_is_noticed) {
  auto [far, near] = connect(echo_bytes);
  {
    const loop_stall stall(near.loop());
    far.send("last");
    far.send_fin();
  }
  EXPECT_EQ(far.read_to_end(), "last");
}

TEST_P(unix_stream, a_loop_sleeps_after_the_peers_fin) {
  auto [far, near] = connect(discard_input);
  const work_token work = near.begin_work();
  far.send_fin();
  value_of(work.input_closed());
  EXPECT_FALSE(is_spinning(near.loop()));
}

TEST_P(unix_stream, what_was_sent_outlives_a_close_however_late_the_peer_reads) {
  auto [far, near] = connect(discard_input);
  near.write("bye");
  near.close();
  EXPECT_TRUE(outcome_of(near.closed()));
  EXPECT_EQ(far.read_to_end(), "bye");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(unix_stream, a_failure_sends_what_was_complete_and_the_peer_sees_a_plain_end) {
  auto [far, near] = connect(discard_input);
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  near.write(sent);
  near.fail(error(errc::malformed, "test"));
  EXPECT_TRUE(far.read_to_end() == sent);
  EXPECT_TRUE(far.saw_fin());
  EXPECT_EQ(error_of(near.closed()), errc::malformed);
}

TEST_P(unix_stream, an_abort_with_input_unread_is_a_reset_behind_the_last_reply) {
  auto [far, near] = connect(discard_input);
  const read_pause pause = near.pause_reading();
  value_of(near.write_tracked("reply").done());
  far.send("unread");
  near.abort();
  EXPECT_EQ(far.read_to_end(), "reply");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(unix_stream, a_peer_that_leaves_output_unread_fails_the_channel) {
  auto [far, near] = connect(discard_input);
  value_of(near.write_tracked("unread").done());
  far.close();
  EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
}

}  // namespace
}  // namespace sluice::test::unix_stream_test
