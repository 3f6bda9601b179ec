// Headers, and the messages that hold them.

#include <thread>

#include "http/served.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::served::headers_test {
namespace {

using namespace std::string_literals;

TEST(http_headers, are_found_in_any_case_and_keep_their_own_and_their_order) {
  const http::headers fields{
      {"Accept", " a\t"}, {"X-Empty", ""}, {"ACCEPT", "b, C"}, {"Accept-Language", "d:e"}};
  EXPECT_EQ(fields.find("accept"), "a");
  EXPECT_EQ(fields.find("x-empty"), "");
  EXPECT_FALSE(fields.contains("Accep"));
  EXPECT_THAT(fields.find_all("accept"), ElementsAre("a", "b, C"));
  EXPECT_EQ(fields.joined("accept"), "a, b, C");
  EXPECT_EQ(fields.joined("other"), std::nullopt);
  EXPECT_TRUE(fields.has_item("accept", "c"));
  EXPECT_FALSE(fields.has_item("accept", "d:e"));
  const std::vector<http::field> expected{
      {"Accept", "a"}, {"X-Empty", ""}, {"ACCEPT", "b, C"}, {"Accept-Language", "d:e"}};
  EXPECT_TRUE(std::ranges::equal(fields, expected));
}

TEST(http_headers, set_and_remove_take_all_of_a_name_and_leave_copies_alone) {
  const http::headers original{{"A", "1"}, {"B", "2"}, {"a", "3"}};
  EXPECT_EQ(http::headers(original).set("a", "4").text(), "B: 2\r\na: 4\r\n");
  EXPECT_EQ(http::headers(original).remove("A").text(), "B: 2\r\n");
  EXPECT_EQ(http::headers(original).add("C", "5").text(), "A: 1\r\nB: 2\r\na: 3\r\nC: 5\r\n");
  EXPECT_EQ(original.text(), "A: 1\r\nB: 2\r\na: 3\r\n");
}

TEST(http_headers, take_a_view_of_themselves) {
  const std::string value(500, 'x');
  http::headers fields{{"A", value}};
  for (int i = 0; i < 20; ++i) fields.add("B", fields.find("A").value());
  fields.set((*fields.begin()).name, fields.find("B").value());
  EXPECT_EQ(fields.text(), times(20, "B: " + value + "\r\n") + "A: " + value + "\r\n");
}

TEST(http_headers, refuse_what_would_break_the_message) {
  http::headers fields{{"A", "1"}};
  const auto expect_refused = [](auto action) { EXPECT_EQ(thrown_by(action), std::errc::invalid_argument); };
  for (const std::string& value : {"a\r\nSet-Cookie: b"s, "a\n"s, "\ra"s, "a\0"s, "\x7f"s}) {
    expect_refused([&] { fields.add("A", value); });
    expect_refused([&] { fields.set("A", value); });
    expect_refused([&] { http::response::redirect(value); });
    expect_refused([&] { http::response(200, value, "body"); });
    expect_refused([&] { http::request("GET", "/" + value); });
  }
  for (const std::string& name : {""s, "A B"s, "A:"s, "A\r\nB"s, "\xff"s}) {
    expect_refused([&] { fields.add(name, "1"); });
    expect_refused([&] { http::request(name, "/"); });
  }
  expect_refused([] { http::request("GET", "/").set_target("/ HTTP/1.1"); });
  EXPECT_EQ(fields.text(), "A: 1\r\n");
}

TEST(http_headers, lose_for_a_proxy_those_that_concern_one_hop) {
  http::headers fields{{"Connection", "close, x-one"},
                       {"X-One", "1"},
                       {"Keep-Alive", "2"},
                       {"connection", "X-Two"},
                       {"x-two", "3"},
                       {"Host", "a"},
                       {"Transfer-Encoding", "chunked"},
                       {"Proxy-Authorization", "4"}};
  http::remove_hop_by_hop(fields);
  EXPECT_EQ(fields.text(), "Host: a\r\n");
}

TEST(http_headers, outlive_their_read_and_their_channel_on_any_thread) {
  std::vector<http::request_head> heads;
  {
    client peer([&](pipeline& p) {
      p.add(http::server_codec()).add([&](context& ctx, http::request_head head) {
        heads.push_back(std::move(head));
        ctx.write(http::response(204));
      });
    });
    peer.says(get("/0") + head_of("GET /1", "X: 1\r\n") + "GET /2 HT").says("TP/1.0\r\n\r\n");
  }
  ASSERT_EQ(heads.size(), 3U);
  std::jthread([heads = std::move(heads)]() mutable {
    heads[0].headers.add("Added", "over the next request of that read");
    heads[1].shrink_to_fit();
    EXPECT_EQ(heads[1].headers.text(), "Host: a\r\nX: 1\r\n");
    EXPECT_EQ(heads[2].version, http::version::http_1_0);
    for (std::uint32_t i = 0; i < 3; ++i) {
      EXPECT_EQ(heads[i].target(), "/" + std::to_string(i));
      EXPECT_EQ(heads[i].number, i);
    }
  }).join();
}

TEST(http_headers, ask_for_an_upgrade_only_with_both_fields_and_in_http_1_1) {
  http::request asked("GET", "/", {{"Upgrade", "a, Echo"}});
  EXPECT_FALSE(asked.asks_for_upgrade("echo"));
  asked.headers.add("Connection", "keep-alive, Upgrade");
  EXPECT_TRUE(asked.asks_for_upgrade("echo"));
  EXPECT_FALSE(asked.asks_for_upgrade("b"));
  asked.version = http::version::http_1_0;
  EXPECT_FALSE(asked.asks_for_upgrade("echo"));
}

TEST(http_statuses, only_a_failure_can_be_an_error) {
  EXPECT_EQ(http::status_of(http::status_error(404)), 404);
  EXPECT_EQ(http::status_error(404).message(), "Not Found");
  EXPECT_EQ(http::status_error(599, "why").message(), "why");
  EXPECT_EQ(http::status_of(http::status_error(399)), std::nullopt);
  EXPECT_EQ(http::status_of(http::status_error(600)), std::nullopt);
}

TEST(a_response_aggregator, joins_a_body_skips_interim_heads_and_keeps_to_its_limit) {
  testing::embedded_channel peer([](pipeline& p) { p.add(http::response_aggregator(4)); });
  peer.receive(http::response_head{.status = 103});
  peer.receive(http::response_head{.status = 201, .has_body = true});
  peer.receive("ab");
  peer.receive("cd");
  peer.receive(http::body_end{{{"T", "v"}}});
  const http::response whole = peer.next_read<http::response>().value();
  EXPECT_EQ(whole.status, 201);
  EXPECT_EQ(whole.body.view(), "abcd");
  EXPECT_EQ(whole.trailers.find("T"), "v");

  peer.receive(http::response_head{.has_body = true});
  peer.receive("abcde");
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::served::headers_test
