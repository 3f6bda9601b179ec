#include <gmock/gmock.h>
#include <unistd.h>

#include <sluice/loop/executor_group.hpp>

#include "loop/loop_core.hpp"
#include "support/log_capture.hpp"
#include "support/temporary_file.hpp"
#include "support/test_server.hpp"

namespace sluice::test::files_test {
namespace {

class sending_files : public both_pollers {
 protected:
  const std::string content = patterned_bytes(2 * more_than_a_socket_holds);
};
ON_BOTH_POLLERS(sending_files);

struct inverter final : writer<chain> {
  static std::string inverted(std::string text) {
    for (char& each : text) each = static_cast<char>(~each);
    return text;
  }
  void on_write(context& ctx, chain data) override { ctx.write(inverted(data.to_string())); }
};

std::size_t pooled_bytes(event_loop& loop) {
  return loop.submit([&] { return detail::loop_core::of(loop).pool().held_bytes(); }).get();
}

TEST_P(sending_files, keeps_them_in_order_with_other_writes_and_past_the_write_limit) {
  test_server server(on_poller(), discard_input, {.write_limit = 1 << 20});
  auto [far, near] = server.connect();
  const file whole = file_holding(content);
  near.write("head");
  near.write(whole);
  near.write("middle");
  near.write(whole.slice(3, 5));
  near.write(whole.slice(0, 0));
  near.write("tail");
  near.close();
  EXPECT_TRUE(far.read_to_end() == "head" + content + "middle" + content.substr(3, 5) + "tail");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(sending_files, reads_none_of_them_into_the_process_if_no_handler_takes_bytes) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  const std::size_t before = pooled_bytes(near.loop());
  near.write(file_holding(content));
  EXPECT_TRUE(far.read(content.size()) == content);
  EXPECT_LT(pooled_bytes(near.loop()), before + (32 << 10));
}

TEST_P(sending_files, paces_them_through_a_handler_on_the_loop_or_on_a_worker) {
  for (const bool is_offloaded : {false, true}) {
    worker elsewhere;
    test_server server(
        on_poller(),
        [&](pipeline& p) { is_offloaded ? p.add(offload(elsewhere, inverter())) : p.add(inverter()); },
        {.write_limit = 512 << 10});
    auto [far, near] = server.connect();
    near.write(file_holding(content));
    near.write("tail");
    near.close();
    EXPECT_TRUE(far.read_to_end() == inverter::inverted(content + "tail"));
    EXPECT_TRUE(far.saw_fin());
  }
}

TEST_P(sending_files, tracks_them) {
  test_server server(on_poller(), discard_input);
  auto [far, near] = server.connect();
  std::vector<write_progress> seen;
  near.write("head");
  const tracked_write tracked =
      near.write_tracked(file_holding(content), [&](write_progress now) { seen.push_back(now); });
  far.read(4 + content.size());
  value_of(tracked.done());
  ASSERT_GT(seen.size(), 1U);
  EXPECT_EQ(seen.front().total, content.size());
  EXPECT_EQ(seen.back().sent, content.size());
}

TEST_P(sending_files, ends_with_a_reset_if_one_has_become_shorter) {
  const log_capture quiet(log_level::off);
  for (const bool is_transformed : {false, true}) {
    test_server server(on_poller(), [&](pipeline& p) {
      if (is_transformed) p.add(inverter());
    });
    auto [far, near] = server.connect();
    const file shrinking = file_holding(content);
    ASSERT_EQ(ftruncate(shrinking.descriptor_number(), 1000), 0);
    near.write(content);
    near.write(shrinking);
    near.write("tail");
    near.close();
    EXPECT_EQ(far.read_to_end().size(), content.size() + 1000);
    EXPECT_TRUE(far.saw_reset());
    EXPECT_THAT(error_of(near.closed()).message(), ::testing::HasSubstr("bytes shorter"));
  }
}

TEST_P(sending_files, to_a_peer_that_has_gone_raises_no_sigpipe) {
  test_server server(on_poller(), discard_input);
  const file whole = file_holding(content);
  for (int round = 0; round < 20; ++round) {
    auto [far, near] = server.connect();
    const read_pause deaf = near.pause_reading();
    run_some_turns(near.loop());
    far.close();
    near.write(whole);
    const error failure = error_of(near.closed());
    EXPECT_TRUE(failure == std::errc::broken_pipe || failure == std::errc::connection_reset)
        << failure.message();
  }
}

}  // namespace
}  // namespace sluice::test::files_test
