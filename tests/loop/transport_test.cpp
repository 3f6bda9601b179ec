#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <iostream>

#include <sluice/loop/loop_group.hpp>

#include "support/forbid.hpp"

namespace sluice::test::transport_test {
namespace {

[[noreturn]] void report_the_poller(poller_kind wanted, unsigned forbidden_call, unsigned error_number) {
  forbid(forbidden_call, error_number);
  try {
    loop_group loops({.threads = 1, .poller = wanted});
    std::cerr << "ran on " << to_string(loops.submit([] { return event_loop::current()->poller(); }).get());
  } catch (const error& refused) {
    std::cerr << refused.message();
  }
  _exit(0);
}

class choosing_a_poller : public ::testing::Test {
 protected:
  choosing_a_poller() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  const ::testing::ExitedWithCode success{0};
};

TEST_F(choosing_a_poller, auto_picks_io_uring_where_it_works) {
  try {
    const loop_group asked_for({.threads = 1, .poller = poller_kind::io_uring});
  } catch (const error& refused) {
    GTEST_SKIP() << refused.message();
  }
  EXPECT_EQ(loop_group(1).poller(), poller_kind::io_uring);
}

TEST_F(choosing_a_poller, auto_falls_back_to_epoll_where_io_uring_is_refused) {
  EXPECT_EXIT(report_the_poller(poller_kind::automatic, SYS_io_uring_setup, EPERM), success,
              "^ran on epoll$");
  EXPECT_EXIT(report_the_poller(poller_kind::automatic, SYS_io_uring_setup, ENOSYS), success,
              "^ran on epoll$");
  EXPECT_EXIT(report_the_poller(poller_kind::automatic, SYS_io_uring_register, EPERM), success,
              "^ran on epoll$");
}

TEST_F(choosing_a_poller, asking_for_io_uring_where_it_is_refused_is_a_clear_error) {
  EXPECT_EXIT(report_the_poller(poller_kind::io_uring, SYS_io_uring_setup, EPERM), success,
              "set up io_uring.*containers.*epoll.*operation not permitted");
}

}  // namespace
}  // namespace sluice::test::transport_test
