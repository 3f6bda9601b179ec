#include <sluice/base/descriptor.hpp>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/eventfd.h>

namespace sluice::test::descriptor_test {
namespace {

descriptor open_one() { return descriptor(eventfd(0, EFD_CLOEXEC)); }
bool is_open(int number) { return fcntl(number, F_GETFD) != -1; }

TEST(descriptors, close_with_their_last_owner) {
  descriptor first = open_one();
  const int number = first.get();
  {
    const descriptor second = std::move(first);
    first = {};
    EXPECT_TRUE(is_open(number));
  }
  EXPECT_FALSE(is_open(number));
}

TEST(descriptors, stay_open_when_released_and_close_when_replaced) {
  const int number = open_one().release();
  EXPECT_TRUE(is_open(number));
  descriptor owner(number);
  owner = open_one();
  EXPECT_FALSE(is_open(number));
  EXPECT_TRUE(is_open(owner.get()));
}

}  // namespace
}  // namespace sluice::test::descriptor_test
