#include <sluice/http/client_codec.hpp>

#include <gmock/gmock.h>

#include <sluice/testing/embedded_channel.hpp>
#include <sluice/testing/split_checker.hpp>

namespace sluice::test::client_codec_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using methods = std::vector<std::string>;

http::request asking(std::string_view method, http::headers fields = {}, std::string_view body = {}) {
  return {method, "/", std::move(fields.add("Host", "h")), bytes::copy_of(body)};
}

/// Passes on a head as its status, and a body once it is whole.
struct response_printer final : reader<http::response_head&&, bytes, http::body_end> {
  void on_read(context& ctx, http::response_head&& head) override { ctx.pass(std::to_string(head.status)); }
  void on_read(context& /*ctx*/, bytes piece) override { body += piece.view(); }
  void on_read(context& ctx, http::body_end end) override {
    ctx.pass(std::exchange(body, {}) + '|' + std::string(end.trailers.text()));
  }
  std::string body;
};

/// What comes of `input`, however it is split, after these requests.
std::vector<std::string> read_after(const methods& asked, std::string_view input,
                                    const http::headers& fields = {}) {
  const auto build = [&](pipeline& p) {
    p.add(http::client_codec({.max_head = 100})).add(response_printer());
    for (const std::string& method : asked) p.channel().write(asking(method, fields));
  };
  return testing::check_splits(build, input);
}

TEST(client_codec, frames_a_body_by_length_by_chunks_or_by_the_close) {
  EXPECT_THAT(
      read_after({"GET", "GET", "GET"},
                 "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab"
                 "HTTP/1.1 201\r\nTransfer-Encoding: chunked\r\n\r\n1;x=y\r\nc\r\n1\r\nd\r\n0\r\nT: 1\r\n\r\n"
                 "HTTP/1.0 202 \n\nef"),
      ElementsAre("200", "ab|", "201", "cd|T: 1\r\n", "202", "ef|"));
}

TEST(client_codec, expects_no_body_after_head_1xx_204_and_304_whatever_they_declare) {
  EXPECT_THAT(
      read_after({"HEAD", "GET", "GET"},
                 "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                 "HTTP/1.1 103 \r\nContent-Length: 1\r\n\r\nHTTP/1.1 204 \r\nContent-Length: 1\r\n\r\n"
                 "\r\nHTTP/1.1 304 \r\nContent-Length: 1\r\n\r\n"),
      ElementsAre("200", "103", "204", "304"));
}

TEST(client_codec, refuses_a_length_that_is_ambiguous_and_a_head_over_its_limit) {
  for (const std::string& fields :
       methods{"Content-Length: 1\r\nTransfer-Encoding: chunked", "Content-Length: 1\r\nContent-Length: 2",
               "Content-Length: +1", "Transfer-Encoding: gzip", "A: " + std::string(80, 'x')}) {
    EXPECT_THAT(read_after({"GET"}, "HTTP/1.1 200 OK\r\n" + fields + "\r\n\r\n0\r\n\r\n"),
                ElementsAre(HasSubstr("error: read a response")));
  }
}

TEST(client_codec, calls_a_response_cut_once_any_byte_of_it_has_come) {
  EXPECT_THAT(read_after({"GET"}, "HTT"), ElementsAre(HasSubstr("in the middle")));
  EXPECT_THAT(read_after({"GET"}, "HTTP/1.1 100 \r\n\r\n"), ElementsAre("100", HasSubstr("in the middle")));
  EXPECT_THAT(read_after({"GET"}, "HTTP/1.1 200 \r\nContent-Length: 2\r\n\r\na"),
              ElementsAre("200", HasSubstr("in the middle")));
}

TEST(client_codec, takes_what_nobody_asked_for_as_an_error_unless_the_connection_has_had_its_last) {
  const std::string twice = "HTTP/1.1 204 \r\n\r\nHTTP/1.1 204 \r\n\r\n";
  EXPECT_THAT(read_after({"GET"}, twice), ElementsAre("204", HasSubstr("no request is waiting")));
  EXPECT_THAT(read_after({"GET"}, twice, {{"Connection", "close"}}), ElementsAre("204"));
  EXPECT_THAT(read_after({"GET"}, "HTTP/1.1 101 \r\n\r\n"), ElementsAre(HasSubstr("unasked")));
}

TEST(client_codec, knows_with_the_last_part_of_a_response_whether_the_connection_can_be_reused) {
  const auto is_reusable_after = [](std::string_view input) {
    bool is_reusable = false;
    testing::embedded_channel server([&](pipeline& p) {
      p.add(http::client_codec()).add([&](context& ctx, http::response_head /*head*/) {
        is_reusable = ctx.pipeline().find<http::client_codec>()->is_reusable();
      });
    });
    server.channel().write(asking("HEAD"));
    server.receive(input);
    return is_reusable;
  };
  EXPECT_TRUE(is_reusable_after("HTTP/1.1 200 \r\n\r\n\r\n"));
  EXPECT_TRUE(is_reusable_after("HTTP/1.0 200 \r\nConnection: Keep-Alive\r\n\r\n"));
  EXPECT_FALSE(is_reusable_after("HTTP/1.0 200 \r\n\r\n"));
  EXPECT_FALSE(
      is_reusable_after("HTTP/1.0 200 \r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n"));
  EXPECT_FALSE(is_reusable_after("HTTP/1.1 200 \r\nConnection: x, close\r\n\r\n"));
  EXPECT_FALSE(is_reusable_after("HTTP/1.1 200 \r\n\r\nH"));
  EXPECT_FALSE(is_reusable_after("HTTP/1.1 200 \r\n\r\n\n"));
}

struct client_codec_channel : ::testing::Test {
  testing::embedded_channel server{[](pipeline& p) { p.add("codec", http::client_codec()); }};
};

TEST_F(client_codec_channel, frames_each_kind_of_request) {
  http::request with_trailers = asking("PUT", {}, "cd");
  with_trailers.trailers.add("T", "1");
  server.channel().write(asking("GET"));
  server.channel().write(asking("POST"));
  server.channel().write(asking("PUT", {{"Content-Length", "2"}}, "ab"));
  server.channel().write(std::move(with_trailers));
  EXPECT_EQ(server.sent(),
            "GET / HTTP/1.1\r\nHost: h\r\n\r\n"
            "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 0\r\n\r\n"
            "PUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nab"
            "PUT / HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\ncd\r\n0\r\nT: 1\r\n\r\n");
}

TEST_F(client_codec_channel, takes_a_close_without_a_response_for_a_reset) {
  server.channel().write(asking("GET"));
  server.receive_fin();
  EXPECT_EQ(server.next_error(), std::errc::connection_reset);
}

TEST_F(client_codec_channel, reports_the_requests_that_the_last_response_leaves_unanswered) {
  server.channel().write(asking("GET"));
  server.channel().write(asking("GET"));
  server.receive("HTTP/1.1 204 \r\nConnection: close\r\n\r\nHTTP/1.1 204 \r\n\r\n");
  EXPECT_TRUE(server.next_read<http::response_head>());
  EXPECT_FALSE(server.next_read<http::response_head>());
  EXPECT_EQ(server.next_error(), std::errc::connection_reset);
}

TEST_F(client_codec_channel, sends_nothing_of_a_request_without_a_host) {
  server.channel().write(http::request("GET", "/"));
  EXPECT_EQ(server.next_error(), std::errc::invalid_argument);
  EXPECT_EQ(server.sent(), "");
}

TEST_F(client_codec_channel, leaves_what_follows_a_switch_to_its_successor) {
  server.channel().write(asking("CONNECT"));
  server.receive("HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nfirst");
  EXPECT_FALSE(server.next_read<http::response_head>()->has_body);
  server.pipeline().resume_input("codec");
  server.run();
  EXPECT_FALSE(server.next_read<bytes>());
  EXPECT_FALSE(server.pipeline().find_context("codec")->may_deliver());
  server.pipeline().remove("codec");
  EXPECT_EQ(server.next_read<bytes>(), "first");
}

TEST(client_codec, gives_no_end_to_a_body_that_lasts_until_a_close_which_was_not_the_servers) {
  struct cutting final : handler {
    void on_input_closed(context& ctx) override {
      ctx.pass_input_error(error(std::errc::connection_reset, "cut"));
    }
  };
  const auto build = [](pipeline& p) {
    p.add(cutting()).add(http::client_codec()).add(response_printer()).channel().write(asking("GET"));
  };
  EXPECT_THAT(testing::check_splits(build, "HTTP/1.1 200 \r\n\r\nab"),
              ElementsAre("200", HasSubstr("in the middle")));
}

}  // namespace
}  // namespace sluice::test::client_codec_test
