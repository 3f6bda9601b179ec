#pragma once

// What the clients' tests against real servers have in common.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <list>

#include <sluice/http/client.hpp>

#include "faults/child_process.hpp"
#include "support/reserved_port.hpp"
#include "support/scratch_folder.hpp"
#include "support/temporary_file.hpp"
#include "support/test_pki.hpp"
#include "support/test_server.hpp"

namespace sluice::test {

/// Has a folder, a certificate and two ports for its servers, and a client on two loops for them.
class with_real_servers : public both_pollers {
 protected:
  static constexpr const char* nginx = "/usr/sbin/nginx";

  void SetUp() override {
    if (!std::filesystem::exists(nginx)) GTEST_SKIP() << "nginx is not installed";
    both_pollers::SetUp();
    if (IsSkipped()) return;
    std::filesystem::create_directory(folder / "files");
    const issued leaf = make_leaf(authority_, {.names = {"127.0.0.1"}, .key = key_kind::ec});
    std::ofstream(folder / "identity") << leaf.certificate << leaf.key;
  }

  void TearDown() override {
    loops_.reset();
    programs.clear();
  }

  virtual http::client make_client(loop_group& loops, const tls::client_context& trusting) const = 0;

  /// The first two follow the addresses that it listens on.
  void start_nginx(std::string_view plain, std::string_view under_tls, std::string_view more_settings) {
    std::ofstream(folder / "settings") << nginx_settings;
    std::ofstream(folder / "ports") << "listen " << plain_port.where.to_string() << ' ' << plain
                                    << "; listen " << secure_port.where.to_string() << " ssl " << under_tls
                                    << ';' << more_settings;
    programs.emplace_back(
        [&] { execl(nginx, nginx, "-p", folder.path().c_str(), "-c", "settings", nullptr); });
    start_client();
  }

  /// After the servers, since they are forked while there is no other thread.
  void start_client() {
    if (!eventually([&] { return has_listener(plain_port.where) && has_listener(secure_port.where); }))
      throw std::runtime_error("the server did not start");
    web_ = make_client(loops_.emplace(on_poller({.threads = 2})),
                       tls::client_context({.trust = authority_.certificate}));
  }

  const http::client& web() const { return *web_; }
  std::array<std::string, 2> origins() const {
    return {"http://" + plain_port.where.to_string(), "https://" + secure_port.where.to_string()};
  }

  static http::response awaited(const future<http::response>& pending) {
    if (!pending.wait_for(patience)) throw std::runtime_error("the request did not complete");
    return pending.get();
  }
  http::response fetched(http::client_request asked) const { return awaited(web_->send(std::move(asked))); }

  /// nginx's number for the connection that a GET takes.
  std::string connection_for(const std::string& url) const {
    return fetched({"GET", url}).headers.joined("Connection-Number").value();
  }

  /// Through a redirect, and with and without waiting for a go-ahead. Returns what it has stored.
  std::string expect_stored_and_decompressed(const std::string& origin, http::version spoken) const {
    std::string content = patterned_bytes(300'000, origin.size());
    for (const http::headers& fields : {http::headers{{"Expect", "100-continue"}}, http::headers()})
      EXPECT_EQ(fetched({"PUT", origin + "/moved", fields, file_holding(content)}).status / 100, 2);
    const http::response got = fetched({"GET", origin + "/stored"});
    EXPECT_EQ(got.version, spoken);
    EXPECT_TRUE(got.headers.find("ETag")->starts_with("W/"));  // So nginx marks what it has compressed.
    EXPECT_TRUE(got.body == content);
    EXPECT_EQ(fetched({"HEAD", origin + "/stored"}).body, "");
    return content;
  }

  int status_for_endless_body(const std::string& origin) const {
    source endless([](std::size_t most) { return bytes::wrap(std::string(most, 'x')); });
    return fetched({"PUT", origin + "/large", {{"Content-Length", "1000000000000"}}, std::move(endless)})
        .status;
  }

  reserved_port plain_port;
  reserved_port secure_port;
  scratch_folder folder;
  std::list<child_process> programs;

 private:
  static constexpr std::string_view nginx_settings = R"(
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

  issued authority_ = make_authority({.common_name = "test authority", .key = key_kind::ec});
  std::optional<loop_group> loops_;
  std::optional<http::client> web_;
};

}  // namespace sluice::test
