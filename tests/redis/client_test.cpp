// The client against a server that the test plays.

#include <sluice/sluice.hpp>

#include "redis/wire.hpp"
#include "support/test_server.hpp"
#include "support/tls_peer.hpp"

namespace sluice::test::client_test {
namespace {

const redis::client_options in_resp2{.version = version::resp2};

struct scripted {
  explicit scripted(const redis::client_options& options)
      : server([&](pipeline& p) {
          calls.emplace(p, options);
          p.add([this](context& /*ctx*/, redis::push news) { pushes.push_back(news.content().to_string()); });
        }) {}

  /// In RESP3, and greeted.
  scripted() : scripted(redis::client_options()) {
    server.receive("%0\r\n");
    server.sent();
  }

  future<value> call(redis::request asked, duration timeout = 30s) {
    future<value> reply = calls->call(std::move(asked), timeout);
    server.run();
    return reply;
  }

  journal commands_sent() { return decode_at_once<redis::command_decoder>(server.sent()); }

  journal pushes;
  std::optional<redis::client> calls;
  embedded_channel server;
};

std::string outcome(const future<value>& reply) {
  if (!reply.is_done()) return "pending";
  return reply.wait() ? reply.wait()->to_string() : "error: " + reply.wait().error().message();
}

std::error_code failure_of(const future<value>& reply) {
  return reply.is_done() && !reply.wait() ? reply.wait().error().code() : std::error_code();
}

TEST(a_redis_client, greets_in_the_words_of_its_protocol) {
  redis::client_options options{.password = "pw", .name = "n", .database = 2};
  EXPECT_THAT(scripted(options).commands_sent(),
              ElementsAre(R"("HELLO" "3" "AUTH" "default" "pw" "SETNAME" "n")", R"("SELECT" "2")"));
  options.version = version::resp2;
  options.user = "me";
  EXPECT_THAT(scripted(options).commands_sent(),
              ElementsAre(R"("AUTH" "me" "pw")", R"("CLIENT" "SETNAME" "n")", R"("SELECT" "2")"));
  EXPECT_THAT(scripted(in_resp2).commands_sent(), ElementsAre());
}

TEST(a_redis_client, sends_no_command_until_the_whole_greeting_is_accepted) {
  scripted ends({.database = 1});
  ends.server.sent();
  ends.server.receive("%0\r\n");
  EXPECT_EQ(failure_of(ends.call("FLUSHDB")), std::errc::not_connected);
  EXPECT_EQ(ends.server.sent(), "");
  ends.server.receive("+OK\r\n");
  const auto later = ends.call("PING");
  ends.server.receive("+PONG\r\n");
  EXPECT_EQ(outcome(later), "+PONG");
}

TEST(a_redis_client, keeps_its_password_out_of_the_error_of_a_refused_greeting) {
  scripted ends({.password = "secret"});
  ends.server.receive(
      "-ERR unknown command `HELLO`, with args beginning with: `3`, `AUTH`, `default`, `secret`\r\n");
  EXPECT_EQ(ends.server.channel().closed().wait().error().message(), "HELLO: ERR unknown command `HELLO`");
}

TEST(a_redis_client, pipelines_and_fails_only_the_call_that_gets_an_error_reply) {
  scripted ends;
  const std::vector replies{ends.call({"GET", "a"}), ends.call("BAD"), ends.call("WORSE"),
                            ends.call({"INCR", "b"})};
  EXPECT_EQ(ends.commands_sent().size(), 4U);
  ends.server.receive("_\r\n-WRONGTYPE no\r\n>1\r\n+news\r\n!3\r\nE\nx\r\n:1\r\n");
  EXPECT_EQ(outcome(replies[0]), "null");
  EXPECT_EQ(outcome(replies[1]), "error: WRONGTYPE no");
  EXPECT_EQ(failure_of(replies[2]), errc::error_reply);
  EXPECT_EQ(outcome(replies[3]), "1");
  EXPECT_THAT(ends.pushes, ElementsAre(">[+news]"));
}

TEST(a_redis_client, answers_a_batch_with_one_array_that_has_its_errors) {
  scripted ends;
  const auto both = ends.call(redis::batch{{"A"}, {"B", 1}});
  const auto single = ends.call(redis::batch{{"C"}});
  ends.server.receive("-ERR a\r\n>1\r\n+news\r\n");
  EXPECT_EQ(outcome(both), "pending");
  ends.server.receive(":2\r\n:3\r\n");
  EXPECT_EQ(outcome(both) + outcome(single) + outcome(ends.call(redis::batch())), "[-ERR a, 2][3][]");
}

TEST(a_redis_client, gives_no_call_the_reply_of_one_that_timed_out_or_was_never_sent) {
  scripted ends;
  const auto late = ends.call(redis::batch{{"A"}, {"B"}}, 1s);
  ends.calls->call({"SUBSCRIBE", "a", "b"}).cancel();
  const auto last = ends.call("C");
  ends.server.advance(2s);
  ends.server.receive(":1\r\n:2\r\n:3\r\n");
  EXPECT_EQ(failure_of(late), std::errc::timed_out);
  EXPECT_EQ(outcome(last), "3");
}

TEST(a_redis_client, completes_a_subscription_with_its_last_confirmation) {
  scripted ends;
  const auto subscribed = ends.call({"subscribe", "a", "b"});
  const auto next = ends.call("PING");
  ends.server.receive(">3\r\n+subscribe\r\n+a\r\n:1\r\n>3\r\n+message\r\n+a\r\n+hi\r\n");
  EXPECT_EQ(outcome(subscribed), "pending");
  ends.server.receive(">3\r\n+subscribe\r\n+b\r\n:2\r\n+PONG\r\n");
  EXPECT_EQ(outcome(subscribed) + outcome(next), "2+PONG");
  EXPECT_THAT(ends.pushes, ElementsAre(">[+message, +a, +hi]"));
}

TEST(a_redis_client, takes_an_array_for_a_message_only_while_resp2_has_subscriptions) {
  const std::string lookalike = "*3\r\n+message\r\n+a\r\n+hi\r\n";
  scripted ends(in_resp2);
  const auto before = ends.call("LRANGE");
  ends.call({"SSUBSCRIBE", "a"});
  ends.server.receive(lookalike + "*3\r\n+ssubscribe\r\n+a\r\n:1\r\n" + lookalike);
  ends.server.receive("*3\r\n+sunsubscribe\r\n+a\r\n:0\r\n");  // The channel has moved to another server.
  const auto after = ends.call("LRANGE");
  ends.server.receive(lookalike);
  EXPECT_EQ(outcome(before), "[+message, +a, +hi]");
  EXPECT_EQ(outcome(after), outcome(before));
  EXPECT_THAT(ends.pushes, ElementsAre(outcome(before), "[+sunsubscribe, +a, 0]"));
}

TEST(a_redis_client, refuses_commands_whose_replies_cannot_be_matched) {
  scripted ends;
  for (const command& each :
       redis::batch{{"monitor"}, {"CLIENT", "reply", "OFF"}, {"PSYNC", "?", -1}, command()})
    EXPECT_EQ(failure_of(ends.call(redis::batch{{"PING"}, each})), std::errc::not_supported);
  EXPECT_EQ(ends.server.sent(), "");
}

TEST(a_redis_client, drops_the_reply_to_a_plain_write_unless_it_is_an_error) {
  scripted ends;
  ends.calls->channel().write(command("A"));
  const auto first = ends.call("B");
  ends.calls->channel().write(command("C"));
  const auto second = ends.call("D");
  ends.server.receive(":1\r\n:2\r\n-ERR c\r\n:4\r\n");
  EXPECT_EQ(outcome(first), "2");
  EXPECT_EQ(outcome(second), "error: write a command: ERR c");
  EXPECT_EQ(ends.server.sent_end(), output_end::reset);
}

TEST(a_redis_client, fails_its_connection_for_a_reply_that_nothing_asked_for) {
  scripted puzzled;
  const write_hold hold = puzzled.server.channel().hold_writes();
  const auto unsent = puzzled.call("A");
  puzzled.server.receive(":1\r\n");
  EXPECT_EQ(failure_of(unsent), errc::malformed);

  scripted turned_away(in_resp2);
  turned_away.server.receive("-ERR max number of clients reached\r\n");
  EXPECT_EQ(outcome(turned_away.call("A")), "error: ERR max number of clients reached");
}

TEST(a_redis_client, fails_all_calls_for_a_reply_that_is_too_long) {
  scripted ends({.version = version::resp2, .replies = {.max_length = 10}});
  const std::vector replies{ends.call("A"), ends.call("B")};
  ends.server.receive("$9\r\n123456789\r\n:1\r\n");
  for (const auto& each : replies) EXPECT_EQ(failure_of(each), errc::too_long);
}

TEST(a_redis_client, greets_behind_tls_and_sends_more_calls_than_sockets_hold) {
  test_server server({.threads = 1}, [](pipeline& p) {
    p.add(tls::codec(serving_context())).add(redis::server_codec());
    p.add([](context& ctx, command asked) { ctx.write(value(asked.words().back())); });
  });
  client_bootstrap secure(server.loops());
  secure.pipeline([](pipeline& p) { p.add(tls::codec(trusting_context(), "localhost")); });
  const redis::client calls = value_of(redis::connect(secure, server.local_address().to_string()));
  const std::string text = patterned_bytes(more_than_a_socket_holds / 20);
  std::vector<future<value>> replies;
  while (replies.size() < 20) replies.push_back(calls.call({"ECHO", text}));
  for (const auto& each : replies) EXPECT_TRUE(value_of(each).text() == text);
}

TEST(a_push, names_the_parts_of_a_message_and_of_nothing_else) {
  const redis::push matched(value::push({"pmessage", "a*", "ab", "hi"}));
  EXPECT_THAT((std::vector{matched.pattern(), matched.topic(), matched.payload()}),
              ElementsAre("a*", "ab", "hi"));
  EXPECT_EQ(redis::push(value::array({"message", "a", "hi"})).pattern(), "");
  for (const value& other : {value::push({}), value::push({"message", "a"}), value::push({1, 2, 3})})
    EXPECT_EQ(thrown_by([&] { redis::push(other).topic(); }), errc::malformed);
}

TEST(a_redis_timeout, of_zero_is_refused_at_once_and_not_in_each_call) {
  loop_group loops(1);
  const redis::client_options hasty{.timeout = {}};
  EXPECT_EQ(error_of(redis::connect(client_bootstrap(loops), "in-process:redis", hasty)),
            std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { redis::server_codec({.pace_timeout = {}}); }), std::errc::invalid_argument);
}

}  // namespace
}  // namespace sluice::test::client_test
