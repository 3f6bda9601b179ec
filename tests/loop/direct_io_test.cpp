#include "loop/direct_io.hpp"

#include <gtest/gtest.h>
#include <sys/socket.h>

#include <array>
#include <string>

namespace sluice::test::direct_io_test {
namespace {

TEST(direct_reads, take_64_kib_steps_for_a_while_after_a_small_message) {
  std::array<int, 2> numbers{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, numbers.data()), 0);
  const descriptor near(numbers[0]);
  const descriptor far(numbers[1]);
  constexpr std::size_t waiting = 100'000;
  detail::direct_io direct;
  const auto first_step = [&] {
    EXPECT_EQ(direct.send(far.get(), chain::copy_of(std::string(waiting, 'x'))), waiting);
    const std::size_t step = direct.receive(near.get())->size();
    while (direct.receive(near.get())) {
    }
    return step;
  };

  EXPECT_EQ(first_step(), waiting);
  direct.note_small_message();
  EXPECT_EQ(first_step(), 64U << 10);
  for (int reads = 0; reads < 16; ++reads) first_step();
  EXPECT_EQ(first_step(), waiting);
}

}  // namespace
}  // namespace sluice::test::direct_io_test
