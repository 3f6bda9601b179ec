// What a plain GET through the router may cost.

#include <sluice/http/serve.hpp>

#include "budgets/counts.hpp"
#include "http/answers.hpp"
#include "support/test_server.hpp"

namespace sluice::test::http_test {
namespace {

class http_budget : public both_pollers {};
ON_BOTH_POLLERS(http_budget);

TEST_P(http_budget, a_batch_of_pipelined_gets_allocates_nothing_and_takes_one_send) {
  constexpr std::size_t batch_size = 16;
  http::router routes;
  routes.get("/plaintext", [](const http::request& /*asked*/) {
    return http::response(200, "text/plain", "Hello, World!");
  });
  test_server server(on_poller(), http::serve(routes));
  peer far(server.local_address());

  std::string batch;
  for (std::size_t i = 0; i < batch_size; ++i) batch += "GET /plaintext HTTP/1.1\r\nHost: localhost\r\n\r\n";
  constexpr std::size_t answer_size = 115;
  unsigned batches = 0;
  const auto ask = [&] {
    ++batches;
    far.send(batch);
    EXPECT_EQ(answers_in(far.read(batch_size * answer_size)),
              std::vector<std::string>(batch_size, "200 Hello, World!"));
  };
  EXPECT_EQ(fewest_allocations(server.loops()[0], 20, ask), 0U);
  EXPECT_EQ(segments_received_by(far), batches);
}

}  // namespace
}  // namespace sluice::test::http_test
