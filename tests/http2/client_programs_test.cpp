// The client against nginx and nghttpd, on real threads.

#include <set>

#include <sluice/http2/client.hpp>

#include "http/real_servers.hpp"

namespace sluice::test::client_programs_test {
namespace {

constexpr const char* nghttpd = "/usr/sbin/nghttpd";

class http2_client_with_programs : public with_real_servers {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(nghttpd)) GTEST_SKIP() << "nghttpd is not installed";
    with_real_servers::SetUp();
  }

  http::client make_client(loop_group& loops, const tls::client_context& trusting) const override {
    return http2::make_client(loops, {}, {.connections = {.tls = trusting}, .prior_knowledge = true});
  }

  void start_nginx_with(std::string_view settings = {}) { start_nginx("http2", "http2", settings); }

  /// It echoes what is uploaded, with padding, a trailer, small windows and two streams at a time.
  void start_nghttpd() {
    const auto start = [&](const reserved_port& at, const char* key, const char* certificate) {
      programs.emplace_back([&] {
        execl(nghttpd, nghttpd, "-a127.0.0.1", "-d", (folder / "files").c_str(), "--echo-upload", "-b30",
              "-m2", "-w12", "--trailer=last: word", std::to_string(at.where.port()).c_str(), key,
              certificate, nullptr);
      });
    };
    const std::string identity = folder / "identity";
    start(plain_port, "--no-tls", nullptr);
    start(secure_port, identity.c_str(), identity.c_str());
    start_client();
  }

  /// Makes them all at once, and returns how many connections they have used.
  std::size_t connections_for_posts(const std::string& origin, std::size_t count) const {
    std::vector<future<http::response>> pages;
    while (pages.size() < count)
      pages.push_back(web().post(origin + "/echo/" + std::to_string(pages.size()), "text/plain", "body"));
    std::set<std::string> used;
    for (std::size_t index = 0; index < count; ++index) {
      const http::response got = awaited(pages[index]);
      EXPECT_EQ(got.body, "/echo/" + std::to_string(index));
      used.emplace(got.headers.find("Connection-Number").value());
    }
    return used.size();
  }
};
ON_BOTH_POLLERS(http2_client_with_programs);

TEST_P(http2_client_with_programs, stores_a_file_in_nginx_through_a_redirect_and_gets_it_back_decompressed) {
  start_nginx_with();
  for (const std::string& origin : origins()) {
    expect_stored_and_decompressed(origin, http::version::http_2);
    EXPECT_EQ(status_for_endless_body(origin), 413);
  }
}

TEST_P(http2_client_with_programs, loses_no_post_to_nginx_going_away_after_a_few) {
  start_nginx_with("keepalive_requests 5;");
  for (const std::string& origin : origins()) EXPECT_GE(connections_for_posts(origin, 40), 8);
}

TEST_P(http2_client_with_programs, falls_back_where_nginx_has_only_http_1_1) {
  start_nginx("http2", "", "");
  EXPECT_EQ(fetched({"GET", origins()[1] + "/echo/"}).version, http::version::http_1_1);
}

TEST_P(http2_client_with_programs, gives_each_of_several_threads_its_own_answers_from_one_connection) {
  start_nginx_with("http2_max_concurrent_streams 64;");
  for (const std::string& origin : origins()) {
    const std::string first = connection_for(origin + "/echo/");
    std::vector<std::jthread> callers;
    for (std::size_t caller = 0; caller < 4; ++caller) {
      callers.emplace_back([&, caller] {
        for (int count = 0; count < 10; ++count) {
          const std::string path = "/echo/" + std::to_string(caller) + '/' + std::to_string(count);
          web().get(origin + "/echo/cancelled").cancel();
          (void)web().open({"GET", origin + "/echo/dropped"});
          EXPECT_EQ(fetched({"GET", origin + path}).body, path);
        }
      });
    }
    callers.clear();
    EXPECT_EQ(connection_for(origin + "/echo/"), first);
  }
}

TEST_P(http2_client_with_programs, gets_its_uploads_back_from_nghttpd) {
  start_nghttpd();
  for (const std::string& origin : origins()) {
    // nghttpd may reset a body that was sent before its smaller window was known (RFC 9113, section 6.9.3).
    EXPECT_EQ(fetched({"GET", origin + "/missing"}).status, 404);
    std::vector<std::pair<std::string, future<http::response>>> uploads;
    for (const std::size_t size : {300'000U, 1U, 20'000U, 4096U, 70'000U}) {
      const std::string content = patterned_bytes(size, size);
      uploads.emplace_back(content, web().post(origin + "/", "text/plain", content));
    }
    for (const auto& [content, pending] : uploads) {
      const http::response got = awaited(pending);
      EXPECT_TRUE(got.body == content);
      EXPECT_EQ(got.trailers.find("last"), "word");
    }
  }
}

}  // namespace
}  // namespace sluice::test::client_programs_test
