// What a server makes of the bytes of a request.

#include <sluice/testing/split_checker.hpp>

#include "http/http1/head_parser.hpp"
#include "http/served.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::served::requests_test {
namespace {

using namespace std::string_literals;

std::string describe(const http::request& asked) {
  return std::string(asked.method()) + " " + std::string(asked.headers.find("host").value_or("-")) + " " +
         std::string(asked.path()) + " " + std::string(asked.query()) + "|" + asked.body.to_string() +
         std::string(asked.trailers.text());
}

pipeline_builder describing(const http::server_options& options = {}, std::size_t max_body = 1000) {
  return [=](pipeline& p) {
    p.add(http::server_codec(options)).add(http::request_aggregator(max_body));
    p.add([](context& ctx, http::request asked) { ctx.write(plain(describe(asked))); });
  };
}

/// The answers, which must be the same whether the input comes whole or in pieces of that size.
journal verdicts(const std::string& input, const pipeline_builder& build = describing(),
                 std::size_t size = 1) {
  client whole(build);
  client split(build);
  whole.receive(input);
  for (std::size_t at = 0; at < input.size() && split.is_open(); at += size)
    split.receive(input.substr(at, size));
  const std::string sent = whole.text();
  EXPECT_EQ(split.text(), sent);
  EXPECT_EQ(whole.sent_end(), sent.contains("Connection: close\r\n") ? output_end::fin : output_end::none);
  return answers_in(sent);
}

/// Each input gets that status and a close, and nothing that follows it is taken for a request.
void expect_refused(const std::string& status, std::initializer_list<std::string> inputs) {
  for (const std::string& input : inputs) {
    SCOPED_TRACE(input);
    EXPECT_THAT(verdicts(input + get("/smuggled")), ElementsAre(StartsWith(status)));
  }
}

std::string with_line(const std::string& line) { return line + "\r\nHost: a\r\n\r\n"; }
std::string with_host(const std::string& host) { return "GET / HTTP/1.1\r\nHost:" + host + "\r\n\r\n"; }
std::string with_fields(const std::string& lines) { return head_of("POST /", lines + "\r\n") + "0\r\n\r\n"; }
std::string with_chunks(const std::string& chunks) { return chunked_head("/") + chunks; }

TEST(http_requests, every_form_of_target_is_read) {
  EXPECT_THAT(verdicts(get("/a/b%20?c=d?e")), ElementsAre("200 GET a /a/b%20 c=d?e|"));
  EXPECT_THAT(verdicts(head_of("OPTIONS *")), ElementsAre("200 OPTIONS a  |"));
  EXPECT_THAT(verdicts(head_of("M-SEARCH /caf\xc3\xa9")), ElementsAre("200 M-SEARCH a /caf\xc3\xa9 |"));
  bare_codec server;
  server.peer.receive(head_of("CONNECT [::1]:65535"));
  EXPECT_THAT(server.seen, ElementsAre("CONNECT [::1]:65535"));
}

TEST(http_requests, the_host_of_an_absolute_target_overrides_the_field) {
  EXPECT_THAT(verdicts(get("http://b:8/c?d") + get("https://[::1]?e=/f")),
              ElementsAre("200 GET b:8 /c d|", "200 GET [::1] / e=/f|"));
}

TEST(http_requests, unusual_but_valid_ones_are_served) {
  for (const char* host : {"", " b", "\t b.example-1.org:80 \t", " [::1]", " [::1]:80", " a_b:"}) {
    EXPECT_THAT(verdicts(with_host(host)), ElementsAre(StartsWith("200"))) << host;
  }
  EXPECT_THAT(verdicts("GET / HTTP/1.0\r\n\r\n"), ElementsAre("200 GET - / |"));
  EXPECT_THAT(verdicts(with_line("GET / HTTP/1.9")), ElementsAre("200 GET a / |"));
  EXPECT_THAT(verdicts("\r\n" + post("/", "b") + "\r\n\r\n" + get("/")),
              ElementsAre("200 POST a / |b", "200 GET a / |"));
  EXPECT_THAT(verdicts(head_of("PUT /", "X_1.~:\r\nY: \xff\t:\r\ncontent-LENGTH:\t002 \r\n") + "bc"),
              ElementsAre("200 PUT a / |bc"));
}

TEST(http_requests, a_malformed_request_line_gets_400) {
  expect_refused(
      "400", {with_line("GET /"), with_line("GET"), with_line("GET  / HTTP/1.1"),
              with_line(" GET / HTTP/1.1"), with_line("GET /  HTTP/1.1"), with_line("GET / HTTP/1.1 "),
              with_line("GET\t/ HTTP/1.1"), with_line("GET /\tHTTP/1.1"), with_line("GET /a b HTTP/1.1"),
              with_line("G(T / HTTP/1.1"), with_line("GET /\0 HTTP/1.1"s), with_line("GET /\x7f HTTP/1.1"),
              with_line("GET /\r HTTP/1.1"), "\r" + get("/"), "\x16\x03\x01"});
}

TEST(http_requests, a_malformed_version_gets_400_and_another_gets_505) {
  for (const std::string version : {"http/1.1", "HTTP/1", "HTTP/1.10", "HTTP/01.1", "HTTP/1,1", "HTTP/1.x"}) {
    expect_refused("400", {with_line("GET / " + version)});
  }
  expect_refused("505", {with_line("GET / HTTP/0.9"), "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"});
}

TEST(http_requests, a_target_that_does_not_fit_its_method_gets_400) {
  for (const char* line : {"GET *", "GET a", "GET a:80", "GET ?a", "GET http://", "GET http:///a",
                           "GET http://:80/", "GET http://me@a/", "GET http://a:b/", "GET ://a/", "CONNECT /",
                           "CONNECT a", "CONNECT a:", "CONNECT :80", "CONNECT a:0", "CONNECT a:65536",
                           "CONNECT a:1:2", "CONNECT http://a:80"}) {
    expect_refused("400", {head_of(line)});
  }
  expect_refused("400", {head_of("CONNECT a:1", "Content-Length: 1\r\n") + "x"});
}

TEST(http_requests, a_missing_repeated_or_malformed_host_gets_400) {
  expect_refused("400", {"GET / HTTP/1.1\r\n\r\n", "GET http://a/ HTTP/1.1\r\n\r\n", with_fields("host: a"),
                         "GET / HTTP/1.0\r\nHost: a\r\nHost: b\r\n\r\n"});
  for (const char* host :
       {" a b", " a/b", " me@a", " a:b", " a:1:2", " a:80.b", " [::1", " []", " [::1]a", " a]"}) {
    expect_refused("400", {with_host(host)});
  }
}

TEST(http_requests, a_malformed_or_folded_field_gets_400) {
  for (const std::string& line :
       {"X : a"s, "X\t: a"s, ": a"s, "X"s, "X Y: a"s, "X\xff: a"s, "X\0: a"s, "X: a\0b"s, "X: a\rb"s,
        "X: \x7f"s, "X: \v"s, "X: a\r\n b"s, "X: a\r\n\tY: b"s, " "s}) {
    expect_refused("400", {with_fields(line)});
  }
  expect_refused("400", {"GET / HTTP/1.1\r\n Host: a\r\n\r\n"});
}

TEST(http_requests, a_bare_line_feed_gets_400_wherever_it_is) {
  const std::string valid = with_chunks("1\r\nx\r\n0\r\nT: v\r\n\r\n");
  for (std::size_t at = 0; (at = valid.find('\r', at)) != std::string::npos; ++at) {
    expect_refused("400", {std::string(valid).erase(at, 1)});
  }
  expect_refused("400", {"\n" + get("/")});
}

TEST(http_requests, an_ambiguous_length_gets_400) {
  for (const std::string length : {"", "+5", "-5", "0x5", "5.0", "5 5", "5, 5", "5;", "18446744073709551621",
                                   "5\r\nContent-Length: 5", "5\r\nContent-Length: 6"}) {
    expect_refused("400", {with_fields("Content-Length: " + length)});
  }
  for (const std::string codings :
       {"", "identity", "chunked, gzip", "chunked, chunked", "xchunked", "chunked;a=b", "\"chunked\"",
        "chunked\r\nTransfer-Encoding: chunked", "chunked\r\nTransfer-Encoding: identity",
        "chunked\r\nContent-Length: 5"}) {
    expect_refused("400", {with_fields("Transfer-Encoding: " + codings)});
  }
  expect_refused("400", {with_fields("Content-Length: 0\r\nTransfer-Encoding: chunked"),
                         "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"});
  expect_refused("501", {with_fields("Transfer-Encoding: gzip, chunked")});
}

TEST(http_requests, a_name_that_only_resembles_a_framing_field_frames_nothing) {
  for (const std::string line : {"Content_Length: 5", "Transfer_Encoding: chunked", "Content-Lengths: 5"}) {
    EXPECT_THAT(verdicts(head_of("POST /", line + "\r\n")), ElementsAre("200 POST a / |"));
  }
}

TEST(http_requests, malformed_chunks_get_400) {
  for (const std::string line : {"", " 1", "+1", "-1", "0x1", "1 1", "1,", "g", "10000000000000001", "1;a\rb",
                                 "1;a\nb", "1;a=\"b", R"(1;a="b\")"}) {
    expect_refused("400", {with_chunks(line + "\r\nx\r\n0\r\n\r\n")});
  }
  expect_refused(
      "400", {with_chunks("1\r\nxy\r\n0\r\n\r\n"), with_chunks("2\r\nx\r\n0\r\n\r\n"),
              with_chunks("1\r\nx0\r\n\r\n"), with_chunks("0\r\n"), with_chunks("0\r\nT: a\r\n b\r\n\r\n")});
}

TEST(http_requests, chunks_are_joined_and_their_trailers_frame_nothing) {
  const std::string chunks =
      "A\r\n0123456789\r\n002 ; a=\"b;\\\"\"\r\n\r\n\r\n00;c\r\nContent-Length: 9\r\n\r\n";
  EXPECT_THAT(verdicts(head_of("POST /", "transfer-encoding: CHUNKED\r\n") + chunks + get("/next")),
              ElementsAre("200 POST a / |0123456789\r\nContent-Length: 9\r\n", "200 GET a /next |"));
}

TEST(http_requests, a_body_is_passed_on_as_it_comes) {
  bare_codec server;
  server.peer.says(post_head("/a", 4) + "12")
      .says("34" + chunked_head("/b") + "3\r\n5")
      .says("67\r\n0\r\nT: v\r\n\r\n");
  server.peer.receive(post_head("/empty", 0));
  EXPECT_THAT(server.seen,
              ElementsAre("POST /a", "12", "34", "end", "POST /b", "5", "67", "endT: v\r\n", "POST /empty"));
}

TEST(http_requests, one_that_is_cut_anywhere_is_a_failure) {
  for (const std::string& whole : {post("/", "abc"), with_chunks("1\r\nx\r\n0\r\nT: v\r\n\r\n")}) {
    for (std::size_t size = 1; size < whole.size(); ++size) {
      bare_codec server;
      server.peer.says(whole.substr(0, size)).receive_fin();
      EXPECT_THAT(server.peer.statuses(), ElementsAre("400")) << size;
      EXPECT_THAT(only(server.seen, "end"), IsEmpty());
      EXPECT_EQ(only(server.seen, "failed 400").size(), only(server.seen, "POST").size());
    }
  }
}

TEST(http_requests, no_split_changes_what_is_read) {
  const auto build = [](pipeline& p) {
    p.add(http::server_codec()).add(http::request_aggregator());
    p.add([](context& ctx, http::request asked) { ctx.pass(describe(asked)); });
  };
  EXPECT_THAT(
      testing::check_splits(build, post("/", "ab") + "\r\n" + with_chunks("1;e\r\nx\r\n0\r\nT:\tv\r\n\r\n")),
      ElementsAre("POST a / |ab", "POST a / |xT:\tv\r\n"));
}

/// Only a second search can find what is planted among the bytes that have been searched.
TEST(http_requests, no_byte_of_a_head_is_searched_again_when_more_arrive) {
  for (std::string head :
       {get("/" + std::string(100, 'x')), head_of("GET /", "X: " + std::string(100, 'x') + "\r\n")}) {
    http::detail::head_parser parser;
    ASSERT_FALSE(parser.parse_request(std::string_view(head).substr(0, 90), 1000, 1000));
    head[80] = '\0';
    EXPECT_FALSE(parser.parse_request(std::string_view(head).substr(0, 91), 1000, 1000));
    EXPECT_THROW(http::detail::head_parser().parse_request(head.substr(0, 91), 1000, 1000), error);
  }
}

std::string with_line_of(std::size_t size) { return get("/" + std::string(size - 14, 'x')); }

std::string with_head_of(std::size_t size) {
  return head_of("GET /", "X: " + std::string(size - get("/").size() - 5, 'x') + "\r\n");
}

TEST(http_limits, a_request_line_may_have_8_kib) {
  EXPECT_THAT(verdicts(with_line_of(8192), describing(), 8193), ElementsAre(StartsWith("200")));
  EXPECT_THAT(verdicts(with_line_of(8193), describing(), 8192), ElementsAre(StartsWith("414")));
}

TEST(http_limits, a_head_may_have_32_kib) {
  EXPECT_THAT(verdicts(with_head_of(32768), describing(), 32767), ElementsAre(StartsWith("200")));
  EXPECT_THAT(verdicts(with_head_of(32769), describing(), 32767), ElementsAre(StartsWith("431")));
}

TEST(http_limits, strike_as_soon_as_they_are_known_and_whatever_follows) {
  const pipeline_builder small = describing({.max_request_line = 20, .max_head = 50});
  EXPECT_THAT(verdicts(with_line_of(20) + with_head_of(50), small),
              ElementsAre(StartsWith("200"), StartsWith("200")));
  for (const std::string& next : {""s, "\0"s, "\n"s, "\r\n"s}) {
    EXPECT_THAT(verdicts(with_line_of(30).substr(0, 21) + next, small), ElementsAre(StartsWith("414")));
    EXPECT_THAT(verdicts(with_head_of(60).substr(0, 50) + next, small), ElementsAre(StartsWith("431")));
  }
}

TEST(http_limits, a_request_line_cannot_pass_a_smaller_limit_of_the_head) {
  EXPECT_THAT(verdicts(with_line_of(100), describing({.max_head = 40})), ElementsAre(StartsWith("414")));
  EXPECT_THAT(verdicts(with_line_of(40), describing({.max_head = 40})), ElementsAre(StartsWith("431")));
}

TEST(http_limits, trailers_have_the_limit_of_a_head_and_a_chunks_line_has_1_kib) {
  const auto trailers = [](std::size_t size) {
    return with_chunks("0\r\nT: " + std::string(size - 7, 'x') + "\r\n\r\n");
  };
  EXPECT_THAT(verdicts(trailers(70), describing({.max_head = 70})), ElementsAre(StartsWith("200")));
  EXPECT_THAT(verdicts(trailers(71), describing({.max_head = 70})), ElementsAre(StartsWith("431")));
  const auto line = [](std::size_t size) {
    return with_chunks("0;" + std::string(size - 4, 'x') + "\r\n\r\n");
  };
  EXPECT_THAT(verdicts(line(1024), describing(), 50), ElementsAre(StartsWith("200")));
  EXPECT_THAT(verdicts(line(1025), describing(), 50), ElementsAre(StartsWith("400")));
}

TEST(http_limits, an_aggregated_body_over_its_limit_gets_413) {
  const pipeline_builder small = describing({}, 3);
  EXPECT_THAT(verdicts(post("/", "abc") + post("/", "abcd") + get("/"), small),
              ElementsAre("200 POST a / |abc", StartsWith("413")));
  EXPECT_THAT(
      verdicts(with_chunks("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n") + with_chunks("2\r\nab\r\n2\r\ncd"), small),
      ElementsAre("200 POST a / |abc", StartsWith("413")));
}

TEST(http_limits, an_aggregator_asks_for_16_mib_and_for_no_more) {
  const auto build = [](pipeline& p) { p.add(http::server_codec()).add(http::request_aggregator()); };
  EXPECT_THAT(client(build).says(post_head("/", 16 << 20, expecting)).statuses(), ElementsAre("100"));
  EXPECT_THAT(client(build).says(post_head("/", (16 << 20) + 1, expecting)).statuses(), ElementsAre("413"));
}

TEST(http_limits, bad_options_throw_before_any_connection) {
  for (const http::server_options& bad : std::initializer_list<http::server_options>{
           {.max_request_line = 0}, {.max_head = 0}, {.max_pipelined = 0}, {.idle_timeout = 0s}}) {
    EXPECT_EQ(thrown_by([&] { http::serve(http::router(), bad); }), std::errc::invalid_argument);
  }
}

}  // namespace
}  // namespace sluice::test::served::requests_test
