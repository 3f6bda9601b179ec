// What commands and replies may cost in memory and time.

#include "budgets/heap_counter.cpp"
#include "redis/wire.hpp"

namespace sluice::test::costs_test {
namespace {

TEST(redis_costs, usual_commands_and_their_replies_allocate_nothing) {
  embedded_channel peer([](pipeline& p) {
    p.add(redis::server_codec()).add([](context& ctx, command asked) { ctx.write(value(asked[1])); });
  });
  const std::string one = command("SET", std::string(40, 'k'), "value", "EX", 10).encoded().to_string();
  const bytes many = bytes::copy_of(repeated(one + "GET a\r\n", 500));
  std::size_t allocations = 0;
  for (int round = 0; round < 3; ++round) {  // The first ones fill the pool.
    const std::size_t before = heap_use_of_this_thread().allocations;
    peer.receive(many.share());
    allocations = heap_use_of_this_thread().allocations - before;
    EXPECT_EQ(peer.sent().size(), 500U * (47 + 7));
  }
  EXPECT_LT(allocations, 20U) << "those are the embedded channel's, for 1,000 commands";
}

template <class Decoder>
std::int64_t memory_after(std::string_view input) {
  embedded_channel peer([](pipeline& p) { p.add(Decoder()); });
  const std::int64_t before = heap_use_of_this_thread().bytes;
  peer.receive(input);
  EXPECT_FALSE(peer.next_error());
  return heap_use_of_this_thread().bytes - before;
}

TEST(redis_costs, what_is_only_declared_takes_no_memory) {
  EXPECT_LT(memory_after<redis::command_decoder>("*1000000\r\n$10000000\r\nx"), 4096);
  EXPECT_LT(memory_after<redis::value_decoder>("*500000\r\n%250000\r\n$10000000\r\nx"), 4096);
}

/// Spoils bytes that the decoder has seen, behind its back. Only a second look can notice.
template <class Decoder>
bool looks_twice(std::string start, std::string_view more) {
  Decoder incremental;
  bytes first = bytes::copy_of(start);
  EXPECT_FALSE(incremental.decode(first).message);
  start.replace(start.size() - 20, 10, 10, '\n');
  bytes longer = bytes::copy_of(start.append(more));
  const auto step = incremental.decode(longer);
  return step.message || step.failure || longer.size() != start.size();
}

TEST(redis_costs, what_has_been_scanned_is_not_scanned_again_when_more_arrives) {
  const std::string array = "*1000\r\n" + repeated("$1\r\na\r\n", 100);
  EXPECT_FALSE(looks_twice<redis::command_decoder>(array, "$1\r\na\r\n"));
  EXPECT_FALSE(looks_twice<redis::command_decoder>(std::string(100, 'x'), "x"));
  EXPECT_FALSE(looks_twice<redis::value_decoder>(array, "$1\r\na\r\n"));
  EXPECT_FALSE(looks_twice<redis::value_decoder>("$?\r\n" + repeated(";1\r\na\r\n", 100), ";1"));
  EXPECT_FALSE(looks_twice<redis::value_decoder>("+" + std::string(100, 'x'), "x"));
}

TEST(redis_costs, a_huge_array_may_trickle_in) {
  constexpr std::size_t count = 10'000;
  embedded_channel peer([](pipeline& p) { p.add(redis::command_decoder()); });
  peer.receive("*" + std::to_string(count) + "\r\n$1");
  for (std::size_t i = 1; i < count; ++i) peer.receive("\r\na\r\n$1");
  peer.receive("\r\nz\r\n");
  const command whole = peer.next_read<command>().value();
  EXPECT_EQ(whole.size(), count);
  EXPECT_EQ(whole.words().back(), "z");
}

TEST(redis_costs, a_message_that_is_skipped_takes_no_memory) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { p.add(redis::value_decoder()).add(collector(seen)); });
  const bytes piece = bytes::copy_of(std::string(std::size_t{1} << 20, 'x'));
  peer.receive("$100000000\r\n");
  const std::int64_t before = heap_use_of_this_thread().bytes;
  for (int i = 0; i < 50; ++i) peer.receive(piece.share());
  EXPECT_LT(heap_use_of_this_thread().bytes - before, 4096);
  EXPECT_EQ(seen.size(), 1U);
}

}  // namespace
}  // namespace sluice::test::costs_test
