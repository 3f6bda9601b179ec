#include <gmock/gmock.h>

#include <sluice/proxy_protocol.hpp>

#include "support/thrown_by.hpp"

namespace sluice::test::header_test {
namespace {

using namespace std::string_literals;
using proxy_protocol::header;
using proxy_protocol::serialize;
using proxy_protocol::version;
using ::testing::HasSubstr;

address at(std::string_view text) { return address::parse(text).value(); }

std::string with_length(const std::string& value) {
  return std::string{static_cast<char>(value.size() >> 8), static_cast<char>(value.size())} + value;
}
std::string field(char type, const std::string& value) { return type + with_length(value); }
std::string binary(char command, char protocol, const std::string& rest) {
  return "\r\n\r\n\0\r\nQUIT\n"s + command + protocol + with_length(rest);
}

const std::string ipv4_pair = "\1\2\3\4\5\6\7\10\x30\x39\0\x50"s;
std::string over_ipv4(const std::string& fields) { return binary(0x21, 0x11, ipv4_pair + fields); }

const header plain{.source = at("1.2.3.4:12345"), .destination = at("5.6.7.8:80")};

/// No part of it is enough, and nothing behind it is consumed.
header parsed(const std::string& wire) {
  for (std::size_t size = 0; size < wire.size(); ++size) {
    bytes part = bytes::copy_of(wire.substr(0, size));
    const decoded<header> step = proxy_protocol::decode(part);
    EXPECT_TRUE(!step.message && !step.failure && part.size() == size) << size;
  }
  bytes input = bytes::copy_of(wire + "\r\nrest");
  const decoded<header> step = proxy_protocol::decode(input);
  EXPECT_EQ(input.view(), "\r\nrest") << (step.failure ? step.failure->message() : "");
  return step.message.value();
}

std::string refusal_of(const std::string& wire) {
  bytes input = bytes::copy_of(wire);
  const decoded<header> step = proxy_protocol::decode(input);
  EXPECT_EQ(input.size(), wire.size());
  return step.failure ? step.failure->message() : "none";
}

void expect_both_ways(const header& whole, const std::string& wire) {
  EXPECT_EQ(serialize(whole).view(), wire);
  EXPECT_EQ(parsed(wire), whole);
}

TEST(proxy_header_v1, carries_tcp_over_ipv4_and_ipv6) {
  expect_both_ways(
      {.version = version::v1, .source = at("192.168.0.1:56324"), .destination = at("10.0.0.11:0")},
      "PROXY TCP4 192.168.0.1 10.0.0.11 56324 0\r\n");
  expect_both_ways(
      {.version = version::v1, .source = at("[2001:db8::1]:65535"), .destination = at("1.2.3.4:1")},
      "PROXY TCP6 2001:db8::1 ::ffff:1.2.3.4 65535 1\r\n");
}

TEST(proxy_header_v1, ignores_what_follows_unknown_in_up_to_107_bytes) {
  expect_both_ways({.version = version::v1}, "PROXY UNKNOWN\r\n");
  EXPECT_FALSE(parsed("PROXY UNKNOWN " + std::string(91, 'f') + "\r\n").has_addresses());
  EXPECT_THAT(refusal_of("PROXY UNKNOWN " + std::string(92, 'f') + "\r"), HasSubstr("within 107 bytes"));
}

TEST(proxy_header_v1, is_unknown_for_what_it_cannot_carry_and_has_no_zones) {
  const auto line_for = [](header sent) {
    sent.version = version::v1;
    return serialize(sent).to_string();
  };
  EXPECT_EQ(line_for({.source = at("unix:/a"), .destination = at("unix:/b")}), "PROXY UNKNOWN\r\n");
  EXPECT_EQ(line_for({.source = plain.source, .destination = plain.source, .is_datagram = true}),
            "PROXY UNKNOWN\r\n");
  EXPECT_EQ(line_for({.is_local = true}), "PROXY UNKNOWN\r\n");
  EXPECT_EQ(line_for({.source = at("[fe80::1%1]:1"), .destination = at("[::1]:2")}),
            "PROXY TCP6 fe80::1 ::1 1 2\r\n");
}

TEST(proxy_header_v1, must_match_the_format_exactly) {
  for (const std::string rest : {"TCP4 1.2.3.4 5.6.7.8 1",
                                 "TCP4 1.2.3.4 5.6.7.8 1 2 ",
                                 "TCP4 1.2.3.4 5.6.7.8 1 2 3",
                                 "TCP4  1.2.3.4 1 2",
                                 " TCP4 1.2.3.4 5.6.7.8 1 2",
                                 "tcp4 1.2.3.4 5.6.7.8 1 2",
                                 "UDP4 1.2.3.4 5.6.7.8 1 2",
                                 "UNKNOWNS",
                                 "",
                                 "TCP4 01.2.3.4 5.6.7.8 1 2",
                                 "TCP4 1.2.3 5.6.7.8 1 2",
                                 "TCP4 localhost 5.6.7.8 1 2",
                                 "TCP4 ::1 ::1 1 2",
                                 "TCP6 1.2.3.4 ::1 1 2",
                                 "TCP6 [::1] ::1 1 2",
                                 "TCP6 fe80::1%1 ::1 1 2",
                                 "TCP4 1.2.3.4 5.6.7.8 01 2",
                                 "TCP4 1.2.3.4 5.6.7.8 +1 2",
                                 "TCP4 1.2.3.4 5.6.7.8 1 65536",
                                 "TCP4 1.2.3.4 5.6.7.8 1 2\r"}) {
    EXPECT_NE(refusal_of("PROXY " + rest + "\r\n"), "none") << rest;
  }
  EXPECT_THAT(refusal_of("PROXY UNKNOWN\n"), HasSubstr("bare LF"));
}

TEST(proxy_header, is_refused_at_the_first_byte_that_is_wrong) {
  for (const std::string start : {"G", "PO", "\x16", "\r\n\r\nG", "PROXY\t"}) {
    EXPECT_EQ(refusal_of(start), "read a PROXY header: the input starts with something else");
  }
}

TEST(proxy_header_v2, carries_streams_and_datagrams_of_every_family) {
  expect_both_ways(plain, over_ipv4(""));
  expect_both_ways({.source = plain.source, .destination = plain.destination, .is_datagram = true},
                   binary(0x21, 0x12, ipv4_pair));
  expect_both_ways(
      {.source = at("[::1]:1"), .destination = at("1.2.3.4:2")},
      binary(0x21, 0x21, std::string(15, 0) + "\1" + std::string(10, 0) + "\xff\xff\1\2\3\4\0\1\0\2"s));
  expect_both_ways({.source = address::unix_socket(""), .destination = at("unix:@app")},
                   binary(0x21, 0x31, std::string(109, 0) + "app" + std::string(104, 0)));
  const std::string longest(108, 'p');
  expect_both_ways({.source = at("unix:/a"), .destination = address::unix_socket(longest)},
                   binary(0x21, 0x31, "/a" + std::string(106, 0) + longest));
}

TEST(proxy_header_v2, that_is_local_is_skipped_whatever_it_holds) {
  expect_both_ways({.is_local = true}, binary(0x20, 0, ""));
  EXPECT_EQ(parsed(binary(0x20, 0x7f, ipv4_pair + "?")), header{.is_local = true});
}

TEST(proxy_header_v2, that_is_unspecified_has_fields_but_no_addresses) {
  expect_both_ways({.authority = "a"}, binary(0x21, 0, field(2, "a")));
  EXPECT_EQ(parsed(binary(0x21, 0x10, ipv4_pair + field(2, "a"))), header{.authority = "a"});
}

TEST(proxy_header_v2, has_a_member_for_each_registered_field_and_keeps_the_others) {
  header whole = plain;
  whole.alpn = "h2";
  whole.authority = "example.com";
  whole.unique_id = std::string(128, 0);
  whole.network_namespace = "blue";
  whole.others = {{.type = 0xe0, .value = "x"}, {.type = 0xe0}};
  whole.tls = {.certificate_in_session = true,
               .verify_result = 258,
               .version = "TLSv1.3",
               .common_name = "cn",
               .cipher = "c",
               .signature_algorithm = "s",
               .key_algorithm = "k",
               .others = {{.type = 0x20}}};
  const std::string tls = "\5\0\0\1\2"s + field(0x21, "TLSv1.3") + field(0x22, "cn") + field(0x23, "c") +
                          field(0x24, "s") + field(0x25, "k") + field(0x20, "");
  expect_both_ways(
      whole, over_ipv4(field(1, "h2") + field(2, "example.com") + field(5, whole.unique_id) +
                       field(0x30, "blue") + field('\xe0', "x") + field('\xe0', "") + field(0x20, tls)));
  EXPECT_EQ(parsed(over_ipv4(field(4, "") + field(4, "padding"))), plain);
}

TEST(proxy_header_v2, has_a_verified_certificate_only_if_there_was_one) {
  const auto is_verified = [](const std::string& tls) {
    return parsed(over_ipv4(field(0x20, tls))).tls.value().has_verified_certificate();
  };
  EXPECT_TRUE(is_verified("\3\0\0\0\0"s));
  EXPECT_TRUE(is_verified("\5\0\0\0\0"s));
  EXPECT_FALSE(is_verified("\1\0\0\0\0"s));
  EXPECT_FALSE(is_verified("\7\0\0\0\1"s));
}

TEST(proxy_header_v2, with_a_checksum_shows_any_change_of_its_content) {
  header sent = plain;
  sent.has_checksum = true;
  const std::string wire = serialize(sent).to_string();
  EXPECT_EQ(parsed(wire), sent);
  for (std::size_t at = 16; at < wire.size(); ++at) {
    if (at >= 28 && at < 31) continue;  // The type and length of the checksum's own field.
    std::string changed = wire;
    changed[at] ^= 1;
    EXPECT_THAT(refusal_of(changed), HasSubstr("its checksum is wrong")) << at;
  }
}

TEST(proxy_header_v2, that_breaks_the_format_is_refused_with_the_reason) {
  EXPECT_THAT(refusal_of(binary(0x31, 0x11, "").substr(0, 13)), HasSubstr("version or command"));
  EXPECT_THAT(refusal_of(binary(0x22, 0x11, ipv4_pair)), HasSubstr("version or command"));
  EXPECT_THAT(refusal_of(binary(0x21, 0x41, ipv4_pair)), HasSubstr("family or protocol"));
  EXPECT_THAT(refusal_of(binary(0x21, 0x13, ipv4_pair)), HasSubstr("family or protocol"));
  EXPECT_THAT(refusal_of(binary(0x21, 0x21, ipv4_pair)), HasSubstr("too short for its addresses"));
  EXPECT_THAT(refusal_of(over_ipv4("\2\0"s)), HasSubstr("runs past"));
  EXPECT_THAT(refusal_of(over_ipv4("\2\0\2x"s) + "y"), HasSubstr("runs past"));
  EXPECT_THAT(refusal_of(over_ipv4(field(0x20, "\1\0\0\0\0\x22\0\3"s) + field(4, ""))),
              HasSubstr("runs past"));
  EXPECT_THAT(refusal_of(over_ipv4(field(0x20, "\1\0\0\0"s))), HasSubstr("SSL field is too short"));
  EXPECT_THAT(refusal_of(over_ipv4(field(2, "") + field(2, "b"))), HasSubstr("two fields of type 2"));
  EXPECT_THAT(refusal_of(over_ipv4(field(3, "abc"))), HasSubstr("checksum is wrong"));
  EXPECT_THAT(refusal_of(over_ipv4(field(5, std::string(129, 'x')))), HasSubstr("longer than 128"));
}

TEST(proxy_header_v2, is_refused_by_its_length_alone_at_over_16_kib) {
  bytes longest = bytes::copy_of(binary(0x20, 0, std::string(16368, 0)));
  EXPECT_TRUE(proxy_protocol::decode(longest).message);
  EXPECT_THAT(refusal_of(binary(0x20, 0, std::string(16369, 0)).substr(0, 16)),
              HasSubstr("longer than 16384"));
}

TEST(proxy_header, is_not_written_if_a_part_would_be_lost) {
  const std::vector<header> wrong{
      {.source = plain.source},
      {.source = plain.source, .destination = plain.destination, .is_local = true},
      {.version = version::v1, .authority = "a"},
      {.source = at("unix:/a"), .destination = address::unix_socket(std::string(109, 'p'))},
      {.unique_id = std::string(129, 'x')},
      {.authority = std::string(65533, 'x')},
      {.authority = std::string(65537, 'x')},
      {.others = {{.type = 3, .value = "1234"}}}};
  for (const header& each : wrong)
    EXPECT_EQ(thrown_by([&] { serialize(each); }), std::errc::invalid_argument);
  EXPECT_EQ(serialize({.authority = std::string(65532, 'x')}).size(), 65551U);
}

}  // namespace
}  // namespace sluice::test::header_test
