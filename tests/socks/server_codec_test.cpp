#include "socks/samples.hpp"

namespace sluice::test::server_codec_test {
namespace {

void add_codec(pipeline& p) { p.add(socks::server_codec()); }
void agree_to_all(pipeline& p) { p.add(socks::server_codec()).add(socks_yes_man()); }

/// Leaves the request unanswered.
void bring_to_request(embedded_channel& server, const std::string& asked = connect_start + ipv4_bytes) {
  server.receive(plain_greeting + asked);
  ASSERT_TRUE(server.next_read<socks::greeting>());
  server.channel().write(socks::method_choice{socks::method::no_authentication});
  ASSERT_EQ(server.sent(), plain_choice);
  ASSERT_TRUE(server.next_read<socks::request>());
}

TEST(socks_server, reads_each_kind_of_address_and_what_follows_at_any_split) {
  for (const auto& [encoded, text] : {std::pair(ipv4_bytes, "10.0.0.7:80"),
                                      {ipv6_bytes, "[fd00::1]:443"},
                                      {name_bytes("Db.Test."), "db.test.:443"},
                                      {name_bytes("10.0.0.7"), "10.0.0.7:443"},
                                      {name_bytes("fd00::1"), "[fd00::1]:443"}}) {
    EXPECT_THAT(check_splits(agree_to_all, in_a_row({plain_greeting, connect_start, encoded, "hi"})),
                ElementsAre("greeting 0", "request 1 "s + text, "h", "i"));
  }
}

TEST(socks_server, reads_a_login_only_if_it_has_chosen_the_password) {
  const std::string stream = "\5\2\2\200"s + login_of_ada + connect_start + ipv6_bytes;
  EXPECT_THAT(check_splits(agree_to_all, stream),
              ElementsAre("greeting 2 128", "login ada secret", "request 1 [fd00::1]:443"));
  embedded_channel server(agree_to_all);
  server.receive(stream);
  EXPECT_EQ(server.sent(), "\5\2\1\0\5\0\0"s + ipv6_bytes);
}

TEST(socks_server, takes_the_longest_login_and_the_shortest) {
  for (const std::string& text : {std::string(255, 'x'), std::string()}) {
    const std::string field = static_cast<char>(text.size()) + text;
    embedded_channel server(agree_to_all);
    server.receive(in_a_row({"\5\1\2\1", field, field}));
    EXPECT_EQ(server.next_read<std::string>(), "greeting 2");
    EXPECT_EQ(server.next_read<std::string>(), in_a_row({"login ", text, " ", text}));
  }
}

TEST(socks_server, keeps_early_data_and_the_fin_until_a_late_reply_and_then_leaves) {
  embedded_channel server(add_codec);
  bring_to_request(server, connect_start + ipv4_bytes + "ear");
  server.receive("ly");
  server.receive_fin();
  server.advance(1min);
  EXPECT_FALSE(server.next_read<bytes>());

  journal seen;
  server.pipeline().add("last", collector(seen));
  const work_token keeps_open = server.channel().begin_work();
  server.channel().write(socks::reply{.bound = at("10.0.0.7:80")});
  EXPECT_EQ(server.sent(), "\5\0\0"s + ipv4_bytes);
  EXPECT_THAT(seen, ElementsAre("ear", "ly", "FIN"));
  EXPECT_THAT(server.pipeline().names(), ElementsAre("last"));
}

TEST(socks_server, stays_for_both_replies_to_bind) {
  embedded_channel server(add_codec);
  bring_to_request(server, "\5\2\0"s + ipv4_bytes + "data");
  server.channel().write(socks::reply());
  EXPECT_FALSE(server.next_read<bytes>());
  server.channel().write(socks::reply());
  EXPECT_EQ(server.sent(), reply_bytes(0) + reply_bytes(0));
  EXPECT_EQ(server.next_read<bytes>(), "data");
}

TEST(socks_server, closes_cleanly_behind_each_refusal_and_passes_nothing_more_on) {
  const auto expect_refusal = [](embedded_channel& server, const std::string& encoded) {
    EXPECT_EQ(server.sent(), encoded);
    EXPECT_EQ(server.sent_end(), output_end::fin);
    EXPECT_FALSE(server.next_read<bytes>());
    EXPECT_FALSE(server.next_error());
  };
  embedded_channel no_method(add_codec);
  no_method.receive(plain_greeting + connect_start + ipv4_bytes);
  ASSERT_TRUE(no_method.next_read<socks::greeting>());
  no_method.channel().write(socks::method_choice());
  expect_refusal(no_method, "\5\377");

  embedded_channel no_login(add_codec);
  no_login.receive("\5\1\2" + login_of_ada + connect_start + ipv4_bytes);
  ASSERT_TRUE(no_login.next_read<socks::greeting>());
  no_login.channel().write(socks::method_choice{socks::method::password});
  ASSERT_TRUE(no_login.next_read<socks::login>());
  no_login.channel().write(socks::login_verdict{false});
  expect_refusal(no_login, "\5\2\1\1");

  embedded_channel no_route(add_codec);
  bring_to_request(no_route, connect_start + ipv4_bytes + "early");
  no_route.channel().write(socks::reply{socks::reply_code::not_allowed});
  expect_refusal(no_route, reply_bytes(2));
}

TEST(socks_server, refuses_an_address_that_is_no_host_in_the_protocols_way) {
  std::vector<std::pair<std::string, int>> cases{{"\2", 8}};
  for (const std::string& name :
       {""s, "unix:/none"s, "UNIX:@a"s, "in-process:a"s, "unix"s, " a"s, "a\0b"s, "a\r\nb"s, "a..b"s,
        "fe80::1%1"s, "2130706433"s, "\303\244"s, std::string(255, 'a')}) {
    cases.emplace_back(name_bytes(name), 4);
  }
  for (const auto& [encoded, code] : cases) {
    embedded_channel server(agree_to_all);
    server.receive(in_a_row({plain_greeting, connect_start, encoded}));
    EXPECT_EQ(server.sent(), plain_choice + reply_bytes(code)) << encoded;
    EXPECT_EQ(server.sent_end(), output_end::fin);
    EXPECT_EQ(code_of(server.next_error()), errc::malformed);
    EXPECT_EQ(server.next_read<std::string>(), "greeting 0");
    EXPECT_FALSE(server.next_read<std::string>());
  }
}

TEST(socks_server, fails_at_the_first_byte_of_another_protocol) {
  for (const std::string& stream : {"\4"s, "G"s, "\5\1\2\5"s, plain_greeting + "\4"}) {
    embedded_channel server(agree_to_all);
    server.receive(stream);
    EXPECT_EQ(code_of(server.next_error()), errc::malformed);
    server.advance(1s);  // The reset waits until the earlier answers have arrived.
    EXPECT_EQ(server.sent_end(), output_end::reset);
  }
}

TEST(socks_server, shows_nothing_of_a_login_that_is_cut_short_and_takes_silence_for_no_error) {
  EXPECT_THAT(check_splits(agree_to_all, "\5\1\2\1\3ada\6secre"),
              ElementsAre("greeting 2", "error: serve SOCKS5: the input ended inside a message"));
  EXPECT_THAT(check_splits(agree_to_all, ""), IsEmpty());
}

TEST(socks_server, times_the_whole_handshake_however_the_bytes_trickle) {
  embedded_channel server(agree_to_all);
  for (const char each : "\5\1\0\5\1\0\1\12\0"s) {
    server.advance(1100ms);
    server.receive(std::string(1, each));
  }
  EXPECT_FALSE(server.next_error());
  server.advance(200ms);
  EXPECT_EQ(code_of(server.next_error()), std::errc::timed_out);
  EXPECT_EQ(server.sent_end(), output_end::reset);
  EXPECT_EQ(code_thrown_by([] { (void)socks::server_codec({.handshake_timeout = {}}); }),
            std::errc::invalid_argument);
}

TEST(socks_server, sends_no_answer_out_of_turn) {
  embedded_channel server(add_codec);
  server.receive(plain_greeting);
  server.channel().write(socks::reply());
  EXPECT_EQ(code_of(server.next_error()), std::errc::invalid_argument);
  EXPECT_EQ(server.sent(), "");
}

TEST(socks_server, lets_no_resume_skip_the_verdict_on_a_login) {
  embedded_channel server([](pipeline& p) { p.add("codec", socks::server_codec()); });
  server.receive("\5\1\2" + login_of_ada + login_of_ada);
  ASSERT_TRUE(server.next_read<socks::greeting>());
  server.channel().write(socks::method_choice{socks::method::password});
  ASSERT_TRUE(server.next_read<socks::login>());
  server.pipeline().resume_input("codec");
  EXPECT_FALSE(server.next_read<socks::login>());
}

}  // namespace
}  // namespace sluice::test::server_codec_test
