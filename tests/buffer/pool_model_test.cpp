// Blocks are made, shared and dropped at random, on their loop and on other threads, while loops come and go.
// The model of a block is a `std::shared_ptr`.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include <sluice/buffer/buffer.hpp>

#include "buffer/block_pool.hpp"
#include "support/seeded_random.hpp"
#include "testing/embedded_loop.hpp"

namespace sluice::test::pool_model_test {
namespace {

using namespace std::chrono_literals;

class modelled_pool {
 public:
  explicit modelled_pool(std::uint64_t seed) : random_(seed) {}

  void step() {
    switch (random_.up_to(19)) {
      case 0: loop_->advance(1ms * random_.up_to(5000)); break;
      case 1: check_that_only_blocks_in_use_are_kept(); break;
      case 2: replace_loop(); break;
      case 3:
      case 4:
      case 5:
      case 6: std::thread([this] { change_a_slot(); }).join(); break;
      default: change_a_slot();
    }
    for (const slot& each : slots_) ASSERT_EQ(each.data.view(), each.expected);
    for (const loan& each : loans_) ASSERT_EQ(*each.releases, each.block.expired() ? 1 : 0);
  }

 private:
  struct modelled_block {
    std::size_t pooled_size;  ///< 0 if it is not from the present loop's pool.
    std::string lent_memory = {};
  };
  struct slot {
    std::shared_ptr<modelled_block> block;
    std::string expected;
    bytes data;
  };
  struct loan {
    std::weak_ptr<modelled_block> block;
    std::shared_ptr<int> releases;
  };

  static std::shared_ptr<modelled_block> block_for(std::size_t size) {
    const bool is_pooled = executor::current() != nullptr;
    return std::make_shared<modelled_block>(
        modelled_block{is_pooled ? std::bit_ceil(std::max(size, detail::smallest_block)) : 0});
  }

  slot& any_slot() { return slots_[random_.up_to(slots_.size() - 1)]; }

  /// Each has a letter of its own, so that a block that is reused too soon shows.
  std::string any_text() {
    std::string text(1 + random_.up_to(std::size_t{1} << random_.up_to(13)), ++letter_);
    return text;
  }

  void change_a_slot() {
    slot made = make_slot();
    any_slot() = std::move(made);
  }

  slot make_slot() {
    const std::string text = any_text();
    switch (random_.up_to(7)) {
      case 0: return {};
      case 1: return {block_for(sizeof(std::string)), text, bytes::wrap(std::string(text))};
      case 2: return lend(text);
      case 3: return overwritten(std::exchange(any_slot(), {}));
      case 4: return {block_for(text.size()), text, bytes::copy_of(text)};
      default: return slice_of(any_slot());
    }
  }

  slot slice_of(const slot& whole) {
    const std::size_t offset = random_.up_to(whole.expected.size() / 2);
    return {whole.block, whole.expected.substr(offset), whole.data.slice(offset)};
  }

  slot lend(const std::string& text) {
    const auto block = std::make_shared<modelled_block>(modelled_block{0, text});
    const auto releases = std::make_shared<int>();
    loans_.push_back({block, releases});
    return {block, text, bytes::wrap(block->lent_memory, [releases] { ++*releases; })};
  }

  /// It may stay in its block only if nobody else can see that.
  static slot overwritten(slot old) {
    if (old.expected.empty()) return {};
    const char* const place = old.data.data();
    buffer thawed(std::move(old.data));
    thawed.set<char>(0, ++old.expected[0]);
    const bool was_copied = thawed.data() != place;
    EXPECT_TRUE(was_copied || (old.block.use_count() == 1 && old.block->lent_memory.empty()));
    return {was_copied ? block_for(thawed.size()) : old.block, old.expected, std::move(thawed)};
  }

  void replace_loop() {
    loop_.emplace();
    for (const slot& each : slots_) {
      if (each.block) each.block->pooled_size = 0;
    }
  }

  void check_that_only_blocks_in_use_are_kept() {
    std::set<const modelled_block*> counted{nullptr};
    std::size_t in_use = 0;
    for (const slot& each : slots_) {
      if (counted.insert(each.block.get()).second) in_use += each.block->pooled_size;
    }
    loop_->advance(10s);
    ASSERT_EQ(loop_->core().pool().held_bytes(), in_use);
  }

  seeded_random random_;
  char letter_ = 0;
  std::optional<detail::embedded_loop> loop_{std::in_place};
  std::vector<slot> slots_{12};
  std::vector<loan> loans_;
};

TEST(random_sharing, keeps_a_block_for_as_long_as_any_thread_has_a_slice_and_no_longer) {
  for (std::uint64_t seed = 0; seed < 10 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    modelled_pool pool(seed);
    for (int step = 0; step < 400 && !HasFailure(); ++step) pool.step();
  }
}

}  // namespace
}  // namespace sluice::test::pool_model_test
