// What a plain GET through the router may cost.

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <sluice/http/router.hpp>

#include "budgets/heap_counter.hpp"
#include "http/answers.hpp"
#include "support/test_server.hpp"

namespace sluice::test::http_test {
namespace {

class http_budget : public both_pollers {};
ON_BOTH_POLLERS(http_budget);

TEST_P(http_budget, a_batch_of_pipelined_gets_allocates_nothing_and_takes_one_send) {
  constexpr std::size_t batch_size = 16;
  std::atomic<std::size_t> allocations = 0;
  http::router routes;
  routes.get("/plaintext", [&](const http::request& /*asked*/) {
    allocations = heap_use_of_this_thread().allocations;
    return http::response(200, "text/plain", "Hello, World!");
  });
  test_server server(on_poller(), http::serve(routes));
  peer far(server.local_address());

  std::string batch;
  for (std::size_t i = 0; i < batch_size; ++i) batch += "GET /plaintext HTTP/1.1\r\nHost: localhost\r\n\r\n";
  constexpr std::size_t answer_size = 115;
  unsigned batches = 0;
  const auto allocations_after = [&](int count) {
    for (; count != 0; --count, ++batches) {
      far.send(batch);
      EXPECT_EQ(answers_in(far.read(batch_size * answer_size)),
                std::vector<std::string>(batch_size, "200 Hello, World!"));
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

  tcp_info info{};
  socklen_t size = sizeof info;
  ASSERT_EQ(getsockopt(far.number(), IPPROTO_TCP, TCP_INFO, &info, &size), 0);
  EXPECT_EQ(info.tcpi_data_segs_in, batches);
}

}  // namespace
}  // namespace sluice::test::http_test
