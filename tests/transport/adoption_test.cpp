// Descriptors that were opened elsewhere.

#include <sluice/transport/adoption.hpp>

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/thrown_by.hpp"
#include "transport/plain_sockets.hpp"

namespace sluice::test::adoption_test {
namespace {

bool is_blocking(int number) { return (fcntl(number, F_GETFL) & O_NONBLOCK) == 0; }
bool is_ours(int number) { return !is_blocking(number) && fcntl(number, F_GETFD) == FD_CLOEXEC; }

class adoption : public with_datagrams {
 protected:
  server_bootstrap servers() { return server_bootstrap(loops()).pipeline(echo_bytes); }
  client_bootstrap clients() { return client_bootstrap(loops()).pipeline(echo_bytes); }

  static descriptor listening(const address& where) {
    descriptor made = plain_socket::bound(where, SOCK_STREAM).release();
    listen(made.get(), 8);
    return made;
  }

  scratch_folder directory;
};
ON_BOTH_POLLERS(adoption);

TEST_P(adoption, a_listener_serves_and_its_file_is_left_to_its_maker) {
  for (const address& where : {at("127.0.0.1:0"), directory.socket()}) {
    descriptor listener = listening(where);
    const int number = listener.get();
    const server running = value_of(servers().adopt(std::move(listener)));
    EXPECT_TRUE(is_ours(number));
    EXPECT_EQ(peer(plain_socket::connected(running.local_address(), SOCK_STREAM).release()).exchange("hi"),
              "hi");
    value_of(running.close());
  }
  EXPECT_TRUE(std::filesystem::exists(directory.socket().name()));
}

TEST_P(adoption, a_connection_that_came_before_its_listener_was_adopted_gets_the_options) {
  descriptor listener = listening(at("127.0.0.1:0"));
  const peer far(plain_socket(descriptor(dup(listener.get()))).local_address());
  pollfd waiting{.fd = listener.get(), .events = POLLIN, .revents = 0};
  ASSERT_EQ(poll(&waiting, 1, static_cast<int>(patience.count()) * 1000), 1);
  const auto options = std::make_shared<mailbox<result<int>>>();
  value_of(servers()
               .pipeline([options](pipeline& p) {
                 options->put(get_socket_option(p.channel(), IPPROTO_TCP, TCP_NODELAY));
                 options->put(get_socket_option(p.channel(), SOL_SOCKET, SO_KEEPALIVE));
               })
               .adopt(std::move(listener)));
  EXPECT_EQ(options->take(), 1);
  EXPECT_EQ(options->take(), 1);
}

TEST_P(adoption, a_served_connection_may_take_its_time_over_a_handshake) {
  struct slow_handshake final : handler {
    void on_added(context& ctx) override { ctx.begin_handshake(); }
    void on_active(context& ctx) override {
      ctx.schedule(std::chrono::milliseconds(10), [&ctx] { ctx.end_handshake(); });
    }
  };
  auto [own, other] = socket_pair(SOCK_STREAM);
  const auto build = [](pipeline& p) { echo_bytes(p.add(slow_handshake())); };
  ASSERT_TRUE(outcome_of(servers().pipeline(build).adopt_connection(std::move(own))));
  EXPECT_EQ(peer(std::move(other)).exchange("hi"), "hi");
}

TEST_P(adoption, a_tcp_connection_gets_the_options_and_knows_its_addresses) {
  peer_listener listener;
  listener.listen();
  for (const bool as_server : {true, false}) {
    descriptor own = plain_socket::connected(listener.local_address(), SOCK_STREAM).release();
    const int number = own.get();
    const channel near =
        value_of(as_server ? servers().adopt_connection(std::move(own)) : clients().adopt(std::move(own)));
    EXPECT_TRUE(is_ours(number));
    EXPECT_EQ(listener.accept().exchange("hi"), "hi");
    EXPECT_EQ(near.remote_address(), listener.local_address());
    EXPECT_TRUE(outcome_of(near.closed()));
  }
  descriptor own = plain_socket::connected(listener.local_address(), SOCK_STREAM).release();
  const channel near = value_of(clients().adopt(std::move(own)));
  EXPECT_EQ(value_of(near.loop().submit([&] { return get_socket_option(near, SOL_SOCKET, SO_KEEPALIVE); })),
            1);
}

TEST_P(adoption, a_datagram_socket_serves_whether_or_not_it_is_connected) {
  const channel bound =
      value_of(bootstrap({}, echo_datagrams).adopt(plain_socket::bound(at("127.0.0.1:0")).release()));
  value_of(bootstrap().adopt(plain_socket::connected(bound.local_address()).release())).write("udp");
  EXPECT_EQ(received.take().data.view(), "udp");

  auto [one, other] = socket_pair(SOCK_DGRAM);
  value_of(bootstrap({}, echo_datagrams).adopt(std::move(one)));
  value_of(bootstrap().adopt(std::move(other))).write("pair");
  EXPECT_EQ(received.take().data.view(), "pair");
}

TEST_P(adoption, the_wrong_kind_of_descriptor_is_a_clear_error) {
  const auto pair_end = [](int type) { return std::move(socket_pair(type)[0]); };
  EXPECT_THAT(error_of(servers().adopt_connection(listening(unused_abstract_name()))),
              says("a listener, not a connection"));
  EXPECT_THAT(error_of(servers().adopt(pair_end(SOCK_STREAM))), says("a connection, not a listener"));
  EXPECT_THAT(error_of(bootstrap().adopt(pair_end(SOCK_STREAM))), says("not a datagram socket"));
  EXPECT_EQ(error_of(clients().adopt(pair_end(SOCK_SEQPACKET))), std::errc::not_supported);
  EXPECT_EQ(error_of(clients().adopt(plain_socket(address::family::ipv4, SOCK_STREAM).release())),
            std::errc::not_connected);
  EXPECT_THAT(error_of(clients().adopt(pipe_holding(""))), says("pipe_driver"));
  EXPECT_EQ(error_of(clients().adopt(descriptor())), std::errc::bad_file_descriptor);
  EXPECT_THAT(thrown_by([] { (void)pipe_driver(descriptor(open("/dev/null", O_RDWR)), pipe_holding("")); }),
              says("no pipe"));
  EXPECT_THAT(thrown_by([] { (void)pipe_driver(pipe_holding(""), pipe_holding("")); }),
              says("other direction"));
}

TEST_P(adoption, two_pipes_carry_more_than_they_hold_and_block_again_afterwards) {
  auto [input, to_channel] = make_pipe();
  auto [from_channel, output] = make_pipe();
  const descriptor shared(dup(input.get()));
  const channel near = value_of(servers().adopt_connection(pipe_driver(std::move(input), std::move(output))));
  EXPECT_FALSE(is_blocking(shared.get()));
  const std::string sent = patterned_bytes(more_than_a_socket_holds);
  auto sending = std::async(std::launch::async, [&] {
    const descriptor end = std::move(to_channel);
    for (std::string_view rest = sent; !rest.empty();)
      rest.remove_prefix(
          static_cast<std::size_t>(std::max<ssize_t>(write(end.get(), rest.data(), rest.size()), 0)));
  });
  EXPECT_TRUE(eventually([&] { return !near.is_writable(); }));
  EXPECT_TRUE(read_pipe(from_channel) == sent);
  sending.get();
  EXPECT_TRUE(outcome_of(near.closed()));
  EXPECT_TRUE(is_blocking(shared.get()));
}

TEST_P(adoption, a_pipe_ends_at_a_half_close_and_one_without_a_reader_is_an_error_and_no_signal) {
  for (const bool has_reader : {true, false}) {
    auto [input, to_channel] = make_pipe();
    auto [from_channel, output] = make_pipe();
    if (!has_reader) from_channel = {};
    const channel near = value_of(clients().adopt(pipe_driver(std::move(input), std::move(output))));
    near.write("last");
    near.shutdown_output();
    if (has_reader) {
      EXPECT_EQ(read_pipe(from_channel), "last");
      EXPECT_TRUE(near.is_open());
    } else {
      to_channel = {};
      EXPECT_EQ(error_of(near.closed()), std::errc::broken_pipe);
    }
  }
}

TEST_P(adoption, a_failure_resets_a_tcp_socket_that_is_both_input_and_output) {
  peer_listener listener;
  listener.listen();
  descriptor input = plain_socket::connected(listener.local_address(), SOCK_STREAM).release();
  descriptor output(dup(input.get()));
  const channel near = value_of(servers().adopt_connection(pipe_driver(std::move(input), std::move(output))));
  peer far = listener.accept();
  near.write("reply");
  near.fail(error(errc::malformed, "test"));
  EXPECT_EQ(far.read_to_end(), "reply");
  EXPECT_TRUE(far.saw_reset());
}

TEST_P(adoption, a_peer_that_only_stops_reading_fails_the_channel_behind_what_it_has_sent) {
  const auto heard = std::make_shared<mailbox<std::string>>();
  const auto hearing = clients().pipeline([heard](pipeline& p) {
    p.add([heard](context& /*ctx*/, bytes data) { heard->put(data.to_string()); });
  });
  const auto expect_failure = [&](const channel& near, const descriptor& far, std::string_view last_words) {
    // In one task, so that the write fails before the input is read.
    value_of(near.loop().submit([&] {
      near.write("unheard");
      EXPECT_EQ(write(far.get(), last_words.data(), last_words.size()), std::ssize(last_words));
    }));
    EXPECT_EQ(error_of(near.closed()), std::errc::broken_pipe);
    EXPECT_EQ(heard->empty() ? "" : heard->take(), last_words);
  };
  for (const char* last_words : {"", "last words"}) {
    auto [input, to_channel] = make_pipe();
    descriptor output = std::move(make_pipe()[1]);
    expect_failure(value_of(hearing.adopt(pipe_driver(std::move(input), std::move(output)))), to_channel,
                   last_words);
    auto [own, other] = socket_pair(SOCK_STREAM);
    shutdown(other.get(), SHUT_RD);
    expect_failure(value_of(hearing.adopt(std::move(own))), other, last_words);
  }
}

TEST_P(adoption, a_close_sends_fin_though_the_output_has_another_descriptor) {
  auto [output, other] = socket_pair(SOCK_STREAM);
  const descriptor standard_error(dup(output.get()));
  value_of(servers().adopt_connection(pipe_driver(pipe_holding("echo"), std::move(output))));
  EXPECT_EQ(peer(std::move(other)).read_to_end(), "echo");
}

TEST_P(adoption, pipes_block_again_if_no_channel_takes_them) {
  auto [input, output] = make_pipe();
  const std::array shared{descriptor(dup(input.get())), descriptor(dup(output.get()))};
  error_of(server_bootstrap(loops()).adopt_connection(pipe_driver(std::move(input), std::move(output))));
  for (const descriptor& each : shared) EXPECT_TRUE(is_blocking(each.get()));
}

TEST_P(adoption, a_socket_that_gives_credentials_is_read_past_a_change_of_sender) {
  auto [own, other] = socket_pair(SOCK_STREAM);
  peer far(std::move(other));
  far.send("without, ");
  plain_socket asking(std::move(own));
  asking.set(SOL_SOCKET, SO_PASSCRED, 1);
  far.send("with");
  value_of(servers().adopt_connection(asking.release()));
  EXPECT_EQ(far.read(13), "without, with");
}

TEST(standard_streams, keep_their_numbers_from_any_later_socket) {
  const auto in_child = [] {
    auto [input, output] = make_pipe();
    dup2(input.get(), STDIN_FILENO);
    dup2(output.get(), STDOUT_FILENO);
    pipe_driver(descriptor(STDIN_FILENO), descriptor(STDOUT_FILENO)).reset();
    _exit(socket(AF_UNIX, SOCK_STREAM, 0) > STDERR_FILENO ? 0 : 1);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(in_child(), ::testing::ExitedWithCode(0), "");
}

// NOLINTBEGIN(concurrency-mt-unsafe): no loop runs.
TEST(activation, takes_nothing_that_is_meant_for_another_process_and_reports_wrong_variables) {
  const auto take = [](pid_t process, const char* count, const char* names) {
    setenv("LISTEN_PID", std::to_string(process).c_str(), 1);
    setenv("LISTEN_FDS", count, 1);
    setenv("LISTEN_FDNAMES", names, 1);
    return activated_sockets();
  };
  EXPECT_TRUE(take(getpid() + 1, "1", "a").empty());
  EXPECT_EQ(std::getenv("LISTEN_FDS"), nullptr);
  EXPECT_THAT(thrown_by([&] { take(getpid(), "-1", "a"); }), says("LISTEN_FDS is '-1'"));
  EXPECT_THAT(thrown_by([&] { take(getpid(), "2", "a"); }), says("LISTEN_FDNAMES"));
  EXPECT_TRUE(activated_sockets().empty());
}

TEST(activation, gives_each_socket_its_name) {
  const auto as_activated = [] {
    const auto ends = socket_pair(SOCK_STREAM);
    const descriptor high(fcntl(ends[0].get(), F_DUPFD, 10));
    dup2(high.get(), 3);
    dup2(high.get(), 4);
    setenv("LISTEN_PID", std::to_string(getpid()).c_str(), 1);
    setenv("LISTEN_FDS", "2", 1);
    setenv("LISTEN_FDNAMES", "web:admin", 1);
    for (const auto& [name, socket] : activated_sockets())
      std::cerr << name << socket.get() << (fcntl(socket.get(), F_GETFD) == FD_CLOEXEC ? "," : "!");
    _exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(as_activated(), ::testing::ExitedWithCode(0), "web3,admin4,");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace sluice::test::adoption_test
