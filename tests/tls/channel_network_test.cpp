// Secure channels with bootstraps, pools, groups, relays and workers.

#include <thread>

#include "bootstrap/simulated_clients.hpp"
#include "support/coroutines.hpp"
#include "support/test_server.hpp"
#include "tls/channel_fixture.hpp"

namespace sluice::test::channel_network_test {
namespace {

constexpr std::string_view where = "10.0.0.1:443";

server serve_securely(loop_group& loops, const pipeline_builder& add_later = serving(repeat_lines)) {
  return server_bootstrap(loops)
      .pipeline([=](pipeline& p) { add_later(p.add(tls::codec(serving_context()))); })
      .bind(where)
      .get();
}

client_bootstrap secure_client(loop_group& loops, const pipeline_builder& add_later = text_lines,
                               const std::string& name = {}) {
  client_bootstrap made(loops);
  made.pipeline([=](pipeline& p) { add_later(p.add(tls::codec(trusting_context(), name))); });
  return made;
}

pipeline_builder noting_lines(journal& lines) {
  return [&lines](pipeline& p) { p.add(line_codec()).add(collector(lines)); };
}

/// Accepts, and never answers.
void serve_silence(loop_group& loops, channel& accepted, std::string_view at = where) {
  server_bootstrap(loops)
      .pipeline([&](pipeline& p) { discard_input(p), accepted = p.channel(); })
      .bind(at)
      .get();
}

TEST(secure_connect, completes_after_the_handshake_and_the_handlers_on_active) {
  briefly_simulate([](simulation& /*sim*/) {
    journal calls;
    loop_group loops(2);
    serve_securely(loops);
    const channel client =
        secure_client(loops, [&](pipeline& p) { p.add(probe(calls)); }).connect(where).get();
    EXPECT_TRUE(client.get(tls::negotiated));
    EXPECT_THAT(only(calls, "active"), ElementsAre("active"));
  });
}

TEST(secure_connect, fails_with_the_cause_of_the_handshakes_failure) {
  briefly_simulate([](simulation& /*sim*/) {
    journal lines;
    loop_group loops(2);
    serve_securely(loops);
    for (const pipeline_builder& later : {pipeline_builder(no_handlers), noting_lines(lines)})
      EXPECT_EQ(secure_client(loops, later, "other").connect(where).wait().error(), tls::errc::wrong_name);
  });
}

TEST(secure_connect, ends_at_the_earlier_of_the_two_timeouts) {
  for (const std::string_view at : {where, std::string_view("in-process:silent")}) {
    briefly_simulate([&](simulation& sim) {
      channel accepted;
      loop_group loops(1);
      serve_silence(loops, accepted, at);
      client_bootstrap client = secure_client(loops, no_handlers, "localhost");
      EXPECT_EQ(client.connect(at).wait().error(), std::errc::timed_out);
      EXPECT_EQ(milliseconds_in(sim.elapsed()), 10'000);
      EXPECT_EQ(client.connect_timeout(2s).connect(at).wait().error(), std::errc::timed_out);
      EXPECT_EQ(milliseconds_in(sim.elapsed()), 12'000);
      EXPECT_FALSE(accepted.closed().wait());
    });
  }
}

TEST(secure_connect, a_cancel_ends_the_connection) {
  briefly_simulate([](simulation& sim) {
    channel accepted;
    loop_group loops(1);
    serve_silence(loops, accepted);
    const future<channel> connected = secure_client(loops).connect(where);
    sim.sleep_for(1s);
    EXPECT_TRUE(connected.cancel());
    EXPECT_FALSE(accepted.closed().wait());
    EXPECT_EQ(milliseconds_in(sim.elapsed()), 1000);
  });
}

TEST(secure_shutdown, does_not_wait_for_a_handshake_that_nothing_waits_for) {
  briefly_simulate([](simulation& sim) {
    channel accepted;
    loop_group others(1);
    loop_group loops(1);
    serve_securely(loops);
    serve_silence(others, accepted, "10.0.0.1:444");
    client_bootstrap(others).connect(where).get();
    const future<channel> connecting = secure_client(loops).connect("10.0.0.1:444");
    sim.sleep_for(1s);
    loops.shutdown().get();
    EXPECT_LT(sim.elapsed(), 1500ms);
    EXPECT_EQ(connecting.wait().error(), errc::stopped);
  });
}

/// Has work in progress until it is told of a shutdown.
struct leave_taker : handler {
  void on_added(context& ctx) override { work = ctx.begin_work(); }
  void on_shutdown(context& ctx) override { ctx.write("bye\n"), work.release(); }
  work_token work;
};

TEST(secure_shutdown, reaches_handlers_that_become_active_after_it_began) {
  briefly_simulate([](simulation& sim) {
    journal lines;
    loop_group clients(1);
    loop_group loops(1);
    serve_securely(loops, [](pipeline& p) { p.add(leave_taker()); });
    const channel client = client_bootstrap(clients).pipeline(noting_lines(lines)).connect(where).get();
    sim.sleep_for(1s);
    const future<void> ended = loops.shutdown();
    sim.sleep_for(1s);
    client.pipeline().add_first(tls::codec(trusting_context()));
    EXPECT_TRUE(client.closed().wait());
    EXPECT_THAT(lines, ElementsAre("bye", "FIN"));
  });
}

TEST(secure_handlers, a_pool_keeps_its_connection_and_replaces_one_that_got_close_notify) {
  briefly_simulate([](simulation& sim) {
    std::vector<channel> accepted;
    loop_group loops(2);
    serve_securely(loops, [&](pipeline& p) { accepted.push_back(p.channel()), serving(repeat_lines)(p); });
    const pool<caller<std::string, std::string>> calls(secure_client(loops), std::string(where));
    for (const std::string request : {"one", "two"}) {
      EXPECT_EQ(calls.call(request).get(), request);
      sim.sleep_for(10ms);
    }
    ASSERT_EQ(accepted.size(), 1U);
    accepted[0].close();
    EXPECT_TRUE(accepted[0].closed().wait());
    EXPECT_EQ(calls.call("three").get(), "three");
  });
}

TEST(secure_handlers, a_broadcast_reaches_members_whose_handshake_is_not_done) {
  briefly_simulate([](simulation& /*sim*/) {
    journal first;
    journal second;
    const channel_group all;
    loop_group loops(2);
    serve_securely(loops, [&](pipeline& p) { all.add(p.channel()), all.broadcast("joined\n"); });
    const channel one = secure_client(loops, noting_lines(first)).connect(where).get();
    secure_client(loops, noting_lines(second)).connect(where).get();
    all.close_all().get();
    EXPECT_THAT(first, ElementsAre("joined", "joined", "FIN"));
    EXPECT_THAT(second, ElementsAre("joined", "FIN"));
  });
}

task<std::string> ask(client_bootstrap client) {
  text_stream server = co_await client.open<std::string>(std::string(where));
  co_await server.write("question");
  server.channel().shutdown_output();
  std::string answers;
  while (const auto line = co_await server.read()) answers += *line;
  co_return answers;
}

TEST(secure_handlers, coroutines_talk_from_a_loop_and_from_a_worker) {
  briefly_simulate([](simulation& /*sim*/) {
    worker_group workers(1);
    loop_group loops(2);
    serve_securely(loops, [&](pipeline& p) {
      text_lines(p).add(offload(workers, coroutine<std::string>(repeat_lines)));
    });
    EXPECT_EQ(spawn(loops, ask(secure_client(loops))).get(), "question");
  });
}

TEST(secure_handlers, an_offloaded_codec_fails_the_channel) {
  briefly_simulate([](simulation& /*sim*/) {
    worker_group workers(1);
    loop_group loops(1);
    serve_securely(loops);
    const result<channel> client =
        client_bootstrap(loops)
            .pipeline([&](pipeline& p) { p.add(offload(workers, tls::codec(trusting_context()))); })
            .connect(where)
            .wait();
    EXPECT_EQ((client ? client->closed().wait().error() : client.error()), std::errc::not_supported);
  });
}

TEST(secure_tunnel, carries_data_and_half_closes_between_two_secure_connections) {
  briefly_simulate(
      [](simulation& /*sim*/) {
        journal lines;
        loop_group loops(2);
        serve_securely(loops);
        server_bootstrap(loops)
            .pipeline([&](pipeline& p) {
              relay(p.add(tls::codec(serving_context())).channel(), secure_client(loops, no_handlers), where);
            })
            .bind("10.0.0.1:444")
            .get();
        const channel client = secure_client(loops, noting_lines(lines)).connect("10.0.0.1:444").get();
        client.write("there and back");
        client.shutdown_output();
        EXPECT_TRUE(client.closed().wait());
        EXPECT_THAT(lines, ElementsAre("there and back", "FIN"));
      },
      testing::faults::harmless());
}

TEST(secure_tunnel, a_client_whose_handshake_fails_leaves_no_far_connection_open) {
  briefly_simulate([](simulation& sim) {
    channel far_end;
    loop_group loops(1);
    serve_silence(loops, far_end, "10.0.0.1:80");
    serve_securely(loops, [&](pipeline& p) { relay(p.channel(), client_bootstrap(loops), "10.0.0.1:80"); });
    client_bootstrap(loops).connect(where).get();
    sim.sleep_for(1min);
    EXPECT_EQ(far_end.state(), channel_state::closed);
  });
}

using secure_sockets = both_pollers;
ON_BOTH_POLLERS(secure_sockets);

pipeline_builder behind_tls(const pipeline_builder& add_later) {
  return [=](pipeline& p) { add_later(p.add(tls::codec(serving_context()))); };
}

/// OpenSSL on a blocking socket.
struct blocking_client {
  void shake_hands() {
    while (SSL_is_init_finished(secure.native()) == 0) socket.send(secure.answer(next_record()));
  }
  std::string next_record() {
    if (SSL_in_before(secure.native()) == 1) return {};
    const std::string header = socket.read(5);
    return header + socket.read(bytes::copy_of(header).slice(3, 2).read<std::uint16_t>());
  }

  peer socket;
  tls_peer secure{};
};

TEST_P(secure_sockets, another_threads_writes_file_and_close_lose_nothing_across_the_handshake) {
  const std::string content = patterned_bytes(more_than_a_socket_holds);
  test_server server(on_poller(), behind_tls(discard_input));
  auto [far, near] = server.connect();
  near.write("before ");
  const std::jthread writer([&content, near = near] {
    for (std::size_t at = 0; at < 100'000; at += 100) near.write(std::string_view(content).substr(at, 100));
    near.write(file_holding(std::string_view(content).substr(100'000)));
    near.close();
  });
  blocking_client client{std::move(far)};
  client.shake_hands();
  EXPECT_TRUE(client.secure.decrypt(client.socket.read_to_end()) == "before " + content);
  EXPECT_TRUE(client.secure.saw_close_notify);
  client.socket.close();
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(secure_sockets, a_peer_that_sends_close_notify_and_leaves_at_once_has_ended_cleanly) {
  test_server server(on_poller(), behind_tls(discard_input));
  auto [far, near] = server.connect();
  blocking_client client{std::move(far)};
  client.shake_hands();
  client.secure.decrypt(client.next_record());  // The ticket, which would turn the close into a reset.
  {
    const loop_stall stall(near.loop());
    client.socket.send(client.secure.close_notify());
    client.socket.close();
  }
  const result<void> how = outcome_of(near.closed());
  EXPECT_TRUE(how) << how.error().message();
}

}  // namespace
}  // namespace sluice::test::channel_network_test
