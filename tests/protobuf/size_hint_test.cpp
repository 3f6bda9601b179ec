#include <gtest/gtest.h>
#include <samples.pb.h>

#include <sluice/channel/message.hpp>

namespace sluice::test::size_hint_test {
namespace {

/// This is what it counts for while it waits for a worker, a pause or the channel's loop.
std::size_t weight_of(const samples::Person& message) { return stored_message::of(message).size_hint(); }

TEST(a_waiting_protobuf_message, counts_by_its_bytes) {
  samples::Person large;
  large.set_photo(std::string(100'000, 'x'));
  EXPECT_GE(weight_of(large), 100'000U);
}

TEST(a_waiting_protobuf_message, does_not_count_by_a_field_that_is_named_size) {
  samples::Person small;
  small.set_size(std::uint64_t{1} << 60);
  EXPECT_LT(weight_of(small), 1000U);
}

}  // namespace
}  // namespace sluice::test::size_hint_test
