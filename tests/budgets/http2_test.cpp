// What a plain GET through the router may cost over HTTP/2.

#include <sluice/http2/serve.hpp>

#include "budgets/counts.hpp"
#include "http2/server_transcript.hpp"
#include "support/test_server.hpp"

namespace sluice::test::http2_test {
namespace {

class http2_budget : public both_pollers {};
ON_BOTH_POLLERS(http2_budget);

TEST_P(http2_budget, a_batch_of_gets_allocates_nothing_and_takes_one_send) {
  constexpr unsigned batch_size = 16;
  http::router routes;
  routes.get("/plaintext", [](const http::request& /*asked*/) {
    return http::response(200, "text/plain", "Hello, World!");
  });
  test_server server(on_poller(), http2::serve(routes));
  peer far(server.local_address());
  far.send(h2::opening());

  h2::transcript heard;
  unsigned next_id = 1;
  const auto ask = [&] {
    far.send(h2::for_streams(next_id, batch_size, [](unsigned id) { return h2::get(id, "/plaintext"); }));
    for (unsigned left = batch_size; left != 0; --left, next_id += 2) {
      while (!heard.streams[next_id].has_ended) {
        const std::string header = far.read(9);
        heard.add(header + far.read(static_cast<unsigned char>(header.at(2))));
      }
      EXPECT_EQ(heard.streams[next_id].summary(), "200 Hello, World!");
    }
  };
  EXPECT_EQ(fewest_allocations(server.loops()[0], 20, ask), 0U);

  const unsigned before = segments_received_by(far);
  for (int i = 0; i < 10; ++i) ask();
  EXPECT_EQ(segments_received_by(far) - before, 10U);
}

}  // namespace
}  // namespace sluice::test::http2_test
