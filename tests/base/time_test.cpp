#include <sluice/base/time.hpp>

#include <gtest/gtest.h>

namespace sluice::test::time_test {
namespace {

using namespace std::chrono_literals;

TEST(durations, saturate_instead_of_overflowing) {
  EXPECT_EQ(duration(std::chrono::hours::max()), duration::max());
  EXPECT_EQ(duration(std::chrono::hours::min()), duration::min());
  EXPECT_EQ(duration(1e300s), duration::max());
}

TEST(durations, never_round_down) {
  EXPECT_EQ(duration(0.25ns), 1ns);
  EXPECT_EQ(duration(1.5s), 1500ms);
}

TEST(deadlines, stay_between_the_start_and_the_end_of_time) {
  const time_point start(1h);
  EXPECT_EQ(deadline_after(start, 5s), start + 5s);
  EXPECT_EQ(deadline_after(start, -5s), start);
  EXPECT_EQ(deadline_after(start, duration::max()), time_point::max());
}

}  // namespace
}  // namespace sluice::test::time_test
