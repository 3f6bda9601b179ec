// Replies whose size is not known when they begin.

#include "redis/wire.hpp"

namespace sluice::test::streams_test {
namespace {

using redis::begin_stream;
using redis::end_stream;

struct streamer {
  explicit streamer(version spoken, std::size_t max_gathered = default_frame_limit)
      : peer([&](pipeline& p) { p.add(redis::server_codec({.max_gathered = max_gathered})); }) {
    write(spoken);
  }

  void write(auto... messages) { (peer.channel().write(std::move(messages)), ...); }

  void write_a_nested_reply() {
    write(begin_stream{value_kind::map}, begin_stream{value_kind::bulk_string}, value("ke"), value(""),
          value::push({"news"}), value("y"), end_stream(), begin_stream{value_kind::set}, value(true));
  }

  embedded_channel peer;
};

TEST(streamed_replies, go_out_as_they_come_in_resp3_and_pushes_wait_for_their_end) {
  streamer server(version::resp3);
  server.write_a_nested_reply();
  EXPECT_EQ(server.peer.sent(), "%?\r\n$?\r\n;2\r\nke\r\n;1\r\ny\r\n;0\r\n~?\r\n#t\r\n");
  server.write(end_stream(), end_stream(), value(1));
  EXPECT_EQ(server.peer.sent(), ".\r\n.\r\n>1\r\n$4\r\nnews\r\n:1\r\n");
}

TEST(streamed_replies, are_gathered_for_resp2) {
  streamer server(version::resp2);
  server.write_a_nested_reply();
  EXPECT_EQ(server.peer.sent(), "");
  server.write(end_stream(), end_stream(), begin_stream{value_kind::bulk_string}, end_stream());
  EXPECT_EQ(server.peer.sent(), "*2\r\n$3\r\nkey\r\n*1\r\n:1\r\n*1\r\n$4\r\nnews\r\n$0\r\n\r\n");
}

TEST(streamed_replies, gather_within_a_bound_that_each_has_afresh) {
  streamer server(version::resp2, 10);
  for (int round = 0; round < 3; ++round) {
    server.write(begin_stream{value_kind::bulk_string}, value("0123456789"), end_stream());
    EXPECT_EQ(server.peer.sent(), "$10\r\n0123456789\r\n");
  }
  server.write(begin_stream{value_kind::bulk_string}, value("0123456789"), value("x"));
  EXPECT_EQ(code_of(server.peer.next_error()), errc::write_limit);
  EXPECT_EQ(server.peer.sent(), "");
  EXPECT_EQ(server.peer.sent_end(), output_end::reset);
}

TEST(streamed_replies, bound_the_pushes_that_wait) {
  streamer server(version::resp3, 10);
  server.write(begin_stream{value_kind::array}, value::push({1}), value::push({2}));
  EXPECT_EQ(code_of(server.peer.next_error()), errc::write_limit);
}

TEST(streamed_replies, that_are_cut_by_a_close_end_with_a_reset) {
  for (const version spoken : {version::resp2, version::resp3}) {
    streamer server(spoken);
    server.write(begin_stream{value_kind::array}, value(1));
    server.peer.channel().close();
    server.peer.advance(1s);
    EXPECT_EQ(server.peer.sent_end(), output_end::reset);
  }
}

TEST(streamed_replies, refuse_what_would_break_the_stream) {
  const auto refuses = [](auto... messages) {
    streamer server(version::resp3);
    server.write(messages...);
    return code_of(server.peer.next_error()) == std::errc::invalid_argument;
  };
  EXPECT_TRUE(refuses(end_stream()));
  EXPECT_TRUE(refuses(begin_stream{value_kind::push}));
  EXPECT_TRUE(refuses(begin_stream{value_kind::integer}));
  EXPECT_TRUE(refuses(begin_stream{value_kind::bulk_string}, value(1)));
  EXPECT_TRUE(refuses(begin_stream{value_kind::bulk_string}, begin_stream{value_kind::array}));
  EXPECT_TRUE(refuses(begin_stream{value_kind::map}, value(1), end_stream()));
  EXPECT_TRUE(refuses(begin_stream{value_kind::array}, version::resp2));
}

}  // namespace
}  // namespace sluice::test::streams_test
