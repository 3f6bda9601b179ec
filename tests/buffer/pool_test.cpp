#include <gtest/gtest.h>

#include <optional>
#include <thread>
#include <vector>

#include <sluice/buffer/buffer.hpp>

#include "buffer/block_pool.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test::pool_test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t block_size = 4096;

template <class Owner>
void drop_on_another_thread(Owner owner) {
  std::thread([&] { const Owner dropped = std::move(owner); }).join();
}

std::vector<buffer> burst() {
  std::vector<buffer> blocks(500);
  for (buffer& each : blocks) each.reserve(block_size);
  return blocks;
}

class pools : public ::testing::Test {
 protected:
  /// Beyond what the loop holds for its own timers.
  std::size_t blocks_held() const { return loop->core().pool().held_bytes() / block_size; }

  std::optional<detail::embedded_loop> loop{std::in_place};
};

TEST_F(pools, reuse_blocks_under_load) {
  for (int round = 0; round < 30; ++round) {
    burst();
    loop->advance(1s);
    ASSERT_EQ(blocks_held(), 500U) << round;
  }
}

TEST_F(pools, reuse_blocks_that_another_thread_dropped) {
  for (int round = 0; round < 3; ++round) drop_on_another_thread(burst());
  EXPECT_EQ(blocks_held(), 500U);
}

TEST_F(pools, give_blocks_back_within_ten_seconds_of_a_burst) {
  burst();
  loop->advance(10s);
  EXPECT_EQ(blocks_held(), 0U);
}

TEST_F(pools, give_back_what_a_thread_dropped_before_it_ended) {
  drop_on_another_thread(burst());
  loop->advance(10s);
  EXPECT_EQ(blocks_held(), 0U);
}

TEST_F(pools, give_a_burst_back_while_light_traffic_goes_on) {
  burst();
  for (int tick = 0; tick < 100; ++tick) {
    const buffer light(block_size);
    loop->advance(100ms);
  }
  EXPECT_EQ(blocks_held(), 1U);
}

TEST_F(pools, do_not_keep_huge_blocks) {
  EXPECT_GT(buffer(detail::largest_pooled_block + 1).room(), detail::largest_pooled_block);
  EXPECT_EQ(blocks_held(), 0U);
}

TEST_F(pools, keep_a_block_for_a_share_that_another_thread_made) {
  const std::string text(block_size, 'x');
  bytes original = bytes::copy_of(text);
  bytes shared;
  std::thread([&] { shared = original.share(); }).join();
  original = {};
  const bytes other = bytes::copy_of(std::string(block_size, 'y'));
  loop->advance(60s);
  EXPECT_EQ(shared, text);
  shared = {};
  loop->advance(10s);
  EXPECT_EQ(blocks_held(), 1U);
}

TEST_F(pools, count_exactly_while_threads_share_and_drop_at_once) {
  const std::string text(block_size, 'x');
  const auto slice_often = [&](const bytes& mine) {
    for (int i = 0; i < 20'000; ++i) ASSERT_EQ(mine.slice(1, 8).take(4), "xxxx");
  };
  {
    const bytes original = bytes::copy_of(text);
    const std::jthread first(slice_often, original.share());
    const std::jthread second(slice_often, original.share());
    for (int i = 0; i < 20'000; ++i) {
      const bytes local = original.share();
      buffer(block_size).write("overwrites a block that was recycled too soon");
      if (i % 100 == 0) loop->advance(4s);
    }
  }
  loop->advance(10s);
  EXPECT_EQ(blocks_held(), 0U);
}

TEST_F(pools, let_blocks_outlive_their_loop) {
  const bytes survivor = bytes::copy_of("hello");
  buffer growing(8);
  loop.reset();
  drop_on_another_thread(survivor.share());
  EXPECT_EQ(growing.write(std::string(1000, 'x')).size(), 1000U);
  loop.emplace();
  EXPECT_EQ(bytes::copy_of("other").view(), "other");
  EXPECT_EQ(survivor.slice(1).view(), "ello");
}

TEST(an_idle_pool, wakes_its_owner_for_a_dropped_block_also_after_reusing_the_last_one) {
  int wake_ups = 0;
  const auto pool = detail::block_pool::make([&] { ++wake_ups; });
  detail::block_pool::make_current(pool.get());
  drop_on_another_thread(buffer(block_size));
  buffer reused(block_size);
  ASSERT_FALSE(pool->start_trimming());

  wake_ups = 0;
  drop_on_another_thread(std::move(reused));
  EXPECT_EQ(wake_ups, 1);
}

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define UNDER_ADDRESS_SANITIZER
#endif
#endif

#if defined(UNDER_ADDRESS_SANITIZER) || defined(__SANITIZE_ADDRESS__)
TEST_F(pools, show_a_use_after_release_to_address_sanitizer) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const volatile char* const dangling = bytes::copy_of("hello").data();
  EXPECT_DEATH({ [[maybe_unused]] const char read = *dangling; }, "use-after-poison");
}
#endif

}  // namespace
}  // namespace sluice::test::pool_test
