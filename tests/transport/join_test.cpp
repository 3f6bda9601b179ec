#include <sluice/transport/join.hpp>

#include <gmock/gmock.h>
#include <sys/socket.h>

#include <filesystem>
#include <thread>

#include "support/descriptor_limit.hpp"
#include "support/test_server.hpp"

namespace sluice::test::join_test {
namespace {

using namespace std::chrono_literals;

std::size_t open_pipes() {
  std::size_t count = 0;
  for (const auto& each : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    count += std::filesystem::read_symlink(each, gone).string().starts_with("pipe:") ? 1U : 0U;
  }
  return count;
}

/// Two plain sockets, with a relay between them.
struct relayed {
  explicit relayed(
      const loop_options& options, const pipeline_builder& build = [](pipeline& /*p*/) {})
      : server(options, build),
        left(server.connect()),
        right(server.connect()),
        done(join(left.near, right.near)) {
    for (event_loop& each : server.loops()) run_some_turns(each);
  }

  /// Sends it and then FIN, while the other side reads.
  std::string carry(const std::string& data) {
    const std::jthread sender([&] {
      left.far.send(data);
      left.far.send_fin();
    });
    return right.far.read_to_end();
  }

  test_server server;
  connected_pair left;
  connected_pair right;
  future<void> done;
};

class joined : public both_pollers {
 protected:
  const std::string bulk = patterned_bytes(4 * more_than_a_socket_holds);
};
ON_BOTH_POLLERS(joined);

TEST_P(joined, channels_relay_both_ways_and_half_close_on_one_loop_or_two) {
  for (const std::size_t threads : {1U, 2U}) {
    relayed pair(on_poller({.threads = threads}));
    pair.right.far.send("hello");
    EXPECT_EQ(pair.left.far.read(5), "hello");
    EXPECT_TRUE(pair.carry(bulk) == bulk);
    EXPECT_TRUE(pair.right.far.saw_fin());
    pair.right.far.send("late reply");
    EXPECT_EQ(pair.left.far.read(10), "late reply");
    pair.right.far.close();
    EXPECT_EQ(pair.left.far.read_to_end(), "");
    EXPECT_TRUE(pair.left.far.saw_fin());
    value_of(pair.done);
  }
}

TEST_P(joined, channels_splice_bulk_and_give_the_pipes_back) {
  const std::size_t before = open_pipes();
  relayed pair(on_poller({.trim_interval = 200ms}));
  bool has_used_a_pipe = false;
  for (int round = 0; round < 100 && !has_used_a_pipe; ++round) {
    const std::jthread sender([&] { pair.left.far.send(bulk.substr(0, 1 << 20)); });
    EXPECT_TRUE(pair.right.far.read(1 << 20) == bulk.substr(0, 1 << 20));
    has_used_a_pipe = open_pipes() > before;
  }
  EXPECT_TRUE(has_used_a_pipe);
  EXPECT_TRUE(eventually([&] { return open_pipes() == before; }));
}

TEST_P(joined, channels_show_every_byte_to_a_handler_that_is_added_in_mid_stream) {
  std::atomic<std::size_t> seen = 0;
  relayed pair(on_poller());
  {
    const std::jthread sender([&] { pair.left.far.send(bulk); });
    pair.right.far.read(bulk.size());
  }
  pair.left.near.pipeline().add_first([&](context& ctx, bytes data) {
    seen += data.size();
    ctx.pass(std::move(data));
  });
  run_some_turns(pair.left.near.loop());
  EXPECT_TRUE(pair.carry(bulk) == bulk);
  EXPECT_EQ(seen, bulk.size());
}

TEST_P(joined, channels_relay_bulk_when_no_pipe_can_be_had) {
  const descriptor_limit limit;
  relayed pair(on_poller());
  const std::vector<descriptor> all = limit.use_up();
  EXPECT_TRUE(pair.carry(bulk) == bulk);
}

TEST_P(joined, channels_get_past_urgent_data) {
  relayed pair(on_poller());
  const std::jthread sender([&] {
    pair.left.far.send(bulk);
    while (::send(pair.left.far.number(), "!", 1, MSG_OOB) != 1) std::this_thread::yield();
    pair.left.far.send(bulk);
  });
  EXPECT_TRUE(pair.right.far.read(2 * bulk.size()) == bulk + bulk);
}

TEST_P(joined, channels_pause_for_each_other_and_only_in_that_direction) {
  relayed pair(on_poller());
  std::size_t sent = 0;
  const auto is_blocked = [&] {
    run_some_turns(pair.left.near.loop());
    const std::size_t more = pair.left.far.try_send(std::string_view(bulk).substr(sent));
    sent += more;
    return more == 0 && !pair.right.near.is_writable();
  };
  ASSERT_TRUE(eventually(is_blocked));
  EXPECT_LT(sent, bulk.size());
  EXPECT_LE(pair.right.near.queued_bytes(), 1U << 20);
  pair.right.far.send("the other way");
  EXPECT_EQ(pair.left.far.read(13), "the other way");
  EXPECT_TRUE(pair.right.far.read(sent) == bulk.substr(0, sent));
}

TEST_P(joined, channels_pass_a_reset_on_behind_the_data_before_it) {
  relayed pair(on_poller());
  pair.left.far.send("last words");
  pair.left.far.await_acknowledgement();
  pair.left.far.reset();
  EXPECT_EQ(pair.right.far.read_to_end(), "last words");
  EXPECT_TRUE(pair.right.far.saw_reset());
  EXPECT_EQ(error_of(pair.done), std::errc::connection_reset);
}

TEST_P(joined, channels_pass_a_reset_on_in_mid_splice) {
  relayed pair(on_poller());
  const std::jthread sender([&] {
    pair.left.far.send(bulk);
    pair.left.far.reset();
  });
  EXPECT_TRUE(bulk.starts_with(pair.right.far.read_to_end()));
  EXPECT_TRUE(pair.right.far.saw_reset());
}

TEST_P(joined, channels_let_a_reply_through_during_a_shutdown) {
  relayed pair(on_poller());
  pair.left.far.send("request");
  EXPECT_EQ(pair.right.far.read(7), "request");
  pair.server.loops().shutdown(never_due);
  EXPECT_EQ(pair.left.near.loop().submit([] { return 0; }).get(), 0);
  pair.right.far.send("reply");
  EXPECT_EQ(pair.left.far.read(5), "reply");
  EXPECT_EQ(pair.right.far.read_to_end(), "");
  pair.right.far.close();
  pair.left.far.read_to_end();
  EXPECT_TRUE(pair.left.far.saw_fin());
}

TEST_P(joined, a_channel_that_has_closed_already_fails_the_other) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const channel gone = server.connect().near;
  gone.abort();
  (void)outcome_of(gone.closed());
  EXPECT_EQ(error_of(join(near, near)), std::errc::invalid_argument);
  (void)error_of(join(near, gone));
  far.read_to_end();
  EXPECT_TRUE(far.saw_reset());
}

}  // namespace
}  // namespace sluice::test::join_test
