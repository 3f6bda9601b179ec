// The client against a real server, on real threads.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <set>

#include <sluice/http/client.hpp>

#include "faults/child_process.hpp"
#include "support/reserved_port.hpp"
#include "support/temporary_file.hpp"
#include "support/test_pki.hpp"
#include "support/test_server.hpp"

namespace sluice::test::client_nginx_test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view nginx_settings = R"(
daemon off; master_process off; pid pid; error_log log;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    include ports;
    ssl_certificate identity; ssl_certificate_key identity;
    root files; dav_methods PUT; client_max_body_size 4m;
    gzip on; gzip_types *;
    add_header Connection-Number $connection;
    location = /moved { return 307 /stored; }
    location = /brief { keepalive_timeout 5ms; return 200 ok; }
    location = /thrice { keepalive_requests 3; return 200 ok; }
    location /echo/ { return 200 $uri; }
  }
})";

class http_client_with_nginx : public both_pollers {
 protected:
  static constexpr const char* program = "/usr/sbin/nginx";

  void SetUp() override {
    if (!std::filesystem::exists(program)) GTEST_SKIP() << "nginx is not installed";
    both_pollers::SetUp();
    if (IsSkipped()) return;
    std::string pattern = std::filesystem::temp_directory_path() / "sluice-nginx-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder_ = pattern;
    std::filesystem::create_directory(folder_ / "files");
    const issued authority = make_authority({.common_name = "test authority", .key = key_kind::ec});
    const issued leaf = make_leaf(authority, {.names = {"localhost", "127.0.0.1"}, .key = key_kind::ec});
    std::ofstream(folder_ / "identity") << leaf.certificate << leaf.key;
    std::ofstream(folder_ / "settings") << nginx_settings;
    std::ofstream(folder_ / "ports") << "listen " << plain_.where.to_string() << "; listen "
                                     << secure_.where.to_string() << " ssl;";
    nginx_.emplace([&] { execl(program, program, "-p", folder_.c_str(), "-c", "settings", nullptr); });
    ASSERT_TRUE(eventually([&] { return has_listener(plain_.where) && has_listener(secure_.where); }));

    loop_options options = on_poller();
    options.threads = 2;
    web_.emplace(loops_.emplace(options), http::client_options(),
                 http::connection_options{.pool = {.max_connections = 4},
                                          .tls = tls::client_context({.trust = authority.certificate})});
  }

  void TearDown() override {
    loops_.reset();
    nginx_.reset();
    if (!folder_.empty()) std::filesystem::remove_all(folder_);
  }

  const http::client& web() const { return *web_; }
  std::array<std::string, 2> origins() const {
    return {"http://" + plain_.where.to_string(), "https://" + secure_.where.to_string()};
  }

  http::response fetched(http::client_request asked) const {
    const future<http::response> pending = web_->send(std::move(asked));
    if (!pending.wait_for(patience)) throw std::runtime_error("the request did not complete");
    return pending.get();
  }

  std::string connection_for(const std::string& url) const {
    return std::string(fetched({"GET", url}).headers.find("Connection-Number").value());
  }

 private:
  reserved_port plain_;
  reserved_port secure_;
  std::filesystem::path folder_;
  std::optional<child_process> nginx_;
  std::optional<loop_group> loops_;
  std::optional<http::client> web_;
};
ON_BOTH_POLLERS(http_client_with_nginx);

TEST_P(http_client_with_nginx, stores_a_file_through_a_redirect_and_gets_it_back_decompressed) {
  for (const std::string& origin : origins()) {
    const std::string content = patterned_bytes(300'000, origin.size());
    for (const http::headers& fields : {http::headers{{"Expect", "100-continue"}}, http::headers()}) {
      EXPECT_EQ(fetched({"PUT", origin + "/moved", fields, file_holding(content)}).status / 100, 2);
    }
    const http::response got = fetched({"GET", origin + "/stored"});
    EXPECT_TRUE(got.headers.find("ETag")->starts_with("W/"));  // So nginx marks what it has compressed.
    EXPECT_TRUE(got.body == content);
    EXPECT_EQ(fetched({"GET", origin + "/stored", {{"Range", "bytes=5-9"}}}).body, content.substr(5, 5));
    EXPECT_EQ(fetched({"HEAD", origin + "/stored"}).body, "");
  }
}

TEST_P(http_client_with_nginx, gets_the_refusal_of_a_body_that_never_ends) {
  for (const std::string& origin : origins()) {
    source endless([](std::size_t most) { return bytes::wrap(std::string(most, 'x')); });
    EXPECT_EQ(
        fetched({"PUT", origin + "/large", {{"Content-Length", "1000000000000"}}, std::move(endless)}).status,
        413);
  }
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
