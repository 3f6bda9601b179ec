// The client against redis-server.

#include <unistd.h>

#include <filesystem>
#include <thread>

#include <sluice/sluice.hpp>

#include "faults/child_process.hpp"
#include "redis/wire.hpp"
#include "support/scratch_folder.hpp"
#include "support/test_server.hpp"

namespace sluice::test::real_server_test {
namespace {

constexpr const char* program = "/usr/bin/redis-server";

/// Each test has a server of its own, on a unix socket in a temporary folder.
class with_redis_server : public ::testing::TestWithParam<version> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(std::filesystem::exists(program)) << "install redis-server";
    const std::string socket = folder / "socket";
    process.emplace([&] {
      execl(program, program, "--port", "0", "--unixsocket", socket.c_str(), "--dir", folder.path().c_str(),
            "--save", "", "--logfile", "log", "--requirepass", "secret", "--enable-debug-command", "local",
            nullptr);
    });
    where = "unix:" + socket;
    loops.emplace(2);
    ASSERT_TRUE(eventually([&] { return connecting(settings()).wait().has_value(); }));
  }

  static redis::client_options settings() { return {.version = GetParam(), .password = "secret"}; }
  static bool is_resp3() { return GetParam() == version::resp3; }

  future<redis::client> connecting(const redis::client_options& options) {
    const auto keep_pushes = [this](pipeline& p) {
      p.add([this](context& /*ctx*/, redis::push news) { pushes.put(std::move(news)); });
    };
    return redis::connect(client_bootstrap(*loops), where, keep_pushes, options);
  }
  redis::client connect() { return value_of(connecting(settings())); }

  static std::string ask(const auto& server, redis::request asked) {
    return value_of(server.call(std::move(asked))).to_string();
  }

  scratch_folder folder;
  std::string where;
  std::optional<child_process> process;
  mailbox<redis::push> pushes;
  std::optional<loop_group> loops;
};
INSTANTIATE_TEST_SUITE_P(in, with_redis_server, ::testing::Values(version::resp2, version::resp3),
                         [](const auto& run) { return run.param == version::resp2 ? "resp2" : "resp3"; });

TEST_P(with_redis_server, every_type_is_read_and_resp2_gets_what_we_would_make_of_it) {
  const std::vector<std::pair<const char*, value>> types{
      {"string", "Hello World"},
      {"integer", 12345},
      {"double", 3.141},  // NOLINT(modernize-use-std-numbers): it is the server's constant.
      {"bignum", value::big_number("1234567999999999999999999999999999999")},
      {"null", value()},
      {"array", value::array({0, 1, 2})},
      {"set", value::set({0, 1, 2})},
      {"map", value::map({0, false, 1, true, 2, false})},
      {"verbatim", value::verbatim("This is a verbatim\nstring")},
      {"true", true},
      {"attrib", value("Some real reply following the attribute")
                     .with_attributes({"key-popularity", value::array({"key:123", 90})})},
  };
  const redis::client server = connect();
  for (const auto& [name, expected] : types) {
    EXPECT_EQ(serialize(value_of(server.call({"DEBUG", "PROTOCOL", name})), GetParam()).to_string(),
              serialize(expected, GetParam()).to_string());
  }
}

TEST_P(with_redis_server, the_greeting_logs_in_names_and_selects) {
  ask(connect(), {"ACL", "SETUSER", "reader", "on", ">pw", "+@all"});
  const redis::client server = value_of(connecting(
      {.version = GetParam(), .user = "reader", .password = "pw", .name = "tester", .database = 3}));
  EXPECT_THAT(ask(server, {"CLIENT", "INFO"}),
              ::testing::AllOf(HasSubstr("name=tester"), HasSubstr("db=3"), HasSubstr("user=reader"),
                               HasSubstr(is_resp3() ? "resp=3" : "resp=2")));
}

TEST_P(with_redis_server, a_refused_greeting_fails_the_connect_in_the_servers_words) {
  const error wrong = error_of(connecting({.version = GetParam(), .password = "wrong"}));
  EXPECT_EQ(wrong, std::errc::connection_refused);
  EXPECT_THAT(wrong.message(), HasSubstr("WRONGPASS"));
  EXPECT_THAT(error_of(connecting({.version = GetParam(), .password = "secret", .database = 99})).message(),
              HasSubstr("SELECT: ERR DB index is out of range"));
  EXPECT_EQ(error_of(connecting({.user = "nobody"})), std::errc::invalid_argument);
}

TEST_P(with_redis_server, large_binary_values_and_long_commands_come_back) {
  const redis::client server = connect();
  const std::string content = patterned_bytes(std::size_t{1} << 20);
  const std::vector<int> numbers(2000, 7);
  (void)server.call({"SET", "k", content});
  (void)server.call({"RPUSH", "list", numbers});
  EXPECT_TRUE(value_of(server.call({"GET", "k"})).text() == content);
  EXPECT_EQ(value_of(server.call({"LRANGE", "list", 0, -1})), value::array(std::vector<value>(2000, "7")));
  EXPECT_THAT(error_of(server.call({"INCR", "list"})).message(), StartsWith("WRONGTYPE"));
}

TEST_P(with_redis_server, threads_share_a_connection_and_their_transactions_stay_whole) {
  const redis::client server = connect();
  const auto count = [&](int key) {
    std::vector<future<value>> replies;
    while (replies.size() < 100)
      replies.push_back(server.call(redis::batch{{"MULTI"}, {"INCR", key}, {"EXEC"}}));
    for (int expected = 0; const auto& each : replies)
      EXPECT_EQ(value_of(each).to_string(), "[+OK, +QUEUED, [" + std::to_string(++expected) + "]]");
  };
  const std::jthread other(count, 1);
  count(2);
}

TEST_P(with_redis_server, subscriptions_deliver_and_their_end_leaves_the_calls_in_step) {
  const redis::client listener = connect();
  const redis::client speaker = connect();
  EXPECT_EQ(ask(listener, "UNSUBSCRIBE"), "0");
  EXPECT_EQ(ask(listener, {"SUBSCRIBE", "a", "b", "a"}), "2");
  EXPECT_EQ(ask(listener, redis::batch{{"PSUBSCRIBE", "c*"}, {"SSUBSCRIBE", "s"}}), "[3, 1]");
  EXPECT_EQ(error_of(listener.call("SUBSCRIBE")), errc::error_reply);
  ask(speaker, redis::batch{{"PUBLISH", "a", 1}, {"PUBLISH", "cd", 2}, {"SPUBLISH", "s", 3}});
  for (const char* expected : {" a 1", "c* cd 2", " s 3"}) {
    const redis::push news = pushes.take();
    EXPECT_EQ(std::string(news.pattern()).append(" ").append(news.topic()).append(" ").append(news.payload()),
              expected);
  }
  EXPECT_EQ(ask(listener, "PING"), is_resp3() ? "+PONG" : R"(["pong", ""])");
  EXPECT_EQ(ask(listener, redis::batch{{"UNSUBSCRIBE"}, {"PUNSUBSCRIBE", "x", "c*"}, {"SUNSUBSCRIBE"}}),
            "[1, 0, 0]");
  EXPECT_EQ(ask(listener, {"ECHO", "in step"}), R"("in step")");
  EXPECT_TRUE(pushes.empty());
}

TEST_P(with_redis_server, a_change_of_protocol_by_a_call_is_followed) {
  const redis::client server = connect();
  const std::string lookalike = R"(["message", "a", "hi"])";
  ask(server, redis::batch{{"RPUSH", "l", "message", "a", "hi"}, {"HELLO", 3}, {"SUBSCRIBE", "a"}});
  EXPECT_EQ(ask(server, {"LRANGE", "l", 0, -1}), lookalike);
  ask(server, {"HELLO", 2});
  ask(connect(), {"PUBLISH", "a", "real"});
  EXPECT_EQ(pushes.take().payload(), "real");
  ask(server, redis::batch{{"RESET"}, {"AUTH", "secret"}});
  EXPECT_EQ(ask(server, {"LRANGE", "l", 0, -1}), lookalike);
}

TEST_P(with_redis_server, a_blocking_call_that_times_out_leaves_its_reply_to_nobody) {
  const redis::client server = connect();
  const auto blocked = server.call({"BLPOP", "queue", 0}, 10ms);
  const auto next = server.call({"ECHO", "next"});
  EXPECT_EQ(error_of(blocked), std::errc::timed_out);
  ask(connect(), {"RPUSH", "queue", "late"});
  EXPECT_EQ(value_of(next).text(), "next");
}

TEST_P(with_redis_server, a_pool_keeps_its_connection_through_error_replies_and_replaces_a_dead_one) {
  const auto servers = redis::make_pool(client_bootstrap(*loops), where, settings(),
                                        {.max_connections = 1, .check_after = {}});
  const std::string id = ask(servers, {"CLIENT", "ID"});
  EXPECT_EQ(error_of(servers.call("NONSENSE")), errc::error_reply);
  EXPECT_EQ(ask(servers, {"CLIENT", "ID"}), id);
  EXPECT_EQ(ask(connect(), {"CLIENT", "KILL", "ID", id}), "1");
  EXPECT_NE(ask(servers, {"CLIENT", "ID"}), id);
  EXPECT_EQ(error_of(servers.call({"SUBSCRIBE", "a"})), std::errc::not_supported);
}

task<std::string> hear_one(std::string where, redis::client_options settings, redis::client speaker) {
  message_stream<redis::push> pushes;
  const pipeline_builder feeds = [last = pushes.handler()](pipeline& p) { p.add(last); };
  const redis::client listener =
      co_await redis::connect(client_bootstrap(*event_loop::current()), where, feeds, settings);
  co_await listener.call({"SUBSCRIBE", "news"});
  const value reached = co_await speaker.call({"PUBLISH", "news", "hello"});
  const std::optional<redis::push> heard = co_await pushes.read();
  co_return reached.to_string().append(heard->payload());
}

TEST_P(with_redis_server, a_coroutine_calls_and_reads_its_pushes) {
  EXPECT_EQ(value_of(spawn(*loops, hear_one(where, settings(), connect()))), "1hello");
}

TEST_P(with_redis_server, a_reconnector_subscribes_again_on_each_connection) {
  struct subscriber final : reader<redis::push> {
    explicit subscriber(mailbox<redis::push>& to) : heard(&to) {}
    void on_active(context& ctx) override { ctx.write(command("SUBSCRIBE", "news")); }
    void on_read(context& /*ctx*/, redis::push news) override { heard->put(std::move(news)); }
    mailbox<redis::push>* heard;
  };
  const auto build = [this](pipeline& p) {
    const redis::client calls(p, settings());
    p.add(subscriber(pushes));
  };
  const reconnector link(client_bootstrap(*loops).pipeline(build), where, {.first_delay = 1ms});
  const redis::client speaker = connect();
  for (const char* word : {"first", "second"}) {
    ASSERT_TRUE(eventually([&] { return ask(speaker, {"PUBLISH", "news", word}) == "1"; }));
    EXPECT_EQ(pushes.take().payload(), word);
    EXPECT_EQ(ask(speaker, {"CLIENT", "KILL", "TYPE", "pubsub"}), "1");
  }
}

}  // namespace
}  // namespace sluice::test::real_server_test
