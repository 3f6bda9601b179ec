#include <sluice/http/client_tunnel.hpp>

#include <gmock/gmock.h>

#include <sluice/http/status.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::http_tunnel_test {
namespace {

using testing::check_splits;
using ::testing::ElementsAre;
using testing::embedded_channel;
using ::testing::HasSubstr;
using ::testing::Not;

pipeline_builder tunnel_to(std::string_view where, const http::tunnel_options& options = {}) {
  return [=](pipeline& p) { p.add(http::client_tunnel(endpoint::parse(where).value(), options)); };
}

std::string request_by(const proxy_hop& proxy) {
  return embedded_channel([&](pipeline& p) { proxy.add_handlers(p, endpoint::parse("a.test:1").value()); })
      .sent();
}

error failure_for(const std::string& answer, const http::tunnel_options& options = {}) {
  embedded_channel client(tunnel_to("db.test:443", options));
  client.receive(answer);
  return client.next_error().value_or(error(std::error_code(), "no error"));
}

TEST(http_tunnel, asks_for_the_host_and_port_with_the_users_fields) {
  EXPECT_EQ(embedded_channel(tunnel_to("Db.Test:443")).sent(),
            "CONNECT db.test:443 HTTP/1.1\r\nHost: db.test:443\r\n\r\n");
  EXPECT_EQ(embedded_channel(tunnel_to("[fd00::1]:80", {.headers = {{"User-Agent", "test"}}})).sent(),
            "CONNECT [fd00::1]:80 HTTP/1.1\r\nHost: [fd00::1]:80\r\nUser-Agent: test\r\n\r\n");
}

TEST(http_tunnel, logs_in_as_rfc_7617_shows_from_options_or_the_url) {
  const auto has_login = HasSubstr("\r\nProxy-Authorization: Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==\r\n");
  EXPECT_THAT(request_by(http::proxy("http://p.test:3128", {.user = "Aladdin", .password = "open sesame"})),
              has_login);
  const proxy_hop from_url = http::proxy("http://Aladdin:open%20sesame@p.test/");
  EXPECT_THAT(request_by(from_url), has_login);
  EXPECT_EQ(from_url.server.to_string(), "p.test:80");
}

TEST(http_tunnel, opens_at_any_2xx_and_takes_all_behind_its_head_for_data_at_any_split) {
  for (const std::string head :
       {"HTTP/1.0 200 Connection established\r\n\r\n", "HTTP/1.1 204\n\n",
        "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"}) {
    const auto build = [](pipeline& p) {
      tunnel_to("db.test:443")(p);
      p.add([](context& ctx, bytes data) {
        for (const char each : data.view()) ctx.pass(std::string(1, each));
      });
    };
    EXPECT_THAT(check_splits(build, head + "\r\nx"), ElementsAre("\r", "\n", "x")) << head;
  }
}

TEST(http_tunnel, names_the_status_of_a_refusal_and_nothing_that_the_proxy_wrote) {
  using enum std::errc;
  for (const auto& [status, code] : {std::pair(407, permission_denied),
                                     {403, operation_not_permitted},
                                     {504, timed_out},
                                     {502, connection_refused},
                                     {302, connection_refused},
                                     {101, connection_refused}}) {
    const error failure =
        failure_for("HTTP/1.1 " + std::to_string(status) + " secret\r\nA: secret\r\n\r\nsecret");
    EXPECT_EQ(failure, code) << status;
    EXPECT_EQ(failure.message(), "HTTP tunnel to db.test:443: the proxy answered " + std::to_string(status) +
                                     " " + std::string(http::reason_of(status)));
    EXPECT_FALSE(http::status_of(failure));
  }
}

TEST(http_tunnel, fails_for_an_answer_that_is_no_http_or_one_byte_too_long) {
  EXPECT_EQ(failure_for("\5"), errc::malformed);
  const std::string head = "HTTP/1.1 200 OK\r\nVia: proxy\r\n\r\n";
  EXPECT_EQ(failure_for(head + "data", {.max_head = head.size()}), std::error_code());
  EXPECT_EQ(failure_for(head + "data", {.max_head = head.size() - 1}), errc::too_long);
}

TEST(http_proxy, refuses_bad_settings_at_once_and_shows_no_password) {
  for (const auto& [where, options] : std::vector<std::pair<std::string, http::tunnel_options>>{
           {"ada:secret@p.test:3128", {}},
           {"socks5://ada:secret@p.test:1080", {}},
           {"http://ada:secret/1@p.test", {}},
           {"http://ada:1/secret@p.test", {}},
           {"http://ada:1#secret@p.test", {}},
           {"http://ada:secret@p.test", {.user = "other"}},
           {"http://p.test", {.password = "secret"}},
           {"http://p.test", {.user = "a:da", .password = "secret"}},
           {"http://p.test", {.user = "ada", .password = "secret\n"}},
           {"http://p.test", {.headers = {{"Content-Length", "1"}}}},
           {"http://p.test", {.max_head = 0}}}) {
    const error failure = thrown_by([&] { http::proxy(where, options); });
    EXPECT_EQ(failure, std::errc::invalid_argument) << where;
    EXPECT_THAT(failure.message(), Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace sluice::test::http_tunnel_test
