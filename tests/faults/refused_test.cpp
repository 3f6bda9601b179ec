// A seccomp filter refuses one of io_uring's system calls, as a container's profile does.

#include <gmock/gmock.h>
#include <sys/syscall.h>

#include "faults/child_process.hpp"
#include "faults/fixture.hpp"
#include "support/forbid.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::refused_test {
namespace {

/// Runs `check` in a child process for each call, and makes sure that it leaks no descriptor there.
void with_each_call_refused(void (*check)()) {
  for (const unsigned call :
       std::initializer_list<unsigned>{SYS_io_uring_setup, SYS_io_uring_register, SYS_io_uring_enter}) {
    SCOPED_TRACE("system call " + std::to_string(call));
    child_process filtered([&] {
      forbid(call, EPERM);
      const std::size_t at_start = count_descriptors();
      check();
      EXPECT_EQ(count_descriptors(), at_start);
    });
    EXPECT_TRUE(filtered.exits_with_0());
  }
}

TEST(io_uring_refused, auto_serves_on_epoll) {
  with_each_call_refused([] {
    test_server server({.threads = 2}, echo_bytes);
    EXPECT_EQ(server.loops().poller(), poller_kind::epoll);
    peer far = server.connect().far;
    EXPECT_TRUE(echoes_whole(far, patterned_bytes(more_than_a_socket_holds)));
  });
}

TEST(io_uring_refused, asking_for_it_is_an_error_that_names_it) {
  with_each_call_refused([] {
    const error refused = thrown_by([] { const loop_group loops({.poller = poller_kind::io_uring}); });
    EXPECT_THAT(refused.message(), ::testing::HasSubstr("io_uring"));
  });
}

}  // namespace
}  // namespace sluice::test::refused_test
