#include <gmock/gmock.h>

#include <sluice/sluice.hpp>

#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::test::in_process_test {
namespace {

using number = std::unique_ptr<int>;

class in_process : public both_pollers {
 protected:
  server serve(const pipeline_builder& build, const listener_options& options = {}) {
    return value_of(server_bootstrap(loops).listener(options).pipeline(build).bind("in-process:test"));
  }
  future<channel> connect(const pipeline_builder& build = {}) {
    return client_bootstrap(loops).pipeline(build).connect(" In-Process:test ");
  }

  mailbox<channel> accepted;
  mailbox<number> numbers;
  mailbox<std::string> texts;
  loop_group loops{on_poller({.threads = 2})};
};
ON_BOTH_POLLERS(in_process);

TEST_P(in_process, channels_pass_a_message_itself_and_not_a_copy) {
  serve([](pipeline& p) { p.add([](context& ctx, number value) { ctx.write(std::move(value)); }); });
  const channel client = value_of(connect(
      [&](pipeline& p) { p.add([&](context& /*ctx*/, number value) { numbers.put(std::move(value)); }); }));
  EXPECT_EQ(client.remote_address().to_string(), "in-process:test");
  std::vector<int*> sent;
  for (int i = 0; i < 10'000; ++i) {
    number value = std::make_unique<int>(i);
    sent.push_back(value.get());
    client.write(std::move(value));
  }
  client.shutdown_output();
  value_of(client.closed());
  for (const int* each : sent) ASSERT_EQ(numbers.take().get(), each);
}

TEST_P(in_process, channels_carry_text_and_files_to_the_usual_codecs) {
  serve([&](pipeline& p) {
    p.add(line_decoder()).add(string_decoder()).add([&](context& /*ctx*/, std::string line) {
      texts.put(std::move(line));
    });
  });
  const channel client = value_of(connect());
  client.write("one\ntw");
  client.write(file_holding("o\n"));
  EXPECT_EQ(texts.take(), "one");
  EXPECT_EQ(texts.take(), "two");
}

TEST_P(in_process, a_paused_reader_holds_the_writer_back) {
  mailbox<read_pause> pauses;
  std::atomic<std::size_t> got = 0;
  serve([&](pipeline& p) {
    pauses.put(p.channel().pause_reading());
    p.add([&](context& /*ctx*/, bytes data) { got += data.size(); });
  });
  const channel client = value_of(connect());
  read_pause pause = pauses.take();
  std::size_t written = 0;
  for (; client.is_writable() && written < more_than_a_socket_holds; written += 10'000) {
    client.write(std::string(10'000, 'x'));
    run_some_turns(client.loop());
  }
  EXPECT_LT(written, 512U << 10);
  pause.release();
  client.close();
  value_of(client.closed());
  EXPECT_TRUE(eventually([&] { return got == written; }));
}

TEST_P(in_process, a_failure_is_a_reset_behind_the_earlier_messages) {
  serve([&](pipeline& p) {
    accepted.put(p.add([&](context& /*ctx*/, number value) { numbers.put(std::move(value)); }).channel());
  });
  const channel client = value_of(connect());
  client.write(std::make_unique<int>(1));
  client.fail(error(errc::malformed, "go on"));
  EXPECT_EQ(error_of(accepted.take().closed()), std::errc::connection_reset);
  EXPECT_EQ(*numbers.take(), 1);
}

TEST_P(in_process, a_name_is_taken_for_as_long_as_its_server_listens) {
  EXPECT_EQ(error_of(connect()).message(), "connect in-process:test: connection refused");
  const server first = serve(discard_input);
  EXPECT_EQ(error_of(server_bootstrap(loops).pipeline(discard_input).bind("in-process:test")),
            std::errc::address_in_use);
  value_of(first.close());
  EXPECT_EQ(error_of(connect()), std::errc::connection_refused);
  EXPECT_EQ(serve(discard_input).local_address(), address::in_process("test"));
}

TEST_P(in_process, a_full_backlog_refuses_and_a_closed_listener_resets_those_that_waited) {
  const server paused = serve(discard_input, {.backlog = 1});
  const read_pause pause = paused.listeners().front().pause_reading();
  run_some_turns(paused.listeners().front().loop());
  const channel waiting = value_of(connect());
  EXPECT_THAT(error_of(connect()).message(), ::testing::HasSubstr("backlog is full"));
  value_of(paused.close());
  EXPECT_EQ(error_of(waiting.closed()), std::errc::connection_reset);
}

}  // namespace
}  // namespace sluice::test::in_process_test
