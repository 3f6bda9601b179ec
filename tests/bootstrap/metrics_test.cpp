// What channels count, each for itself and together for their loop.

#include <sluice/loop/metrics.hpp>

#include <gmock/gmock.h>

#include <stdexcept>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/bootstrap/datagram_bootstrap.hpp>
#include <sluice/bootstrap/relay.hpp>

#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::metrics_test {
namespace {

class channel_metrics : public both_pollers {};
ON_BOTH_POLLERS(channel_metrics);

TEST_P(channel_metrics, count_each_byte_once_for_the_channel_and_for_its_loop) {
  test_server server(on_poller(), [](pipeline& p) {
    p.add([](context& ctx, bytes input) { ctx.write(input.to_string() + input.to_string()); });
  });
  for (const std::size_t size : {5U, 20'000U}) {
    auto [far, near] = server.connect();
    far.send(std::string(size, 'x'));
    far.send_fin();
    far.read_to_end();
    value_of(near.closed());
    EXPECT_EQ(near.received_bytes(), size);
    EXPECT_EQ(near.sent_bytes(), 2 * size);
  }
  const loop_metrics counted = metrics_of(server.loops()[0]);
  EXPECT_EQ(counted.received_bytes, 20'005);
  EXPECT_EQ(counted.sent_bytes, 40'010);
}

TEST_P(channel_metrics, tell_how_connections_began_and_ended) {
  const log_capture log;
  test_server server(on_poller(), [](pipeline& p) {
    p.add([](context& /*ctx*/, const bytes& /*input*/) { throw std::runtime_error("a bug"); });
  });
  auto clean = server.connect();
  auto reset = server.connect();
  auto failing = server.connect();
  const channel client =
      value_of(client_bootstrap(server.loops()).pipeline(discard_input).connect(server.local_address()));
  ASSERT_TRUE(eventually([&] { return metrics_of(server.loops()[0]).open_connections == 5; }));

  clean.far.close();
  reset.far.reset();
  failing.far.send("x");
  for (const connected_pair* each : {&clean, &reset, &failing}) (void)outcome_of(each->near.closed());
  const loop_metrics counted = metrics_of(server.loops()[0]);
  EXPECT_EQ(counted.accepted_connections, 4);
  EXPECT_EQ(counted.client_connections, 1);
  EXPECT_EQ(counted.open_connections, 2);
  EXPECT_EQ(counted.failed_connections, 2);
  EXPECT_EQ(counted.errors, 1);
}

TEST_P(channel_metrics, show_the_output_that_a_slow_peer_has_not_taken) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const auto queued = [&] { return metrics_of(server.loops()[0]).queued_bytes; };
  near.write(std::string(more_than_a_socket_holds, 'x'));
  EXPECT_TRUE(eventually([&] { return queued() != 0 && queued() == near.queued_bytes(); }));
  far.read(more_than_a_socket_holds);
  EXPECT_TRUE(eventually([&] { return queued() == 0; }));
}

TEST_P(channel_metrics, count_what_a_relay_splices) {
  test_server origin(on_poller(), discard_input);
  test_server proxy(on_poller(), [&](pipeline& p) {
    (void)relay(p.channel(), client_bootstrap(p.channel().loop()), endpoint(origin.local_address()));
  });
  auto [far, near] = proxy.connect();
  far.send(std::string(more_than_a_socket_holds, 'x'));
  far.send_fin();
  far.read_to_end();
  value_of(near.closed());
  EXPECT_EQ(near.received_bytes(), more_than_a_socket_holds);
  EXPECT_EQ(metrics_of(proxy.loops()[0]).sent_bytes, more_than_a_socket_holds);
}

TEST_P(channel_metrics, count_the_bytes_of_datagrams_and_no_connection) {
  loop_group loops(on_poller());
  const channel receiver =
      value_of(datagram_bootstrap(loops)
                   .pipeline([](pipeline& p) { p.add([](context&, const datagram&) {}); })
                   .bind("127.0.0.1:0"));
  const channel sender = value_of(datagram_bootstrap(loops).connect(receiver.local_address()));
  sender.write("seven b");
  EXPECT_TRUE(eventually([&] { return receiver.received_bytes() == 7 && sender.sent_bytes() == 7; }));
  EXPECT_EQ(metrics_of(loops[0]).open_connections, 0);
}

}  // namespace
}  // namespace sluice::test::metrics_test
