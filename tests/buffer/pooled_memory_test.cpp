#include <sluice/buffer/pooled_memory.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <thread>

#include "testing/embedded_loop.hpp"

namespace sluice::test::pooled_memory_test {
namespace {

void expect_usable_memory() {
  for (const std::size_t size : {0U, 1U, 128U, 129U, 1024U, 1025U, 100'000U}) {
    void* const one = allocate_pooled(size);
    void* const other = allocate_pooled(size);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(one) % alignof(std::max_align_t), 0U) << size;
    EXPECT_GE(pooled_size(one), size);
    std::memset(one, 'a', pooled_size(one));
    std::memset(other, 'b', pooled_size(other));
    EXPECT_FALSE(std::string_view(static_cast<char*>(one), pooled_size(one)).contains('b')) << size;
    free_pooled(one);
    free_pooled(other);
  }
  free_pooled(nullptr);
}

TEST(pooled_memory, is_aligned_and_as_large_as_it_says_on_any_thread) {
  expect_usable_memory();
  const detail::embedded_loop loop;
  expect_usable_memory();
}

TEST(pooled_memory, may_be_freed_on_another_thread_and_after_its_loop) {
  auto loop = std::make_unique<detail::embedded_loop>();
  std::thread([memory = allocate_pooled(100)] { free_pooled(memory); }).join();
  auto* const kept = static_cast<char*>(allocate_pooled(100));
  std::fill_n(kept, 100, 'a');
  loop.reset();
  EXPECT_EQ(std::count(kept, kept + 100, 'a'), 100);
  free_pooled(kept);
}

TEST(pooled_memory, serves_new_from_the_loops_pool) {
  struct small : pooled {
    int value = 7;
  };
  const detail::embedded_loop loop;
  const auto made = std::make_unique<small>();
  EXPECT_EQ(made->value, 7);
  EXPECT_EQ(detail::block_around(made.get()).owner, detail::this_thread_pool);
}

TEST(pooled_memory, throws_for_a_size_that_cannot_be_had) {
  EXPECT_ANY_THROW((void)allocate_pooled(SIZE_MAX));
}

}  // namespace
}  // namespace sluice::test::pooled_memory_test
