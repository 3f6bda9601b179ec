// Servers and clients that are one coroutine, on real sockets.

#include <gmock/gmock.h>

#include <stdexcept>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/channel/offload.hpp>

#include "support/coroutines.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::coroutine_test {
namespace {

using namespace std::chrono_literals;

class coroutine_client : public both_pollers {
 protected:
  task<text_stream> open() {
    return client_bootstrap(*loops)
        .pipeline(text_lines)
        .open<std::string>(listener.local_address().to_string());
  }

  void SetUp() override {
    both_pollers::SetUp();
    if (!IsSkipped()) loops.emplace(on_poller({.threads = 2}));
  }

  peer_listener listener;
  std::optional<loop_group> loops;
};
ON_BOTH_POLLERS(coroutine_client);

TEST_P(coroutine_client, it_gets_a_greeting_that_came_before_its_first_read_and_ends_with_fin) {
  listener.listen();
  promise<> greeted;
  const auto heard = spawn((*loops)[1], [&]() -> task<std::string> {
    text_stream server = co_await open();
    EXPECT_TRUE(server.channel().loop().in_loop());
    co_await greeted.get_future();
    std::string all;
    while (auto line = co_await server.read()) all += *line;
    co_await server.write("thanks");
    co_return all;
  });
  peer far = listener.accept();
  far.send("a\nb\nc\n");
  far.send_fin();
  far.await_acknowledgement();
  greeted.set_value();
  EXPECT_EQ(value_of(heard), "abc");
  EXPECT_EQ(far.read_to_end(), "thanks\n");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(coroutine_client, a_refused_connect_throws) {
  EXPECT_EQ(value_of(spawn(*loops, code_from(open()))), std::errc::connection_refused);
}

TEST_P(coroutine_client, a_limit_ends_a_connect) {
  listener.listen(0);
  const peer fills_the_queue(listener.local_address());
  EXPECT_EQ(value_of(spawn(*loops, code_from(within(5ms, open())))), std::errc::timed_out);
}

TEST_P(coroutine_client, a_connection_that_stands_just_as_its_task_is_cancelled_is_not_left_open) {
  listener.listen();
  promise<future<>> spawned(nullptr);
  promise<channel> connected(nullptr);
  client_bootstrap client(*loops);
  client.pipeline([&](pipeline& p) {
    spawned.get_future().get().cancel();  // This reaches the task ahead of the connect's outcome.
    connected.set_value(p.channel());
  });
  spawned.set_value(spawn(*loops, [&]() -> task<> { co_await client.connect(listener.local_address()); }));
  EXPECT_EQ(error_of(value_of(connected.get_future()).closed()), errc::aborted);
}

TEST_P(coroutine_client, a_reset_is_thrown_from_a_read_and_from_a_write_that_waits) {
  listener.listen();
  for (const bool writes : {false, true}) {
    const future<> done = spawn(*loops, [&]() -> task<> {
      text_stream server = co_await open();
      co_await server.write("hi");
      while (writes) co_await server.write(std::string(8000, 'x'));
      co_await server.read();
    });
    peer far = listener.accept();
    far.read(3);
    far.reset();
    const error cause = error_of(done);
    EXPECT_TRUE(cause == std::errc::connection_reset || cause == std::errc::broken_pipe) << cause.message();
  }
}

TEST_P(coroutine_client, an_exception_a_cancel_and_a_shutdown_each_end_the_connection_with_a_reset) {
  listener.listen();
  for (const std::string cause : {"exception", "cancel", "shutdown"}) {
    const future<> done = spawn(*loops, [&]() -> task<> {
      text_stream server = co_await open();
      co_await server.write("hi");
      if (cause == "exception") throw std::runtime_error("boom");
      co_await server.read();
    });
    peer far = listener.accept();
    EXPECT_EQ(far.read(3), "hi\n");
    if (cause == "cancel") done.cancel();
    if (cause == "shutdown") value_of(loops->shutdown(never_due));
    far.read_to_end();
    EXPECT_TRUE(far.saw_reset()) << cause;
    EXPECT_FALSE(outcome_of(done)) << cause;
  }
}

/// Each test runs with the coroutine on the channel's loop, and again on a worker.
class coroutine_server : public both_pollers {
 protected:
  void in_both_places(const std::function<task<>(text_stream&)>& serve,
                      const std::function<void(test_server&, connected_pair&)>& check) {
    for (const bool is_offloaded : {false, true}) {
      SCOPED_TRACE(is_offloaded ? "offloaded" : "on the loop");
      worker other;
      const auto guarded = [&](text_stream& client) -> task<> {
        const frame_guard guard(alive);
        EXPECT_EQ(other[0].in_loop(), is_offloaded);
        co_await serve(client);
        EXPECT_EQ(other[0].in_loop(), is_offloaded);
      };
      test_server server(on_poller(), [&](pipeline& p) {
        is_offloaded ? (void)text_lines(p).add("serve", offload(other, coroutine<std::string>(guarded)))
                     : serving(guarded)(p);
      });
      connected_pair ends = server.connect();
      check(server, ends);
      ends.far.close();
      EXPECT_TRUE(eventually([&] { return alive == 0; }));
    }
  }

  std::atomic<int> alive = 0;
};
ON_BOTH_POLLERS(coroutine_server);

task<> repeat_slowly(text_stream& client) {
  while (auto line = co_await client.read()) {
    co_await sleep_for(1ms);
    co_await client.write(std::move(*line));
  }
}

TEST_P(coroutine_server, a_half_close_waits_for_every_reply) {
  in_both_places(repeat_slowly, [](test_server& /*server*/, connected_pair& ends) {
    ends.far.send("a\nb\nc\nd\n");
    ends.far.send_fin();
    EXPECT_EQ(ends.far.read_to_end(), "a\nb\nc\nd\n");
    EXPECT_TRUE(ends.far.saw_fin());
  });
}

TEST_P(coroutine_server, a_graceful_shutdown_waits_for_the_reply_in_progress) {
  mailbox<promise<>> gates;
  const auto serve = [&](text_stream& client) -> task<> {
    while (auto line = co_await client.read()) {
      promise<> gate;
      const future<> opened = gate.get_future();
      gates.put(std::move(gate));
      co_await opened;
      co_await client.write(std::move(*line));
    }
  };
  in_both_places(serve, [&](test_server& server, connected_pair& ends) {
    ends.far.send("a\n");
    promise<> gate = gates.take();
    const future<> ended = server.loops().shutdown(never_due);
    run_some_turns(ends.near.loop());
    EXPECT_FALSE(ended.is_done());
    gate.set_value();
    EXPECT_EQ(ends.far.read_to_end(), "a\n");
    EXPECT_TRUE(ends.far.saw_fin());
    value_of(ended);
  });
}

TEST_P(coroutine_server, a_peer_that_does_not_read_holds_the_writer_back) {
  constexpr std::size_t line_size = 4096;
  const auto flood = [](text_stream& client) -> task<> {
    for (std::size_t sent = 0; sent < more_than_a_socket_holds; sent += line_size) {
      co_await client.write(std::string(line_size - 1, 'x'));
      EXPECT_LT(client.channel().queued_bytes(), more_than_a_socket_holds / 8);
    }
  };
  in_both_places(flood, [](test_server& /*server*/, connected_pair& ends) {
    EXPECT_TRUE(eventually([&] { return !ends.near.is_writable(); }));
    EXPECT_EQ(ends.far.read_to_end().size(), more_than_a_socket_holds);
    EXPECT_TRUE(ends.far.saw_fin());
  });
}

TEST_P(coroutine_server, an_exception_is_logged_once_and_resets_the_connection) {
  const auto fail = [](text_stream& client) -> task<> {
    co_await client.read();
    co_await client.write("whole");
    throw std::runtime_error("boom");
  };
  in_both_places(fail, [](test_server& /*server*/, connected_pair& ends) {
    const log_capture log(log_level::warning);
    ends.far.send("go\n");
    EXPECT_EQ(ends.far.read_to_end(), "whole\n");
    EXPECT_TRUE(ends.far.saw_reset());
    EXPECT_THAT(log.lines(), ::testing::ElementsAre(::testing::HasSubstr("boom")));
  });
}

TEST_P(coroutine_server, a_shutdown_that_runs_out_of_time_unwinds_it_and_resets) {
  const auto stall = [](text_stream& client) -> task<> {
    co_await client.write("hi");
    co_await wait_for_ever();
  };
  in_both_places(stall, [](test_server& server, connected_pair& ends) {
    EXPECT_EQ(ends.far.read(3), "hi\n");
    value_of(server.loops().shutdown(1ms));
    ends.far.read_to_end();
    EXPECT_TRUE(ends.far.saw_reset());
  });
}

TEST_P(coroutine_server, it_can_hand_the_connection_to_another_handler) {
  const auto upgrade = [](text_stream& client) -> task<> {
    co_await client.read();
    co_await sleep_for(1ms);
    client.channel().pipeline().add([](context& ctx, std::string line) { ctx.write(std::move(line)); });
    client.remove_handler();
  };
  in_both_places(upgrade, [](test_server& /*server*/, connected_pair& ends) {
    ends.far.send("upgrade\na\nb\nc\n");
    EXPECT_EQ(ends.far.read(6), "a\nb\nc\n");
    EXPECT_EQ(ends.far.exchange("d\n"), "d\n");
  });
}

}  // namespace
}  // namespace sluice::test::coroutine_test
