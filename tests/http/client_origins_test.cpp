// Where a request may go: redirects and TLS.

#include "http/client_stage.hpp"
#include "support/test_pki.hpp"

namespace sluice::test::client_origins_test {
namespace {

std::string redirect(int status, const std::string& location) {
  return answer("", "Location: " + location + "\r\n", status);
}

TEST(http_client_redirect, changes_the_method_and_drops_the_body_as_rfc_9110_says) {
  on_a_calm_network([](stage& s) {
    far_end& end = s.warm_up(s.web);
    const auto next_request = [&](const std::string& method, int status) {
      const auto page = s.web.send({method, "http://10.0.0.1/a/b", {{"Content-Type", "x"}}, "@"});
      end.read_through("@");
      end.send(redirect(status, "c?d"));
      std::string again = end.head();
      if (again.contains("Content-")) again += end.read(1);
      end.send(answer(""));
      EXPECT_EQ(page.get().status, 200);
      return again;
    };
    const auto only_gets = AllOf(StartsWith("GET /a/c?d "), Not(HasSubstr("Content-")));
    const auto repeats = [](const std::string& method) {
      return AllOf(StartsWith(method + " /a/c?d "), HasSubstr("Content-Type: x"), EndsWith("@"));
    };
    for (const int status : {301, 302, 303}) EXPECT_THAT(next_request("POST", status), only_gets);
    for (const int status : {307, 308}) EXPECT_THAT(next_request("POST", status), repeats("POST"));
    for (const int status : {301, 302}) EXPECT_THAT(next_request("PUT", status), repeats("PUT"));
    EXPECT_THAT(next_request("PUT", 303), only_gets);
    EXPECT_THAT(next_request("HEAD", 303), StartsWith("HEAD /a/c?d "));
    EXPECT_EQ(s.server.connections(), 1U);
  });
}

TEST(http_client_redirect, carries_credentials_and_unknown_fields_only_within_their_origin) {
  on_a_rough_network([](stage& s) {
    scripted_server other(s.sim, s.loops, "10.0.0.1:81");
    const http::headers fields{{"Host", "h"},
                               {"Cookie", "c"},
                               {"Proxy-Authorization", "p"},
                               {"X-Api-Key", "k"},
                               {"Range", "bytes=1-"}};
    const auto opened = s.web.open({"GET", "http://me:pw@10.0.0.1/#top", fields});
    far_end& own = s.server.accept();
    const std::string first = own.reply(redirect(302, "http://10.0.0.1/"));
    EXPECT_THAT(first, AllOf(HasSubstr(std::string(fields.text())), HasSubstr("Authorization: Basic")));
    EXPECT_EQ(own.reply(redirect(302, "http://you:pw@10.0.0.1:81/")), first);
    const std::string harmless = "\r\nRange: bytes=1-\r\nUser-Agent: sluice\r\n\r\n";
    EXPECT_EQ(other.accept().reply(redirect(302, "//10.0.0.1/back")),
              "GET / HTTP/1.1\r\nHost: 10.0.0.1:81" + harmless);
    EXPECT_EQ(own.reply(answer("")), "GET /back HTTP/1.1\r\nHost: 10.0.0.1" + harmless);
    EXPECT_EQ(opened.get().url().to_string(), "http://10.0.0.1/back#top");
  });
}

TEST(http_client_redirect, is_followed_only_so_often) {
  on_a_calm_network([](stage& s) {
    const auto page = s.web.get(home_url);
    far_end& end = s.server.accept();
    for (int count = 0; count < 11; ++count) EXPECT_THAT(end.reply(redirect(301, "/")), StartsWith("GET"));
    EXPECT_EQ(failure_of(page), std::errc::too_many_links);
  });
}

TEST(http_client_redirect, has_its_own_retries) {
  on_a_calm_network([](stage& s) {
    const auto page = http::client(s.loops, {.max_retries = 1}).get(home_url);
    for (int count = 0; count < 3; ++count) {
      far_end& end = s.server.accept();
      end.reply(redirect(302, "/"));
      end.is_dead = true;
    }
    s.server.accept().reply(answer("there"));
    EXPECT_EQ(body_of(page), "there");
  });
}

TEST(http_client_redirect, fails_if_it_cannot_be_followed_and_is_a_response_if_it_names_no_place) {
  on_a_rough_network([](stage& s) {
    const auto elsewhere = s.web.get(home_url);
    s.server.accept().reply(redirect(302, "ftp://10.0.0.1/"));
    EXPECT_EQ(failure_of(elsewhere), errc::malformed);
    const auto streamed = s.web.send({"PUT", home_url, {}, in_pieces("ab", 1)});
    s.server.accept().reply(redirect(307, "/"));
    EXPECT_EQ(failure_of(streamed), std::errc::not_supported);
    const auto nowhere = s.web.get(home_url);
    s.server.accept().reply(answer("", "", 302));
    EXPECT_EQ(nowhere.get().status, 302);
  });
}

TEST(http_client_redirect, does_not_wait_for_its_own_body) {
  on_a_rough_network([](stage& s) {
    const auto page = s.web.get(home_url);
    far_end& slow = s.server.accept();
    slow.reply("HTTP/1.1 302 \r\nLocation: /\r\nContent-Length: 9\r\n\r\nsome");
    EXPECT_TRUE(slow.is_given_up());
    s.server.accept().reply(answer("there"));
    EXPECT_EQ(body_of(page), "there");
  });
}

struct http_client_over_tls : ::testing::Test {
  issued authority = make_authority();
  issued leaf = make_leaf(authority, {.names = {"10.0.0.2"}});
  tls::server_context secure{leaf.certificate, leaf.key};
  http::connection_options trusting{.tls = tls::client_context({.trust = authority.certificate})};
};

TEST_F(http_client_over_tls, takes_a_body_that_ends_with_the_connection_for_whole_only_after_close_notify) {
  for (const bool is_cut : {false, true}) {
    on_a_calm_network([&](stage& s) {
      scripted_server server(s.sim, s.loops, "10.0.0.2:443", secure);
      const auto opened = http::client(s.loops, {}, trusting).open({"GET", "https://10.0.0.2/"});
      far_end& end = server.accept();
      end.reply("HTTP/1.1 200 OK\r\n\r\nall?");
      http::response_stream stream = opened.get();
      EXPECT_EQ(stream.read().get(), "all?");
      end.is_mute = is_cut;
      end.link.close();
      EXPECT_EQ(failure_of(stream.read()), is_cut ? tls::errc::cut : std::error_code());
    });
  }
}

TEST_F(http_client_over_tls, checks_the_name_in_the_url_whatever_host_says) {
  on_a_calm_network([&](stage& s) {
    const scripted_server impostor(s.sim, s.loops, "10.0.0.3:443", secure);
    const auto page = http::client(s.loops, {}, trusting).get("https://10.0.0.3/", {{"Host", "10.0.0.2"}});
    EXPECT_EQ(failure_of(page), tls::errc::wrong_name);
  });
}

TEST_F(http_client_over_tls, trusts_only_the_system_by_default) {
  on_a_calm_network([&](stage& s) {
    const scripted_server server(s.sim, s.loops, "10.0.0.2:443", secure);
    EXPECT_EQ(failure_of(http::client(s.loops).get("https://10.0.0.2/")), tls::errc::untrusted);
  });
}

TEST_F(http_client_over_tls, follows_a_redirect_to_plain_text_only_if_it_is_allowed_to) {
  on_a_calm_network([&](stage& s) {
    scripted_server server(s.sim, s.loops, "10.0.0.2:443", secure);
    const auto refused = http::client(s.loops, {}, trusting).get("https://10.0.0.2/");
    server.accept().reply(redirect(302, home_url));
    EXPECT_EQ(failure_of(refused), std::errc::operation_not_permitted);
    EXPECT_EQ(s.server.connections(), 0U);
    const auto allowed =
        http::client(s.loops, {.allow_insecure_redirects = true}, trusting).get("https://10.0.0.2/");
    server.accept().reply(redirect(302, home_url));
    s.server.accept().reply(answer("plain"));
    EXPECT_EQ(body_of(allowed), "plain");
  });
}

}  // namespace
}  // namespace sluice::test::client_origins_test
