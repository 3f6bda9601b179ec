// What a plain GET through the router may cost over HTTP/2.

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <sluice/http2/serve.hpp>

#include "budgets/heap_counter.hpp"
#include "http2/server_transcript.hpp"
#include "support/test_server.hpp"

namespace sluice::test::http2_test {
namespace {

class http2_budget : public both_pollers {};
ON_BOTH_POLLERS(http2_budget);

unsigned segments_received(const peer& far) {
  tcp_info info{};
  socklen_t size = sizeof info;
  EXPECT_EQ(getsockopt(far.number(), IPPROTO_TCP, TCP_INFO, &info, &size), 0);
  return info.tcpi_data_segs_in;
}

TEST_P(http2_budget, a_batch_of_gets_allocates_nothing_and_takes_one_send) {
  constexpr unsigned batch_size = 16;
  std::atomic<std::size_t> allocations = 0;
  http::router routes;
  routes.get("/plaintext", [&](const http::request& /*asked*/) {
    allocations = heap_use_of_this_thread().allocations;
    return http::response(200, "text/plain", "Hello, World!");
  });
  test_server server(on_poller(), http2::serve(routes));
  peer far(server.local_address());
  far.send(h2::opening());

  h2::transcript heard;
  unsigned next_id = 1;
  const auto allocations_after = [&](int batches) {
    for (; batches != 0; --batches) {
      far.send(h2::for_streams(next_id, batch_size, [](unsigned id) { return h2::get(id, "/plaintext"); }));
      for (unsigned left = batch_size; left != 0; --left, next_id += 2) {
        while (!heard.streams[next_id].has_ended) {
          const std::string header = far.read(9);
          heard.add(header + far.read(static_cast<unsigned char>(header.at(2))));
        }
        EXPECT_EQ(heard.streams[next_id].summary(), "200 Hello, World!");
      }
    }
    return allocations.load();
  };

  // Pools grow until they have met the largest demand. A cost of each request or turn is in every round.
  std::size_t fewest = SIZE_MAX;
  for (int round = 0; round < 10 && fewest != 0; ++round) {
    const std::size_t before = allocations_after(1);
    fewest = std::min(fewest, allocations_after(20) - before);
  }
  EXPECT_EQ(fewest, 0U);

  const unsigned before = segments_received(far);
  allocations_after(10);
  EXPECT_EQ(segments_received(far) - before, 10U);
}

}  // namespace
}  // namespace sluice::test::http2_test
