#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

#include <sluice/http/form.hpp>
#include <sluice/http/percent_encoding.hpp>
#include <sluice/http/url.hpp>

namespace sluice::http::url_and_form_test {
namespace {

using namespace std::string_view_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using text_pairs = std::vector<std::pair<std::string_view, std::string_view>>;

std::string shown(const result<url>& made) { return made ? made->to_string() : made.error().message(); }

std::string every_byte() {
  std::string all;
  for (int byte = 0; byte < 256; ++byte) all += static_cast<char>(byte);
  return all;
}

TEST(urls, are_read_as_people_type_them) {
  for (const auto& [typed, normal] : text_pairs{
           {"http://example.com", "http://example.com/"},
           {" \tHTTPS://Example.COM/Path \r\n", "https://example.com/Path"},
           {"http://example.com:80/", "http://example.com/"},
           {"https://example.com:443", "https://example.com/"},
           {"https://example.com:80", "https://example.com:80/"},
           {"http://example.com:/", "http://example.com/"},
           {"http://example.com.:08080", "http://example.com.:8080/"},
           {"http://localhost?q", "http://localhost/?q"},
           {"http://a#b/c?d", "http://a/#b/c?d"},
           {"http://a/?#", "http://a/?#"},
           {"http://[2001:DB8:0::1]:80/", "http://[2001:db8::1]/"},
           {"http://[::1]:8080", "http://[::1]:8080/"},
           {"http://me:secret@a/", "http://a/"},
           {"http://a/b@c:d", "http://a/b@c:d"},
           {"http://a/two words/é?q=a b&r=\"[x]\"#a#b",
            "http://a/two%20words/%C3%A9?q=a%20b&r=%22%5Bx%5D%22#a%23b"},
           {"http://a/%2f%41/100%/%4", "http://a/%2f%41/100%25/%254"},
           {"http://a/b\\c", "http://a/b%5Cc"},
           {"http://a/b/../../c/./d//e/..", "http://a/c/d//"},
           {"http://a/b/c/%2E%2e/.%2e/d/%2e", "http://a/d/"},
       }) {
    EXPECT_EQ(shown(url::parse(typed)), normal);
  }
}

TEST(urls, give_the_parts_of_a_request) {
  const url made = url::parse("https://m%40e:p:a@ss@[::1]:8443/a b?x=1#top").value();
  EXPECT_TRUE(made.is_secure());
  EXPECT_EQ(made.user(), "m@e");
  EXPECT_EQ(made.password(), "p:a@ss");
  EXPECT_EQ(made.host(), "::1");
  EXPECT_EQ(made.port(), 8443);
  EXPECT_EQ(made.destination(), endpoint::parse("[::1]:8443").value());
  EXPECT_EQ(made.authority(), "[::1]:8443");
  EXPECT_EQ(made.origin(), "https://[::1]:8443");
  EXPECT_EQ(made.target(), "/a%20b?x=1");
  EXPECT_EQ(made.fragment(), "top");

  const url plain = url::parse("http://Example.com").value();
  EXPECT_EQ(plain.host(), "example.com");
  EXPECT_EQ(plain.port(), 80);
  EXPECT_EQ(plain.authority(), "example.com");
  EXPECT_EQ(plain.target(), "/");
  EXPECT_EQ(plain.query(), std::nullopt);
}

TEST(urls, that_are_wrong_give_an_error_that_names_the_cause) {
  for (const auto& [typed, cause] : text_pairs{
           {"", "it must start with http:// or https://"},
           {"example.com/a", "URL 'example.com/a': it must start with http://"},
           {"localhost:8080", "it must start with http://"},
           {"ftp://example.com", "it must start with http://"},
           {"http:/example.com", "it must start with http://"},
           {"//example.com", "it must start with http://"},
           {"http:///a", "no host"},
           {"http://me@:80", "no host"},
           {"http://a:0", "the port must be from 1 to 65535"},
           {"http://a:65536", "the port must be"},
           {"http://a:+80", "the port must be"},
           {"http://a:80x", "the port must be"},
           {"http://::1/", "IPv6 needs brackets"},
           {"http://[::1/", "has no ]"},
           {"http://[::1]80/", "only a port may follow"},
           {"http://[1:2]/", "neither a name nor an IPv6 address"},
           {"http://[localhost]/", "only an IPv6 address goes in brackets"},
           {"http://[fe80::1%251]/", "zone"},
           {"http:// a/", "a host cannot hold a space"},
           {"http://a..b/", "two in a row"},
           {"http://bücher.example/", "xn--"},
           {"http://%61/", "cannot hold '%'"},
           {"http://127.1/", "an IPv4 address is four numbers"},
           {"http://a\\@b/", "backslash"},
           {"http://a/b\r\nHost: c", "control character"},
           {"http://\ta/", "control character"},
           {"http://a/\0"sv, "control character"},
       }) {
    const result<url> made = url::parse(typed);
    ASSERT_FALSE(made) << typed;
    EXPECT_EQ(made.error(), std::errc::invalid_argument);
    EXPECT_THAT(made.error().message(), HasSubstr(cause));
  }
}

TEST(urls, keep_a_password_out_of_errors) {
  for (const char* typed :
       {"htp://me:secret@a", "http://me:secret/x@a", "http://me:secret@a:0", "me:secret@a"}) {
    EXPECT_THAT(url::parse(typed).error().message(), Not(HasSubstr("secret")));
  }
}

TEST(urls, keep_a_query_out_of_errors) {
  for (const char* typed : {"app://a?code=secret", "a#secret", "a?to=me@b&key=secret", "http://me:secret?@a"})
    EXPECT_THAT(url::parse(typed).error().message(), Not(HasSubstr("secret")));
}

TEST(urls, resolve_the_examples_of_rfc_3986) {
  const url base = url::parse("http://a/b/c/d;p?q").value();
  // clang-format off
  for (const auto& [reference, target] : text_pairs{
           {"g", "/b/c/g"}, {"./g", "/b/c/g"}, {"g/", "/b/c/g/"}, {"/g", "/g"}, {"?y", "/b/c/d;p?y"},
           {"g?y", "/b/c/g?y"}, {"#s", "/b/c/d;p?q#s"}, {"g#s", "/b/c/g#s"}, {"g?y#s", "/b/c/g?y#s"},
           {";x", "/b/c/;x"}, {"g;x", "/b/c/g;x"}, {"g;x?y#s", "/b/c/g;x?y#s"}, {"", "/b/c/d;p?q"},
           {".", "/b/c/"}, {"./", "/b/c/"}, {"..", "/b/"}, {"../", "/b/"}, {"../g", "/b/g"}, {"../..", "/"},
           {"../../", "/"}, {"../../g", "/g"}, {"../../../g", "/g"}, {"../../../../g", "/g"}, {"/./g", "/g"},
           {"/../g", "/g"}, {"g.", "/b/c/g."}, {".g", "/b/c/.g"}, {"g..", "/b/c/g.."}, {"..g", "/b/c/..g"},
           {"./../g", "/b/g"}, {"./g/.", "/b/c/g/"}, {"g/./h", "/b/c/g/h"}, {"g/../h", "/b/c/h"},
           {"g;x=1/./y", "/b/c/g;x=1/y"}, {"g;x=1/../y", "/b/c/y"}, {"g?y/./x", "/b/c/g?y/./x"},
           {"g?y/../x", "/b/c/g?y/../x"}, {"g#s/./x", "/b/c/g#s/./x"}, {"g#s/../x", "/b/c/g#s/../x"},
       }) {
    EXPECT_EQ(shown(base.resolve(reference)), "http://a" + std::string(target)) << reference;
  }
  // clang-format on
  EXPECT_EQ(shown(base.resolve("//g")), "http://g/");
  EXPECT_FALSE(base.resolve("g:h"));
  EXPECT_FALSE(base.resolve("http:g"));
}

TEST(urls, carry_credentials_and_port_only_to_references_that_name_no_host) {
  const url base = url::parse("https://me:secret@a:8443/b#top").value();
  EXPECT_EQ(base.resolve("c").value(), url::parse("https://me:secret@a:8443/c").value());
  EXPECT_EQ(base.resolve("/\\other").value(), url::parse("https://me:secret@a:8443/%5Cother").value());
  EXPECT_EQ(base.resolve("//other").value(), url::parse("https://other/").value());
  EXPECT_EQ(base.resolve("HTTP://a/").value(), url::parse("http://a/").value());
}

TEST(percent_encoding, escapes_all_but_what_is_kept) {
  EXPECT_EQ(percent_encode("aZ09-._~ /%+é"), "aZ09-._~%20%2F%25%2B%C3%A9");
  EXPECT_EQ(percent_encode("a b/c", unreserved_characters | character_set("/")), "a%20b/c");
  EXPECT_EQ(percent_decode(percent_encode(every_byte())).value(), every_byte());
}

TEST(percent_encoding, decodes_once_and_refuses_a_broken_escape) {
  EXPECT_EQ(percent_decode("a+b%2fc%2541").value(), "a+b/c%41");
  for (const char* broken : {"ab%", "ab%4", "ab%4g", "ab%-1", "ab%+1", "ab% 1", "ab%%41"}) {
    EXPECT_EQ(percent_decode(broken).error().message(),
              "decode an escape: the % at offset 2 needs two hexadecimal digits");
  }
}

TEST(forms, are_read_as_browsers_read_them) {
  for (const auto& [text, fields] : std::vector<std::pair<std::string_view, form>>{
           {"", {}},
           {"b=2&a=1&b=3", {{"b", "2"}, {"a", "1"}, {"b", "3"}}},
           {"a+b=c+%2B+%C3%A9", {{"a b", "c + é"}}},
           {"&&flag&=x&y=&", {{"flag", ""}, {"", "x"}, {"y", ""}}},
           {"a=b=c;d=e", {{"a", "b=c;d=e"}}},
           {"a%3Db=%26", {{"a=b", "&"}}},
           {"a=100%&b=%zz", {{"a", "100%"}, {"b", "%zz"}}},
       }) {
    EXPECT_EQ(form::parse(text).value(), fields) << text;
  }
}

TEST(forms, find_the_first_or_all_values_of_a_name) {
  const form query = form::parse("tag=x&empty&tag=y").value();
  EXPECT_EQ(query.find("tag"), "x");
  EXPECT_EQ(query.find("empty"), "");
  EXPECT_EQ(query.find("Tag"), std::nullopt);
  EXPECT_THAT(query.find_all("tag"), ElementsAre("x", "y"));
}

TEST(forms, are_written_so_that_any_bytes_come_back) {
  EXPECT_EQ(form().add("a b", "1+1=2&*~").add("a b", "").to_string(), "a+b=1%2B1%3D2%26*%7E&a+b=");
  const form odd{{"", ""}, {every_byte(), every_byte()}};
  EXPECT_EQ(form::parse(odd.to_string()).value(), odd);
}

TEST(forms, have_a_limit_on_their_fields) {
  EXPECT_TRUE(form::parse("a&b&&", {.max_fields = 2}));
  EXPECT_EQ(form::parse("a&b&c", {.max_fields = 2}).error(), errc::too_long);
}

}  // namespace
}  // namespace sluice::http::url_and_form_test
