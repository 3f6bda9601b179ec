#include "socks/samples.hpp"

namespace sluice::test::socks_tunnel_test {
namespace {

const socks::tunnel_options as_ada{.user = "ada", .password = "secret"};

pipeline_builder tunnel_to(std::string_view where, const socks::tunnel_options& options = {}) {
  return [=](pipeline& p) { p.add(socks::client_tunnel(at(where), options)).add(socks_printer()); };
}

error failure_for(const std::string& answers, const socks::tunnel_options& options = {}) {
  embedded_channel client(tunnel_to("db.test:443", options));
  client.receive(answers);
  return client.next_error().value_or(error(std::error_code(), "no error"));
}

TEST(socks_tunnel, asks_for_a_name_or_an_address_as_it_was_given) {
  for (const auto& [encoded, text] : {std::pair(ipv4_bytes, "10.0.0.7:80"),
                                      {ipv6_bytes, "[fd00::1]:443"},
                                      {name_bytes("localhost"), "localhost:443"}}) {
    embedded_channel client(tunnel_to(text));
    EXPECT_EQ(client.sent(), plain_greeting);
    client.receive(plain_choice);
    EXPECT_EQ(client.sent(), connect_start + encoded);
  }
}

TEST(socks_tunnel, sends_the_password_only_if_the_proxy_chooses_that) {
  embedded_channel asked(tunnel_to("10.0.0.7:80", as_ada));
  EXPECT_EQ(asked.sent(), "\5\2\0\2"s);
  asked.receive("\5\2");
  EXPECT_EQ(asked.sent(), login_of_ada);
  asked.receive("\1\0"s);
  EXPECT_EQ(asked.sent(), connect_start + ipv4_bytes);

  embedded_channel spared(tunnel_to("10.0.0.7:80", as_ada));
  spared.receive(plain_choice);
  EXPECT_EQ(spared.sent(), "\5\2\0\2"s + connect_start + ipv4_bytes);
}

TEST(socks_tunnel, delivers_what_follows_the_reply_at_any_split) {
  for (const std::string& verdict : {"\1\0"s, "\5\0"s}) {
    for (const std::string& bound : {ipv4_bytes, ipv6_bytes, name_bytes("relay.test"), name_bytes("")}) {
      EXPECT_THAT(
          check_splits(tunnel_to("db.test:443", as_ada), in_a_row({"\5\2", verdict, "\5\0\0"s, bound, "hi"})),
          ElementsAre("h", "i"));
    }
  }
}

TEST(socks_tunnel, gives_a_refusal_the_code_of_a_direct_connect_as_soon_as_it_is_known) {
  using enum std::errc;
  int code = 0;
  for (const std::errc expected : {connection_aborted, operation_not_permitted, network_unreachable,
                                   host_unreachable, connection_refused, timed_out, operation_not_supported,
                                   address_family_not_supported, connection_aborted}) {
    const error failure = failure_for(plain_choice + reply_bytes(++code).substr(0, 2));
    EXPECT_EQ(failure, expected) << code;
    const socks::reply relayed = socks::reply::to_connect(std::unexpected(failure));
    EXPECT_EQ(std::to_underlying(relayed.code), code <= 8 ? code : 1);
  }
  EXPECT_EQ(failure_for(plain_choice + reply_bytes(5)).message(),
            "SOCKS5 tunnel to db.test:443: the proxy reports that the connection was refused");
}

TEST(socks_tunnel, names_the_cause_of_a_failed_login_and_no_password) {
  for (const auto& [failure, words] :
       {std::pair(failure_for("\5\2\1\1", as_ada), "refused the user or the password"),
        {failure_for("\5\377", as_ada), "takes no password"},
        {failure_for("\5\377"), "no user was given"},
        {failure_for("\5\2"), "no user was given"}}) {
    EXPECT_EQ(failure, std::errc::permission_denied);
    EXPECT_THAT(failure.message(), AllOf(HasSubstr(words), Not(HasSubstr("secret"))));
  }
}

TEST(socks_tunnel, fails_for_a_proxy_that_breaks_the_protocol) {
  for (const std::string& answers : {"H"s, "\5\1"s, plain_choice + "\4", plain_choice + "\5\0\0\11"s})
    EXPECT_EQ(failure_for(answers), errc::malformed) << answers;
}

TEST(socks_proxy, refuses_bad_settings_at_once_and_shows_no_password) {
  for (const auto& [where, options] : std::vector<std::pair<std::string, socks::tunnel_options>>{
           {"socks5://ada:secret@10.0.0.1:1080", {}},
           {"ada:secret@proxy.test:1080", {}},
           {"proxy.test", as_ada},
           {"proxy.test:1080", {.password = "secret"}},
           {"proxy.test:1080", {.user = "ada", .password = "secret" + std::string(250, 'x')}},
           {"proxy.test:1080", {.handshake_timeout = {}}}}) {
    const error failure = thrown_by([&] { socks::proxy(where, options); });
    EXPECT_EQ(failure, std::errc::invalid_argument) << where;
    EXPECT_THAT(failure.message(), Not(HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace sluice::test::socks_tunnel_test
