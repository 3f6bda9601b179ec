#include <sluice/base/address.hpp>

#include <gmock/gmock.h>
#include <net/if.h>

namespace sluice::test::address_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string understood(std::string_view typed) {
  const auto parsed = address::parse(typed);
  return parsed ? parsed->to_string() : parsed.error().message();
}

TEST(addresses, work_as_people_type_them) {
  EXPECT_EQ(understood("127.0.0.1:80"), "127.0.0.1:80");
  EXPECT_EQ(understood(" 127.0.0.1:65535\r\n"), "127.0.0.1:65535");
  EXPECT_EQ(understood("localhost:0"), "127.0.0.1:0");
  EXPECT_EQ(understood("LocalHost.:443"), "127.0.0.1:443");
  EXPECT_EQ(understood("[::1]:80"), "[::1]:80");
  EXPECT_EQ(understood("[2001:DB8:0:0:0:0:0:1]:80"), "[2001:db8::1]:80");
}

TEST(addresses, mean_every_interface_without_a_host) {
  EXPECT_EQ(address::parse("80").value(), address::any(80));
  EXPECT_EQ(address::parse(":80").value(), address::any(80));
  EXPECT_TRUE(address::any(80).is_any());
  EXPECT_TRUE(address::parse("0.0.0.0:80").value().is_any());
  EXPECT_FALSE(address::parse("[::1]:80").value().is_any());
}

TEST(addresses, take_a_host_and_a_port_apart) {
  EXPECT_EQ(address::parse("::1", 80).value().to_string(), "[::1]:80");
  EXPECT_EQ(address::parse("[::1]", 80).value().host(), "::1");
  EXPECT_EQ(address::parse("::1", 65536).error(), std::errc::invalid_argument);
  EXPECT_EQ(address::parse("::1", -1).error(), std::errc::invalid_argument);
}

TEST(addresses, take_a_zone_by_name_or_number) {
  EXPECT_EQ(address::parse("[fe80::1%lo]:80").value().scope(), if_nametoindex("lo"));
  EXPECT_EQ(understood("[fe80::1%7]:80"), "[fe80::1%7]:80");
}

TEST(addresses, that_map_ipv4_into_ipv6_are_ipv4) {
  const address mapped = address::parse("[::ffff:192.0.2.1]:80").value();
  EXPECT_EQ(mapped, address::parse("192.0.2.1:80").value());
  EXPECT_EQ(mapped.kind(), address::family::ipv4);
  EXPECT_THAT(mapped.ip(), ElementsAre(192, 0, 2, 1));
}

TEST(addresses, that_lack_a_good_port_say_so) {
  for (const char* typed : {"", "127.0.0.1", "localhost", "localhost:", "localhost:65536", "localhost:-1",
                            "localhost:http", "localhost:80/path", "[::1]"}) {
    EXPECT_THAT(understood(typed), HasSubstr("port")) << typed;
  }
}

TEST(addresses, that_have_a_bad_host_say_what_is_wrong) {
  EXPECT_THAT(understood("::1:80"), HasSubstr("brackets"));
  EXPECT_THAT(understood("http://127.0.0.1:80"), HasSubstr("scheme"));
  EXPECT_THAT(understood("256.0.0.1:80"), HasSubstr("'256.0.0.1': the host must be an IP address"));
  EXPECT_THAT(understood("[fe80::1%nowhere9]:80"), HasSubstr("no interface 'nowhere9'"));
  EXPECT_THAT(understood(std::string_view("127.0.0.1\0x:80", 14)), HasSubstr("NUL"));
}

TEST(addresses, that_are_urls_without_a_port_say_to_leave_out_the_scheme) {
  EXPECT_THAT(understood("http://localhost"), HasSubstr("scheme"));
}

TEST(addresses, that_must_be_ip_are_no_names_and_not_empty) {
  EXPECT_EQ(address::parse_ip(" [::1] ")->to_string(), "[::1]:0");
  for (const char* other : {"", " ", "unix:app", "in-process:app", "10.0.0.1:80"}) {
    EXPECT_FALSE(address::parse_ip(other)) << other;
  }
}

TEST(addresses, can_be_absent) {
  const address none;
  EXPECT_EQ(none.to_string(), "(no address)");
  EXPECT_TRUE(none.ip().empty());
  EXPECT_FALSE(none.is_any());
}

}  // namespace
}  // namespace sluice::test::address_test
