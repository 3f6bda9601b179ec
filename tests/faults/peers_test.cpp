// Peers that never read, reset in mid-write, or are cut off with input unread, many at a time.

#include <gmock/gmock.h>

#include <vector>

#include <sluice/channel/offload.hpp>
#include <sluice/codec/line_codec.hpp>

#include "faults/fixture.hpp"

namespace sluice::test::peers_test {
namespace {

using ::testing::AnyOf;
using ::testing::IsEmpty;

class bad_peers : public fault_test {};
ON_BOTH_POLLERS(bad_peers);

TEST_P(bad_peers, that_never_read_cost_bounded_memory_hold_nobody_up_and_lose_nothing) {
  worker workers;
  test_server server(on_poller(), [&](pipeline& p) { add_any_echo(p, workers); });
  bystander healthy(server.loops());
  const std::string flood = patterned_bytes(std::size_t{32} << 20);

  std::vector<connected_pair> deaf;
  std::vector<std::size_t> sent;
  while (deaf.size() < 6) {
    auto& [far, near] = deaf.emplace_back(server.connect());
    std::size_t& total = sent.emplace_back();
    ASSERT_TRUE(eventually([&] {
      const std::size_t before = total;
      while (const std::size_t taken = far.try_send(std::string_view(flood).substr(total))) total += taken;
      healthy.expect_service();
      return total == before && !near.is_writable();
    }));
    EXPECT_LT(total, flood.size());
  }
  for (std::size_t i = 0; i < deaf.size(); ++i) {
    auto& [far, near] = deaf[i];
    EXPECT_LT(near.queued_bytes(), std::size_t{1} << 20);
    far.send_fin();
    EXPECT_TRUE(far.read_to_end() == std::string_view(flood).substr(0, sent[i]) && far.saw_fin());
  }
  EXPECT_THAT(captured.lines(), IsEmpty());
}

TEST_P(bad_peers, thousands_of_resets_in_mid_write_fail_each_write_and_free_its_memory) {
  constexpr std::size_t rounds = 40;
  constexpr std::size_t at_once = 50;
  const std::string download = patterned_bytes(more_than_a_socket_holds);
  std::atomic<std::size_t> released = 0;
  test_server server(on_poller({.threads = 2}), discard_input);
  const bystander healthy(server.loops());
  const std::size_t descriptors_before = count_descriptors();

  for (std::size_t round = 0; round < rounds; ++round) {
    std::vector<connected_pair> pairs;
    std::vector<future<void>> outcomes;
    while (pairs.size() < at_once) {
      const channel near = pairs.emplace_back(server.connect()).near;
      outcomes.push_back(near.write_tracked(bytes::wrap(download, [&] { ++released; })).done());
      outcomes.push_back(near.closed());
    }
    std::size_t wanted = 1;
    for (auto& [far, near] : pairs) {
      ASSERT_TRUE(far.read(wanted) == std::string_view(download).substr(0, wanted));
      far.reset();
      wanted += 1009;
    }
    for (const future<void>& outcome : outcomes) {
      ASSERT_THAT(error_of(outcome).code(), AnyOf(std::errc::connection_reset, std::errc::broken_pipe));
    }
  }
  EXPECT_TRUE(eventually([&] { return released == rounds * at_once; })) << released << " were released";
  EXPECT_EQ(count_descriptors(), descriptors_before);
  EXPECT_THAT(captured.lines(), IsEmpty());
}

TEST_P(bad_peers, that_go_on_sending_after_our_close_still_get_the_whole_reply_and_a_fin) {
  const std::string reply = patterned_bytes(more_than_a_socket_holds);
  const auto reply_and_close = [&](context& ctx, bytes /*line*/) {
    ctx.write(reply);
    ctx.close();
  };
  worker workers;
  test_server server(on_poller(),
                     [&](pipeline& p) {
                       p.add(line_decoder());
                       p.channel().id() % 2 == 0 ? p.add(reply_and_close)
                                                 : p.add(offload(workers, reply_and_close));
                     },
                     {.linger = never_due});
  const bystander healthy(server.loops());
  const std::string more_requests(100'000, '\n');

  std::vector<connected_pair> pairs;
  while (pairs.size() < 10) pairs.emplace_back(server.connect()).far.send(more_requests);
  constexpr std::size_t piece = more_than_a_socket_holds / 16;
  for (std::size_t offset = 0; offset < reply.size(); offset += piece) {
    for (auto& [far, near] : pairs) {
      far.send(more_requests);
      ASSERT_TRUE(far.read(piece) == std::string_view(reply).substr(offset, piece)) << "at " << offset;
    }
  }
  for (auto& [far, near] : pairs) {
    EXPECT_TRUE(far.read_to_end().empty() && far.saw_fin());
    far.close();
    EXPECT_TRUE(outcome_of(near.closed()));
  }
}

TEST_P(bad_peers, that_close_with_our_reply_unread_count_as_resets_and_not_as_clean_ends) {
  worker workers;
  test_server server(on_poller(), [&](pipeline& p) { add_any_echo(p, workers); });
  const bystander healthy(server.loops());
  for (std::size_t seed = 0; seed < 60; ++seed) {
    auto [far, near] = server.connect();
    const std::string request = patterned_bytes(1000, seed);
    far.send(request);
    ASSERT_EQ(far.read(10), request.substr(0, 10));
    far.close();
    EXPECT_EQ(error_of(near.closed()), std::errc::connection_reset);
  }
  EXPECT_THAT(captured.lines(), IsEmpty());
}

}  // namespace
}  // namespace sluice::test::peers_test
