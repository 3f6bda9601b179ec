// A session with a command table, and the codec's pacing.

#include "redis/wire.hpp"

namespace sluice::test::server_test {
namespace {

using redis::arity;

class guarded_session final : public redis::server_session {
 public:
  guarded_session() : server_session({"test", "1.2"}) {}

  void on_read(context& ctx, command&& asked) override {
    using member = void (guarded_session::*)(context&, const command&);
    static const redis::command_table<member> table{
        {"HELLO", arity::at_least(0), &guarded_session::hello},
        {"AUTH", arity::at_least(0), &guarded_session::auth},
        {"QUIT", arity::exactly(0), &guarded_session::quit},
        {"Who", arity::exactly(0), &guarded_session::tell_name},
        {"FILL", {1, 2}, &guarded_session::fill},
    };
    if (const member* found = table.find_or_refuse(ctx, asked)) (this->**found)(ctx, asked);
  }

  int filled = 0;

 private:
  bool admit(const std::optional<redis::credentials>& given) override {
    return given && given->user == "me" && given->password == "secret";
  }
  void tell_name(context& ctx, const command& /*asked*/) {
    ctx.write(client_name().empty() ? value() : value(client_name()));
  }
  void fill(context& ctx, const command& asked) {
    ++filled;
    ctx.write(value(std::string(static_cast<std::size_t>(redis::to_integer(asked[1]).value()), 'x')));
  }
};

struct served {
  explicit served(const redis::server_options& options = {}, const channel_options& for_channel = {})
      : peer([&](pipeline& p) { p.add(redis::server_codec(options)).add(guarded_session()); }, for_channel) {}

  std::string ask(std::string_view lines) {
    peer.receive(lines);
    return peer.sent();
  }
  int filled() const { return peer.pipeline().find<guarded_session>()->filled; }

  embedded_channel peer;
};

TEST(a_redis_session, switches_its_protocol_between_two_pipelined_replies) {
  served server;
  const std::string id = std::to_string(server.peer.channel().id());
  EXPECT_THAT(decode_at_once<redis::value_decoder>(server.ask("HELLO 3 auth me secret SETNAME n\nWHO\n")),
              ElementsAre(R"({"server": "test", "version": "1.2", "proto": 3, "id": )" + id +
                              R"(, "mode": "standalone", "role": "master", "modules": []})",
                          R"("n")"));
  EXPECT_THAT(served().ask("WHO\nHELLO 3 AUTH me secret\nWHO\nHELLO 2 AUTH me secret\nWHO\n"),
              ::testing::MatchesRegex("\\$-1\r\n%7\r\n.*\r\n_\r\n\\*14\r\n.*\r\n\\$-1\r\n"));
}

TEST(a_redis_session, is_left_as_it_was_by_a_hello_that_is_refused) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"HELLO x", "-ERR Protocol version"},
      {"HELLO 4", "-NOPROTO"},
      {"HELLO 3 SETNAME n", "-NOAUTH"},
      {"HELLO 3 SETNAME n AUTH me wrong", "-WRONGPASS"},
      {"HELLO 3 AUTH me", "-ERR Syntax error in HELLO option 'AUTH'"},
      {"HELLO 3 AUTH me secret SETNAME 'a b'", "-ERR Client names"},
  };
  served server;
  for (const auto& [line, refusal] : cases) {
    EXPECT_THAT(server.ask(line + "\n"), StartsWith(refusal));
    EXPECT_EQ(server.ask("WHO\n"), "$-1\r\n");
  }
}

TEST(a_redis_session, answers_a_protocol_error_behind_its_replies_and_closes) {
  for (const char* bad : {"*1\r\n$x\r\n", "*1\r\n$99999999\r\n"}) {
    served server;
    EXPECT_THAT(server.ask("WHO\n" + std::string(bad) + "WHO\n"),
                ::testing::MatchesRegex("\\$-1\r\n-ERR Protocol error: [^\n]*\r\n"));
    EXPECT_EQ(server.peer.sent_end(), output_end::fin);
    EXPECT_FALSE(server.peer.next_error());
  }
}

TEST(a_redis_session, fails_the_channel_if_a_command_throws_so_that_no_reply_is_missing) {
  served server;
  EXPECT_EQ(server.ask("WHO\nFILL x\nWHO\n"), "$-1\r\n");
  server.peer.advance(1s);  // The reset waits until that reply is acknowledged.
  EXPECT_EQ(server.peer.sent_end(), output_end::reset);
}

TEST(a_redis_session, keeps_a_login_through_a_later_refusal_and_for_a_hello) {
  served server;
  EXPECT_EQ(server.ask("AUTH\nAUTH me secret too\n"), repeated("-ERR syntax error\r\n", 2));
  EXPECT_THAT(server.ask("AUTH secret\n"), StartsWith("-WRONGPASS"));
  EXPECT_EQ(server.ask("AUTH me secret\n"), "+OK\r\n");
  EXPECT_THAT(server.ask("AUTH me wrong\n"), StartsWith("-WRONGPASS"));
  EXPECT_THAT(server.ask("HELLO 3\n"), StartsWith("%7"));
}

TEST(a_command_table, refuses_as_redis_does_and_goes_on) {
  served server;
  EXPECT_EQ(server.ask("nope \"a\\r\\n+b\" c\n"),
            "-ERR unknown command 'nope', with args beginning with: 'a  +b' 'c' \r\n");
  EXPECT_LT(server.ask(repeated(std::string(1000, 'x') + " ", 5) + "\n").size(), 400U);
  EXPECT_EQ(server.ask("fill\nFILL 1 2 3\nfIlL 1 2\n"),
            repeated("-ERR wrong number of arguments for 'fill' command\r\n", 2) + "$1\r\nx\r\n");
}

TEST(a_command_table, lists_its_names_and_refuses_one_that_comes_twice) {
  EXPECT_EQ((redis::command_table<int>{{"A", {}, 1}, {"b", {}, 2}}).names(), "A, b");
  EXPECT_EQ(thrown_by([] { redis::command_table<int>{{"A", {}, 1}, {"a", {}, 2}}; }),
            std::errc::invalid_argument);
}

TEST(a_redis_server, reads_on_while_its_client_only_writes) {
  served server;
  server.peer.set_peer_reading(false);
  server.peer.receive(repeated("FILL 10000\n", 100));
  EXPECT_FALSE(server.peer.channel().is_writable());
  EXPECT_EQ(server.filled(), 100);
}

constexpr redis::server_options paced{.pace_above = 100'000};
constexpr channel_options capped{.write_limit = 400'000};

TEST(a_redis_server, gives_a_client_that_reads_more_than_its_write_limit_for_one_read) {
  served server(paced, capped);
  EXPECT_EQ(server.ask(repeated("FILL 10000\n", 100)).size(), 100U * 10'010);
  EXPECT_FALSE(server.peer.next_error());
}

TEST(a_redis_server, stops_pacing_for_a_client_that_takes_nothing_and_begins_again_when_it_does) {
  served server(paced, capped);
  server.peer.set_peer_reading(false);
  server.peer.receive(repeated("FILL 10000\n", 30));
  server.peer.advance(999ms);
  EXPECT_LT(server.filled(), 15);
  server.peer.advance(2ms);
  EXPECT_EQ(server.filled(), 30);
  server.peer.set_peer_reading(true);
  EXPECT_EQ(server.peer.sent().size(), 30U * 10'010);
  EXPECT_EQ(server.ask(repeated("FILL 10000\n", 100)).size(), 100U * 10'010);
}

TEST(a_redis_server, drops_a_client_that_never_reads_at_the_write_limit) {
  served server(paced, capped);
  server.peer.set_peer_reading(false);
  server.peer.receive(repeated("FILL 10000\n", 100));
  server.peer.advance(2s);
  EXPECT_EQ(code_of(server.peer.channel().closed()), errc::write_limit);
}

}  // namespace
}  // namespace sluice::test::server_test
