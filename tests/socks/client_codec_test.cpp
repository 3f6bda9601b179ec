#include "socks/samples.hpp"

namespace sluice::test::client_codec_test {
namespace {

/// Writes all three messages without waiting.
pipeline_builder asking_for(socks::command wanted) {
  return [wanted](pipeline& p) {
    const channel server = p.add(socks::client_codec()).add(socks_printer()).channel();
    server.write(socks::greeting{{socks::method::password}});
    server.write(socks::login{"ada", "secret"});
    server.write(socks::request{wanted, at("db.test:443")});
  };
}

const std::string logged_in = "\5\2\1\0"s;

TEST(socks_client_codec, writes_the_messages_as_the_rfcs_have_them) {
  embedded_channel client(asking_for(socks::command::udp_associate));
  EXPECT_EQ(client.sent(), "\5\1\2" + login_of_ada + "\5\3\0"s + name_bytes("db.test"));
}

TEST(socks_client_codec, reads_each_answer_and_what_follows_at_any_split) {
  for (const auto& [encoded, text] : {std::pair(ipv4_bytes, "10.0.0.7:80"),
                                      {ipv6_bytes, "[fd00::1]:443"},
                                      {name_bytes("relay.test"), "relay.test:443"},
                                      {name_bytes(""), "0.0.0.0:0"},
                                      {name_bytes("unix:/none"), "0.0.0.0:0"}}) {
    EXPECT_THAT(
        check_splits(asking_for(socks::command::connect), in_a_row({logged_in, "\5\0\0"s, encoded, "hi"})),
        ElementsAre("method 2", "accepted", "reply 0 "s + text, "h", "i"));
  }
}

TEST(socks_client_codec, reads_two_replies_to_bind) {
  EXPECT_THAT(check_splits(asking_for(socks::command::bind),
                           logged_in + reply_bytes(0) + "\5\0\0"s + ipv4_bytes + "x"),
              ElementsAre("method 2", "accepted", "reply 0 0.0.0.0:0", "reply 0 10.0.0.7:80", "x"));
}

TEST(socks_client_codec, reads_nothing_behind_a_refusal) {
  const pipeline_builder build = asking_for(socks::command::connect);
  EXPECT_THAT(check_splits(build, "\5\377more"), ElementsAre("method 255"));
  EXPECT_THAT(check_splits(build, "\5\2\1\7more"), ElementsAre("method 2", "denied"));
  EXPECT_THAT(check_splits(build, logged_in + reply_bytes(5) + "more"),
              ElementsAre("method 2", "accepted", "reply 5 0.0.0.0:0"));
}

TEST(socks_client_codec, fails_for_an_answer_that_is_malformed_missing_or_not_asked_for) {
  const pipeline_builder build = asking_for(socks::command::connect);
  EXPECT_THAT(check_splits(build, "HTTP/1.1 400"), ElementsAre(HasSubstr("does not speak SOCKS5")));
  EXPECT_THAT(check_splits(build, "\5\2"), ElementsAre("method 2", HasSubstr("closed the connection")));
  EXPECT_THAT(check_splits(build, logged_in + "\5\0\0\11"s).back(), HasSubstr("type of the address"));
  EXPECT_THAT(check_splits([](pipeline& p) { p.add(socks::client_codec()); }, plain_choice),
              ElementsAre(HasSubstr("nothing was asked")));
}

TEST(socks_client_codec, sends_nothing_of_a_message_that_the_protocol_cannot_say) {
  const auto expect_refused = [](auto message) {
    embedded_channel client([](pipeline& p) { p.add(socks::client_codec()); });
    client.channel().write(std::move(message));
    EXPECT_EQ(code_of(client.next_error()), std::errc::invalid_argument);
    EXPECT_EQ(client.sent(), "");
  };
  expect_refused(socks::greeting{std::vector<socks::method>(256)});
  expect_refused(socks::login{"ada", std::string(256, 'x')});
  expect_refused(socks::request{.destination = at("unix:/none")});
}

TEST(socks_udp_packet, is_read_and_written_as_the_rfc_has_it) {
  for (const auto& [encoded, text] : {std::pair(ipv4_bytes, "10.0.0.7:80"),
                                      {ipv6_bytes, "[fd00::1]:443"},
                                      {name_bytes("a.test"), "a.test:443"}}) {
    const std::string datagram = "\0\0\3"s + encoded + "data";
    const result<socks::udp_packet> packet = socks::udp_packet::parse(bytes::copy_of(datagram));
    ASSERT_TRUE(packet);
    EXPECT_EQ(packet->remote, at(text));
    EXPECT_EQ(packet->fragment, 3);
    EXPECT_EQ(packet->data, "data");
    EXPECT_EQ(packet->serialize(), datagram);
  }
}

TEST(socks_udp_packet, that_is_cut_short_or_names_no_host_is_an_error) {
  const auto code_for = [](const std::string& datagram) {
    const result<socks::udp_packet> packet = socks::udp_packet::parse(bytes::copy_of(datagram));
    return packet ? std::error_code() : packet.error().code();
  };
  const std::string head = "\0\0\0"s + name_bytes("a.test");
  for (std::size_t size = 0; size < head.size(); ++size)
    EXPECT_EQ(code_for(head.substr(0, size)), errc::truncated);
  EXPECT_EQ(code_for("\0\0\0"s + name_bytes("unix:/none")), errc::malformed);
  EXPECT_EQ(code_for("\0\0\0\2"s), errc::malformed);
}

}  // namespace
}  // namespace sluice::test::client_codec_test
