// io_uring's rings are too small for the load. On epoll, the same load is more than one wait can report.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "faults/fixture.hpp"

namespace sluice::test::rings_test {
namespace {

class small_rings : public fault_test {};
ON_BOTH_POLLERS(small_rings);

/// The completions that did not fit in this process's completion queues, as the kernel lists them.
std::string overflowed_completions() {
  std::ostringstream found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
    std::ifstream info(entry.path());
    bool is_in_list = false;
    for (std::string line; std::getline(info, line);) {
      if (is_in_list && line.contains("user_data=")) found << line << '\n';
      is_in_list |= line == "CqOverflowList:";
    }
  }
  return found.str();
}

/// Makes input for 300 connections arrive in one turn, resets every fifth, and checks the others' echoes.
/// Returns what had overflowed when the first bytes were delivered.
std::string overflow_from_a_crowd(const loop_options& options) {
  std::optional<std::string> overflowed;
  worker workers;
  test_server server(options, [&](pipeline& p) {
    p.add([&](context& ctx, bytes data) {
      if (!overflowed) overflowed = overflowed_completions();
      ctx.pass(std::move(data));
    });
    add_any_echo(p, workers);
  });
  std::vector<connected_pair> crowd;
  while (crowd.size() < 300) crowd.push_back(server.connect());
  run_some_turns(server.loops()[0]);
  const auto resets = [](std::size_t index) { return index % 5 == 4; };
  {
    const loop_stall stall(server.loops()[0]);
    for (std::size_t i = 0; i < crowd.size(); ++i) {
      crowd[i].far.send(patterned_bytes(10'000, i));
      resets(i) ? crowd[i].far.reset() : crowd[i].far.send_fin();
    }
  }
  for (std::size_t i = 0; i < crowd.size(); ++i) {
    auto& [far, near] = crowd[i];
    EXPECT_TRUE(resets(i) || (far.read_to_end() == patterned_bytes(10'000, i) && far.saw_fin()))
        << "peer " << i;
    EXPECT_EQ(outcome_of(near.closed()).has_value(), !resets(i)) << "peer " << i;
  }
  return overflowed.value();
}

TEST_P(small_rings, a_completion_queue_that_overflows_loses_no_byte_fin_or_reset) {
  const std::string overflowed =
      overflow_from_a_crowd(on_poller({.io_uring = {.submission_entries = 4, .completion_entries = 4}}));
  EXPECT_EQ(!overflowed.empty(), GetParam() == poller_kind::io_uring);
}

TEST_P(small_rings, a_buffer_ring_that_runs_empty_during_an_overflow_loses_no_byte_fin_or_reset) {
  const std::string overflowed = overflow_from_a_crowd(on_poller({.io_uring = cramped_rings}));
  EXPECT_EQ(overflowed.contains("res=-" + std::to_string(ENOBUFS)), GetParam() == poller_kind::io_uring);
}

TEST_P(small_rings, one_buffer_is_enough_for_handlers_that_keep_their_input_and_pause) {
  struct hoarder : reader<bytes> {
    void on_read(context& ctx, bytes data) override {
      kept.push_back(std::move(data));
      if (kept.size() % 16 == 0) ctx.schedule({}, [pause = ctx.pause_reading()] {});
    }
    void on_input_closed(context& ctx) override {
      for (bytes& data : kept) ctx.write(std::move(data));
    }
    std::vector<bytes> kept;
  };
  test_server server(on_poller({.io_uring = {.receive_buffers = 1, .receive_buffer_size = 333}}),
                     [](pipeline& p) { p.add(hoarder()); });
  const bystander healthy(server.loops());
  auto [stuck, never_resumed] = server.connect();
  const read_pause pause = never_resumed.pause_reading();
  stuck.send(patterned_bytes(50'000));

  std::vector<peer> peers;
  for (std::size_t seed = 0; seed < 20; ++seed) {
    peers.push_back(server.connect().far);
    peers.back().send(patterned_bytes(50'000, seed));
    peers.back().send_fin();
  }
  for (std::size_t seed = 0; seed < peers.size(); ++seed) {
    EXPECT_TRUE(peers[seed].read_to_end() == patterned_bytes(50'000, seed) && peers[seed].saw_fin());
  }
}

}  // namespace
}  // namespace sluice::test::rings_test
