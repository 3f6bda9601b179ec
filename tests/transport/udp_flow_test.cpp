// Pauses, backpressure, other threads and shutdowns on datagram sockets.

#include <netinet/in.h>

#include <atomic>

#include <sluice/channel/offload.hpp>
#include <sluice/transport/fixed_resolver.hpp>

#include "support/log_capture.hpp"
#include "transport/plain_sockets.hpp"

namespace sluice::test::udp_flow_test {
namespace {

class udp_flow : public with_datagrams {};
ON_BOTH_POLLERS(udp_flow);

TEST_P(udp_flow, a_pause_stops_delivery_within_a_batch_and_loses_nothing) {
  mailbox<read_pause> pauses;
  const channel near = value_of(bootstrap({}, [&](pipeline& p) {
                                  p.add([&](context& ctx, datagram message) {
                                    const bool is_first = message.data.view() == "0";
                                    received.put(std::move(message));
                                    if (is_first) pauses.put(ctx.pause_reading());
                                  });
                                }).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  {
    const loop_stall stall(near.loop());
    for (int i = 0; i < 100; ++i) far.send(std::to_string(i));
  }
  read_pause pause = pauses.take();
  EXPECT_EQ(received.take().data.view(), "0");
  EXPECT_FALSE(is_spinning(near.loop()));
  EXPECT_TRUE(received.empty());
  pause.release();
  for (int i = 1; i < 100; ++i) EXPECT_EQ(received.take().data.view(), std::to_string(i));
}

TEST_P(udp_flow, a_full_socket_makes_the_channel_unwritable_and_a_close_still_sends_everything) {
  const private_network network("tc qdisc add dev lo root tbf rate 20mbit burst 2000 limit 1000000");
  if (!network) GTEST_SKIP() << "no network namespace with a rate limit";
  const channel near =
      value_of(bootstrap({.send_buffer = 4096, .segmentation_offload = false}).bind("127.0.0.1:0"));
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  EXPECT_FALSE(value_of(near.loop().submit([&] {
    for (unsigned i = 0; i < 70; ++i) near.write(datagram_of(patterned_bytes(1000, i), far.local_address()));
    const bool is_writable = near.is_writable();
    near.close();
    return is_writable;
  })));
  for (unsigned i = 0; i < 70; ++i) ASSERT_TRUE(far.receive().data == patterned_bytes(1000, i));
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(udp_flow, a_tracked_write_completes_or_fails_by_itself) {
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  const channel near = value_of(bootstrap().connect(far.local_address()));
  write_hold hold = near.hold_writes();
  const auto empty = near.write_tracked("");
  const auto too_long = near.write_tracked(std::string(70'000, 'x'));
  const auto cancelled = near.write_tracked("never");
  const auto last = near.write_tracked("last");
  EXPECT_TRUE(cancelled.cancel());
  hold.release();
  EXPECT_TRUE(outcome_of(empty.done()));
  EXPECT_EQ(error_of(too_long.done()), std::errc::message_size);
  EXPECT_TRUE(outcome_of(last.done()));
  EXPECT_EQ(far.receive().data, "");
  EXPECT_EQ(far.receive().data, "last");
  EXPECT_TRUE(errors.empty());
}

TEST_P(udp_flow, an_offloaded_handler_answers_in_order_and_outlives_its_errors) {
  const log_capture log;
  worker_group workers(1);
  const auto answer = [](context& ctx, datagram request) {
    if (request.data.view() == "throw") throw std::runtime_error("bad datagram");
    ctx.write(request.reply(request.data.view() == "long" ? std::string(70'000, 'x') : request.data.view()));
  };
  const channel near = value_of(datagram_bootstrap(loops())
                                    .pipeline([&](pipeline& p) { p.add(offload(workers, answer)); })
                                    .bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  for (int round = 0; round < 2; ++round) {
    far.send("throw");
    far.send("long");
    for (int i = 0; i < 50; ++i) far.send(std::to_string(i));
    for (int i = 0; i < 50; ++i) ASSERT_EQ(far.receive().data, std::to_string(i));
  }
}

task<> answer_each(message_stream<datagram>& socket) {
  while (auto request = co_await socket.read()) {
    if (request->data.view() == "long") request->data = bytes::copy_of(std::string(70'000, 'x'));
    co_await socket.write(std::move(*request));
  }
}

TEST_P(udp_flow, a_coroutine_serves_on_after_a_failed_send_and_ends_in_a_shutdown) {
  const channel near =
      value_of(bootstrap({}, [](pipeline& p) { p.add(coroutine(answer_each)); }).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  far.send("long");
  EXPECT_EQ(errors.take(), std::errc::message_size);
  far.send("short");
  EXPECT_EQ(far.receive().data, "short");
  value_of(loops().shutdown(never_due));
  EXPECT_TRUE(outcome_of(near.closed()));
}

task<std::string> ask(loop_group& loops, std::string server) {
  auto socket = co_await datagram_bootstrap(loops).open(std::move(server));
  co_await socket.write("question");
  const auto answer = co_await socket.read();
  co_return std::string(answer->data.view());
}

TEST_P(udp_flow, a_client_coroutine_gets_the_answer_or_the_refusal) {
  const address server = value_of(bootstrap({}, echo_datagrams).bind("127.0.0.1:0")).local_address();
  EXPECT_EQ(value_of(spawn(loops(), ask(loops(), server.to_string()))), "question");
  auto refusing = plain_socket::bound(at("127.0.0.1:0"));
  refusing.connect(refusing.local_address());
  EXPECT_EQ(error_of(spawn(loops(), ask(loops(), refusing.local_address().to_string()))),
            std::errc::connection_refused);
}

TEST_P(udp_flow, a_shutdown_waits_for_a_late_reply) {
  mailbox<work_token> tokens;
  const channel near = value_of(bootstrap({}, [&](pipeline& p) {
                                  p.add([&](context& ctx, datagram request) {
                                    tokens.put(ctx.begin_work());
                                    ctx.pass(std::move(request));
                                  });
                                }).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  far.send("?");
  work_token work = tokens.take();
  const future<void> ended = loops().shutdown(never_due);
  run_some_turns(near.loop());
  near.write(received.take().reply("late"));
  work.release();
  EXPECT_EQ(far.receive().data, "late");
  value_of(ended);
}

TEST_P(udp_flow, a_shutdown_first_delivers_the_datagrams_that_are_queued) {
  constexpr int sent = 100;
  std::atomic<int> count = 0;
  mailbox<read_pause> pauses;
  const channel near = value_of(bootstrap({}, [&](pipeline& p) {
                                  pauses.put(p.channel().pause_reading());
                                  p.add([&](context& ctx, datagram /*message*/) {
                                    if (++count == sent - 1) pauses.put(ctx.pause_reading());
                                  });
                                }).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  for (int each = 0; each < sent; ++each) far.send("x");
  const future<void> ended = loops().shutdown(never_due);
  // In the first pause they wait in the kernel, and in the second the last one waits in the channel.
  for (int pause = 0; pause < 2; ++pause) {
    const read_pause held = pauses.take();
    run_some_turns(near.loop());
    ASSERT_TRUE(near.is_open());
  }
  value_of(ended);
  EXPECT_EQ(count, sent);
  EXPECT_TRUE(outcome_of(near.closed()));
}

TEST_P(udp_flow, a_flood_does_not_hold_up_a_shutdown) {
  const channel flooded =
      value_of(bootstrap({}, [](pipeline& p) {
                 auto source =
                     std::make_shared<plain_socket>(plain_socket::connected(p.channel().local_address()));
                 source->send("x");
                 p.add([source](context& /*ctx*/, datagram /*message*/) { source->send("x"); });
               }).bind("127.0.0.1:0"));
  value_of(loops().shutdown(never_due));
  EXPECT_TRUE(outcome_of(flooded.closed()));
}

TEST_P(udp_flow, a_flood_starves_no_task_timer_or_other_socket) {
  // Each datagram makes two more for the same socket, so that it is never empty.
  std::atomic<int> count = 0;
  const channel flooded = value_of(bootstrap({}, [&](pipeline& p) {
                                     auto source = std::make_shared<plain_socket>(
                                         plain_socket::connected(p.channel().local_address()));
                                     source->send("x");
                                     p.add([&count, source](context& /*ctx*/, datagram /*message*/) {
                                       ++count;
                                       source->send("x");
                                       source->send("x");
                                     });
                                   }).bind("127.0.0.1:0"));
  auto far =
      plain_socket::connected(value_of(bootstrap({}, echo_datagrams).bind("127.0.0.1:0")).local_address());
  EXPECT_TRUE(eventually([&] { return count > 1000; }));
  run_some_turns(flooded.loop());
  far.send("still there?");
  EXPECT_EQ(far.receive().data, "still there?");
  flooded.close();
  value_of(flooded.closed());
}

TEST_P(udp_flow, a_handler_may_abort_in_the_middle_of_a_batch) {
  const channel near = value_of(bootstrap({}, [&](pipeline& p) {
                                  p.add([&](context& ctx, datagram message) {
                                    received.put(std::move(message));
                                    ctx.channel().abort();
                                  });
                                }).bind("127.0.0.1:0"));
  auto far = plain_socket::connected(near.local_address());
  {
    const loop_stall stall(near.loop());
    for (int i = 0; i < 40; ++i) far.send("x");
  }
  EXPECT_EQ(error_of(near.closed()), errc::aborted);
  (void)received.take();
  EXPECT_TRUE(received.empty());
}

TEST_P(udp_flow, errors_that_the_kernel_keeps_neither_fill_the_socket_nor_spin_the_loop) {
  const channel near =
      value_of(bootstrap({.receive_buffer = 2048, .raw = {{IPPROTO_IP, IP_RECVERR, 1}}}).bind("127.0.0.1:0"));
  auto refusing = plain_socket::bound(at("127.0.0.1:0"));
  refusing.connect(refusing.local_address());
  for (int i = 0; i < 10; ++i) {
    near.write(datagram_of("anybody?", refusing.local_address()));
    EXPECT_EQ(errors.take(), std::errc::connection_refused);
  }
  EXPECT_FALSE(is_spinning(near.loop()));
  plain_socket::connected(near.local_address()).send("heard");
  EXPECT_EQ(received.take().data.view(), "heard");
}

TEST_P(udp_flow, a_worker_may_wait_for_a_connect_to_a_name) {
  auto far = plain_socket::bound(at("127.0.0.1:0"));
  const auto names = bootstrap().resolver(fixed_resolver::of({{"peer.test", {"127.0.0.1"}}}));
  worker_group workers(1);
  value_of(workers.submit([&] { names.connect("peer.test", far.local_address().port()).get().write("hi"); }));
  EXPECT_EQ(far.receive().data, "hi");
}

TEST_P(udp_flow, a_connect_to_what_can_be_no_peer_says_so) {
  EXPECT_THAT(error_of(bootstrap().connect("127.0.0.1:0")), says("name a port"));
  EXPECT_THAT(error_of(bootstrap().connect("in-process:shop")), says("no datagrams"));
}

}  // namespace
}  // namespace sluice::test::udp_flow_test
