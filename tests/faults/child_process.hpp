#pragma once

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <utility>

#include "support/eventually.hpp"

namespace sluice::test {

/// Runs a part of a test in a forked process, which exits with 0 if none of its expectations fails. Make it
/// while the test has no other thread.
class child_process {
 public:
  explicit child_process(const std::function<void()>& body) {
    (void)std::fflush(stdout);
    id_ = fork();
    if (id_ < 0) throw std::runtime_error("fork failed");
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    EXPECT_NO_THROW(body());
    (void)std::fflush(stdout);
    _exit(::testing::Test::HasFailure() ? 1 : 0);
  }
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;

  ~child_process() { end(); }

  void signal(int number) const { kill(id_, number); }

  /// Waits for its end, and kills it if patience runs out.
  bool exits_with_0() {
    int status = 0;
    has_ended_ = eventually([&] { return waitpid(id_, &status, WNOHANG) == id_; });
    const bool succeeded = has_ended_ && status == 0;
    end();
    return succeeded;
  }

 private:
  void end() {
    if (std::exchange(has_ended_, true)) return;
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  pid_t id_ = 0;
  bool has_ended_ = false;
};

}  // namespace sluice::test
