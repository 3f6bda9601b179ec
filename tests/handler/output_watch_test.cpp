#include <sluice/handler/output_watch.hpp>

#include <gtest/gtest.h>

#include <sluice/testing/embedded_channel.hpp>

namespace sluice::test::output_watch_test {
namespace {

using namespace std::chrono_literals;

class an_output_watch : public ::testing::Test {
 protected:
  duration stalled_after(duration time) {
    wire.advance(time);
    return watch.stalled_for(wire.channel(), wire.channel().loop().now());
  }

  void block_with(std::string_view output) {
    wire.set_peer_reading(false);
    wire.channel().write(output);
  }

  testing::embedded_channel wire{[](pipeline& /*handlers*/) {}};
  output_watch watch;
};

TEST_F(an_output_watch, counts_from_the_first_look_that_finds_output_waiting) {
  EXPECT_EQ(stalled_after(5s), 0s);
  EXPECT_EQ(stalled_after(5s), 0s);
  EXPECT_FALSE(watch.saw_output());
  block_with("stuck");
  EXPECT_EQ(stalled_after(5s), 0s);
  EXPECT_TRUE(watch.saw_output());
  EXPECT_EQ(stalled_after(2s), 2s);
  block_with("another write is no progress");
  EXPECT_EQ(stalled_after(3s), 5s);
}

TEST_F(an_output_watch, starts_anew_when_output_has_moved_between_two_looks) {
  block_with("first");
  EXPECT_EQ(stalled_after(1s), 0s);
  wire.set_peer_reading(true);
  wire.advance(1s);
  block_with("second");
  EXPECT_EQ(stalled_after(1s), 0s);
  EXPECT_EQ(stalled_after(1s), 1s);
  wire.set_peer_reading(true);
  EXPECT_EQ(stalled_after(1s), 0s);
  EXPECT_FALSE(watch.saw_output());
}

}  // namespace
}  // namespace sluice::test::output_watch_test
