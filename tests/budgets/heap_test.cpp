// What a message and an idle connection may cost on the heap.

#include <array>
#include <numeric>
#include <vector>

#include <sluice/sluice.hpp>

#include "budgets/counts.hpp"
#include "support/test_server.hpp"

namespace sluice::test::heap_test {
namespace {

class heap_budget : public both_pollers {};
ON_BOTH_POLLERS(heap_budget);

constexpr std::size_t small_message = 32;
constexpr std::size_t large_message = 64 * 1024;
constexpr std::size_t exchanges = 50;

struct call {
  std::uint32_t id;
  bytes payload;

  std::size_t size_hint() const noexcept { return sizeof id + payload.size(); }
};

struct call_codec : message_decoder<bytes, call>, encoder<call> {
  call decode(bytes frame) override {
    return {.id = frame.read<std::uint32_t>(), .payload = std::move(frame)};
  }
  void encode(const call& message, buffer& out) override {
    out.write<std::uint32_t>(message.id).write(message.payload);
  }
};

void echo_calls(pipeline& p) {
  p.add(length_field_codec()).add(call_codec()).add([](context& ctx, call message) {
    ctx.write(std::move(message));
  });
}

void echo_long_lines(pipeline& p) { echo_bytes(p.add(line_codec({.max_length = large_message}))); }

void echo_strings(pipeline& p) {
  p.add(line_codec({.max_length = large_message})).add(string_decoder());
  p.add([](context& ctx, std::string line) { ctx.write(std::move(line)); });
}

std::string line_of(std::size_t size) { return std::string(size, 'x') + "\n"; }

std::string frame_of(std::size_t size) {
  return buffer()
      .write<std::uint32_t>(static_cast<std::uint32_t>(size))
      .write(patterned_bytes(size))
      .to_string();
}

std::string repeated(const std::string& message, std::size_t count) {
  std::string batch;
  while (batch.size() < count * message.size()) batch += message;
  return batch;
}

/// The loop's allocations during `exchanges` echoes of `request`.
std::size_t steady_allocations(const loop_options& for_loops, const pipeline_builder& build,
                               const std::string& request) {
  test_server server(for_loops, build);
  peer far(server.local_address());
  return fewest_allocations(server.loops()[0], exchanges,
                            [&] { EXPECT_TRUE(far.exchange(request) == request); });
}

TEST(heap_counter, sees_an_allocation_and_its_release) {
  const heap_use before = heap_use_of_this_thread();
  void* volatile memory = operator new(1000);
  const heap_use during = heap_use_of_this_thread();
  operator delete(memory);
  const heap_use after = heap_use_of_this_thread();
  EXPECT_EQ(during.allocations, before.allocations + 1);
  EXPECT_GE(during.bytes, before.bytes + 1000);
  EXPECT_EQ(after.bytes, before.bytes);
}

TEST(a_task, that_captures_56_bytes_needs_no_allocation_and_a_larger_one_runs_too) {
  loop_group loops(1);
  event_loop& loop = loops.next();
  std::atomic<std::size_t> sum = 0;
  const auto allocations_for = [&](auto numbers) {
    numbers.fill(1);
    const std::size_t before = heap_use_of_this_thread().allocations;
    loop.execute([numbers, &sum] { sum += std::reduce(numbers.begin(), numbers.end()); });
    return heap_use_of_this_thread().allocations - before;
  };
  loop.submit([] {}).get();  // It starts the thread.
  EXPECT_EQ(allocations_for(std::array<std::uint64_t, 6>()), 0U);
  EXPECT_EQ(allocations_for(std::array<std::uint64_t, 7>()), 1U);
  loop.submit([] {}).get();
  EXPECT_EQ(sum, 13U);
}

TEST_P(heap_budget, echoed_bytes_allocate_nothing) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_bytes, patterned_bytes(small_message)), 0U);
  EXPECT_EQ(steady_allocations(on_poller(), echo_bytes, patterned_bytes(large_message)), 0U);
}

TEST_P(heap_budget, lines_allocate_nothing) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_long_lines, line_of(small_message)), 0U);
  EXPECT_EQ(steady_allocations(on_poller(), echo_long_lines, repeated(line_of(small_message), 200)), 0U);
}

TEST_P(heap_budget, large_lines_allocate_nothing) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_long_lines, line_of(large_message)), 0U);
}

TEST_P(heap_budget, calls_allocate_nothing) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_calls, frame_of(small_message)), 0U);
  EXPECT_EQ(steady_allocations(on_poller(), echo_calls, repeated(frame_of(small_message), 200)), 0U);
}

TEST_P(heap_budget, large_calls_allocate_nothing) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_calls, frame_of(large_message)), 0U);
}

TEST_P(heap_budget, a_string_that_is_written_lends_its_memory_to_the_next_line) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_strings, line_of(small_message)), 0U);
}

TEST_P(heap_budget, a_large_line_that_is_read_as_a_string_allocates_only_that_string) {
  EXPECT_EQ(steady_allocations(on_poller(), echo_strings, line_of(large_message)), exchanges);
}

TEST_P(heap_budget, an_idle_line_connection_takes_at_most_512_bytes) {
  loop_group loops(on_poller());
  const address bound =
      value_of(server_bootstrap(loops).pipeline(echo_strings).bind("127.0.0.1:0")).local_address();
  std::vector<peer> peers;
  const auto bytes_after_adding = [&](int count) {
    const std::string line = line_of(small_message);
    for (int i = 0; i < count; ++i) EXPECT_EQ(peers.emplace_back(bound).exchange(line), line);
    run_some_turns(loops[0]);
    return heap_use_of(loops[0]).bytes;
  };
  constexpr int measured = 300;
  const std::int64_t warmed_up = bytes_after_adding(50);
  const std::int64_t each = (bytes_after_adding(measured) - warmed_up) / measured;
  RecordProperty("bytes", std::to_string(each));
  EXPECT_GT(each, 0);
  EXPECT_LE(each, 512);
}

TEST_P(heap_budget, servers_that_were_closed_take_nothing) {
  loop_group loops(on_poller());
  const auto bytes_after_restarts = [&](int count) {
    for (int i = 0; i < count; ++i) {
      value_of(value_of(server_bootstrap(loops).pipeline(echo_bytes).bind("127.0.0.1:0")).close());
    }
    run_some_turns(loops[0]);
    return heap_use_of(loops[0]).bytes + heap_use_of_this_thread().bytes;
  };
  constexpr int restarts = 200;
  const std::int64_t warmed_up = bytes_after_restarts(restarts);
  // The slack is for the task queue, and is far less than one listener takes.
  EXPECT_LT((bytes_after_restarts(restarts) - warmed_up) / restarts, 100);
}

}  // namespace
}  // namespace sluice::test::heap_test
