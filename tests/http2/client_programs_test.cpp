// The client against nginx and nghttpd, on real threads.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <list>
#include <set>

#include <sluice/http2/client.hpp>

#include "faults/child_process.hpp"
#include "support/reserved_port.hpp"
#include "support/temporary_file.hpp"
#include "support/test_pki.hpp"
#include "support/test_server.hpp"

namespace sluice::test::client_programs_test {
namespace {

constexpr const char* nginx = "/usr/sbin/nginx";
constexpr const char* nghttpd = "/usr/sbin/nghttpd";

constexpr std::string_view nginx_settings = R"(
daemon off; master_process off; pid pid; error_log log;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  ssl_certificate identity; ssl_certificate_key identity;
  root files; dav_methods PUT; client_max_body_size 4m;
  gzip on; gzip_types *;
  add_header Connection-Number $connection;
  server {
    include ports;
    location = /moved { return 307 /stored; }
    location /echo/ { return 200 $uri; }
  }
})";

class http2_client_with_programs : public both_pollers {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(nginx) || !std::filesystem::exists(nghttpd))
      GTEST_SKIP() << "nginx or nghttpd is not installed";
    both_pollers::SetUp();
    if (IsSkipped()) return;
    std::string pattern = std::filesystem::temp_directory_path() / "sluice-http2-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    std::filesystem::create_directory(folder_ / "files");
    const issued leaf = make_leaf(authority_, {.names = {"127.0.0.1"}, .key = key_kind::ec});
    std::ofstream(folder_ / "identity") << leaf.certificate << leaf.key;
  }

  void TearDown() override {
    loops_.reset();
    programs_.clear();
    if (!folder_.empty()) std::filesystem::remove_all(folder_);
  }

  void start_nginx(std::string_view more_settings = {}, std::string_view under_tls = "http2") {
    std::ofstream(folder_ / "settings") << nginx_settings;
    std::ofstream(folder_ / "ports") << "listen " << plain_.where.to_string() << " http2; listen "
                                     << secure_.where.to_string() << " ssl " << under_tls << ';'
                                     << more_settings;
    programs_.emplace_back([&] { execl(nginx, nginx, "-p", folder_.c_str(), "-c", "settings", nullptr); });
    start_client();
  }

  /// It echoes what is uploaded, with padding, a trailer, small windows and two streams at a time.
  void start_nghttpd() {
    const auto start = [&](const reserved_port& at, const char* key, const char* certificate) {
      programs_.emplace_back([&] {
        execl(nghttpd, nghttpd, "-a127.0.0.1", "-d", (folder_ / "files").c_str(), "--echo-upload", "-b30",
              "-m2", "-w12", "--trailer=last: word", std::to_string(at.where.port()).c_str(), key,
              certificate, nullptr);
      });
    };
    const std::string identity = folder_ / "identity";
    start(plain_, "--no-tls", nullptr);
    start(secure_, identity.c_str(), identity.c_str());
    start_client();
  }

  const http::client& web() const { return *web_; }
  std::array<std::string, 2> origins() const {
    return {"http://" + plain_.where.to_string(), "https://" + secure_.where.to_string()};
  }

  static http::response awaited(const future<http::response>& pending) {
    if (!pending.wait_for(patience)) throw std::runtime_error("the request did not complete");
    return pending.get();
  }
  http::response fetched(http::client_request asked) const { return awaited(web_->send(std::move(asked))); }

  /// Makes them all at once, and returns how many connections they have used.
  std::size_t connections_for_posts(const std::string& origin, std::size_t count) const {
    std::vector<future<http::response>> pages;
    while (pages.size() < count)
      pages.push_back(web_->post(origin + "/echo/" + std::to_string(pages.size()), "text/plain", "body"));
    std::set<std::string> used;
    for (std::size_t index = 0; index < count; ++index) {
      const http::response got = awaited(pages[index]);
      EXPECT_EQ(got.body, "/echo/" + std::to_string(index));
      used.emplace(got.headers.find("Connection-Number").value());
    }
    return used.size();
  }

 private:
  void start_client() {
    if (!eventually([&] { return has_listener(plain_.where) && has_listener(secure_.where); }))
      throw std::runtime_error("the server did not start");
    web_ = http2::make_client(loops_.emplace(on_poller({.threads = 2})), {},
                              {.connections = {.tls = tls::client_context({.trust = authority_.certificate})},
                               .prior_knowledge = true});
  }

  issued authority_ = make_authority({.common_name = "test authority", .key = key_kind::ec});
  reserved_port plain_;
  reserved_port secure_;
  std::filesystem::path folder_;
  std::list<child_process> programs_;
  std::optional<loop_group> loops_;
  std::optional<http::client> web_;
};
ON_BOTH_POLLERS(http2_client_with_programs);

TEST_P(http2_client_with_programs, stores_a_file_in_nginx_through_a_redirect_and_gets_it_back_decompressed) {
  start_nginx();
  for (const std::string& origin : origins()) {
    const std::string content = patterned_bytes(300'000, origin.size());
    for (const http::headers& fields : {http::headers{{"Expect", "100-continue"}}, http::headers()}) {
      EXPECT_EQ(fetched({"PUT", origin + "/moved", fields, file_holding(content)}).status / 100, 2);
    }
    const http::response got = fetched({"GET", origin + "/stored"});
    EXPECT_EQ(got.version, http::version::http_2);
    EXPECT_TRUE(got.headers.find("ETag")->starts_with("W/"));  // So nginx marks what it has compressed.
    EXPECT_TRUE(got.body == content);
    EXPECT_EQ(fetched({"HEAD", origin + "/stored"}).body, "");

    source endless([](std::size_t most) { return bytes::wrap(std::string(most, 'x')); });
    EXPECT_EQ(
        fetched({"PUT", origin + "/large", {{"Content-Length", "1000000000000"}}, std::move(endless)}).status,
        413);
  }
}

TEST_P(http2_client_with_programs, loses_no_post_to_nginx_going_away_after_a_few) {
  start_nginx("keepalive_requests 5;");
  for (const std::string& origin : origins()) EXPECT_GE(connections_for_posts(origin, 40), 8);
}

TEST_P(http2_client_with_programs, falls_back_where_nginx_has_only_http_1_1) {
  start_nginx({}, "");
  EXPECT_EQ(fetched({"GET", origins()[1] + "/echo/"}).version, http::version::http_1_1);
}

TEST_P(http2_client_with_programs, gives_each_of_several_threads_its_own_answers_from_one_connection) {
  start_nginx("http2_max_concurrent_streams 64;");
  for (const std::string& origin : origins()) {
    const auto connection_number = [&] {
      return *fetched({"GET", origin + "/echo/"}).headers.joined("Connection-Number");
    };
    const std::string first = connection_number();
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
    EXPECT_EQ(connection_number(), first);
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
