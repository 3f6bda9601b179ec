// The client against a real server, on real threads.

#include <set>

#include "http/real_servers.hpp"

namespace sluice::test::client_nginx_test {
namespace {

using namespace std::chrono_literals;

class http_client_with_nginx : public with_real_servers {
 protected:
  void SetUp() override {
    with_real_servers::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    start_nginx("", "",
                "location = /brief { keepalive_timeout 5ms; return 200 ok; }"
                "location = /thrice { keepalive_requests 3; return 200 ok; }");
  }

  http::client make_client(loop_group& loops, const tls::client_context& trusting) const override {
    return http::client(loops, {}, {.pool = {.max_connections = 4}, .tls = trusting});
  }
};
ON_BOTH_POLLERS(http_client_with_nginx);

TEST_P(http_client_with_nginx, stores_a_file_through_a_redirect_and_gets_it_back_decompressed) {
  for (const std::string& origin : origins()) {
    const std::string content = expect_stored_and_decompressed(origin, http::version::http_1_1);
    EXPECT_EQ(fetched({"GET", origin + "/stored", {{"Range", "bytes=5-9"}}}).body, content.substr(5, 5));
  }
}

TEST_P(http_client_with_nginx, gets_the_refusal_of_a_body_that_never_ends) {
  for (const std::string& origin : origins()) EXPECT_EQ(status_for_endless_body(origin), 413);
}

TEST_P(http_client_with_nginx, keeps_a_connection_for_as_long_as_the_server_does) {
  for (const std::string& origin : origins()) {
    const std::string first = connection_for(origin + "/thrice");
    EXPECT_EQ(connection_for(origin + "/thrice"), first);
    EXPECT_EQ(connection_for(origin + "/thrice"), first);
    EXPECT_NE(connection_for(origin + "/thrice"), first);

    // The pauses are around the server's timeout, so some requests cross its close.
    std::set<std::string> used;
    for (auto pause = 4000us; used.size() < 8; pause += 100us) {
      used.insert(connection_for(origin + "/brief"));
      std::this_thread::sleep_for(pause);
    }
  }
}

TEST_P(http_client_with_nginx, gives_each_of_several_threads_its_own_answers) {
  std::vector<std::jthread> callers;
  for (std::size_t caller = 0; caller < 4; ++caller) {
    callers.emplace_back([this, caller] {
      const std::string origin = origins().at(caller % 2);
      for (int count = 0; count < 20; ++count) {
        const std::string path = "/echo/" + std::to_string(caller) + '/' + std::to_string(count);
        web().get(origin + "/echo/cancelled").cancel();
        (void)web().open({"GET", origin + "/echo/dropped"});
        http::response_stream stream = web().open({"GET", origin + path}).get();
        std::string body;
        while (const std::optional<bytes> piece = stream.read().get()) body += piece->view();
        EXPECT_EQ(body, path);
      }
    });
  }
}

}  // namespace
}  // namespace sluice::test::client_nginx_test
