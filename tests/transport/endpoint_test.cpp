// Hosts and ports as people type them.

#include <sluice/transport/endpoint.hpp>

#include <gmock/gmock.h>

namespace sluice::test::endpoint_test {
namespace {

using ::testing::HasSubstr;

std::string read_back(std::string_view text) {
  const result<endpoint> parsed = endpoint::parse(text);
  if (!parsed) return parsed.error().message();
  return (parsed->has_name() ? "name " : "address ") + parsed->to_string();
}

TEST(endpoints, names_and_addresses_are_read_as_people_type_them) {
  EXPECT_EQ(read_back("Example.COM.:443"), "name example.com.:443");
  EXPECT_EQ(read_back("  db-1.test : 5432\r\n"), "name db-1.test:5432");
  EXPECT_EQ(read_back("my_service:80"), "name my_service:80");
  EXPECT_EQ(read_back("1.2.3.xn--p1ai:80"), "name 1.2.3.xn--p1ai:80");
  EXPECT_EQ(read_back(" LocalHost:80"), "name localhost:80");
  EXPECT_EQ(read_back(" 127.0.0.1:80"), "address 127.0.0.1:80");
  EXPECT_EQ(read_back("[::1]:80"), "address [::1]:80");
  EXPECT_EQ(endpoint::parse(" Example.COM ", 443).value(), endpoint::parse("example.com:443").value());
  EXPECT_EQ(endpoint::parse("::1", 80).value(), endpoint::parse("[::1]:80").value());
}

TEST(endpoints, a_mistake_is_named) {
  EXPECT_THAT(read_back("example.test"), HasSubstr("must end with a port"));
  EXPECT_THAT(read_back("example.test:65536"), HasSubstr("65535"));
  EXPECT_THAT(read_back("https://example.test:443"), HasSubstr("scheme"));
  EXPECT_THAT(read_back("::1:80"), HasSubstr("brackets"));
  EXPECT_THAT(read_back("my host:80"), HasSubstr("host 'my host': a name cannot hold a space"));
  EXPECT_THAT(read_back("user@example.test:80"), HasSubstr("'@'"));
  EXPECT_THAT(read_back("a\tb:80"), HasSubstr("control character"));
  EXPECT_THAT(read_back("bücher.test:80"), HasSubstr("xn--"));
  EXPECT_THAT(read_back("127.0.0.256:80"), HasSubstr("four numbers"));
  EXPECT_THAT(read_back("127.1:80"), HasSubstr("four numbers"));
  EXPECT_THAT(read_back("[example.test]:80"), HasSubstr("IPv6"));
  EXPECT_THAT(read_back(std::string_view("a\0b:80", 6)), HasSubstr("NUL"));
  for (const char* dots : {"a..test:80", ".test:80", "test..:80", ".:80"}) {
    EXPECT_THAT(read_back(dots), HasSubstr("two in a row"));
  }
  EXPECT_THAT(endpoint::parse("example.test", -1).error().message(), HasSubstr("65535"));
  EXPECT_THAT(endpoint::parse("example.test:80", 80).error().message(), HasSubstr("neither"));
  EXPECT_THAT(endpoint::parse("fe80::1%nothing", 80).error().message(), HasSubstr("no interface"));
}

TEST(endpoints, no_name_reads_back_as_another_kind_of_address) {
  for (const std::string host : {"Unix", "in-process"}) {
    EXPECT_THAT(endpoint::parse(host, 80).error().message(), HasSubstr("another kind of address"));
    EXPECT_TRUE(endpoint::parse(host + ".", 80).value().has_name());
  }
}

TEST(endpoints, a_host_with_a_port_never_leads_to_a_unix_socket_or_into_the_process) {
  for (const char* const host : {"unix:/none", " UNIX:@none", "in-process:none", "[unix:none]", "unix:"}) {
    EXPECT_EQ(endpoint::parse(host, 80).error(), std::errc::invalid_argument) << host;
  }
  EXPECT_THAT(read_back("unix:80"), HasSubstr("a port or a name"));
  EXPECT_THAT(read_back("In-Process:080"), HasSubstr("a port or a name"));
  EXPECT_EQ(read_back("unix:./80"), "address unix:./80");
}

TEST(endpoints, a_name_may_be_as_long_as_the_dns_allows) {
  const std::string label(63, 'a');
  const std::string longest = label + "." + label + "." + label + "." + label.substr(2);
  EXPECT_TRUE(endpoint::parse(longest + ".", 80));
  EXPECT_THAT(read_back(longest + "a:80"), HasSubstr("253"));
  EXPECT_THAT(read_back(label + "a.test:80"), HasSubstr("63"));
}

}  // namespace
}  // namespace sluice::test::endpoint_test
