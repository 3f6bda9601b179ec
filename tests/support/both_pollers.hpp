#pragma once

#include <gtest/gtest.h>

#include <string>

#include <sluice/loop/loop_group.hpp>

namespace sluice::test {

/// The base of a suite that runs on epoll and on io_uring. Instantiate it with ON_BOTH_POLLERS.
class both_pollers : public ::testing::TestWithParam<poller_kind> {
 protected:
  void SetUp() override {
    static const bool has_io_uring = loop_group(1).poller() == poller_kind::io_uring;
    if (GetParam() == poller_kind::io_uring && !has_io_uring) GTEST_SKIP() << "this kernel refuses io_uring";
  }

  /// The options with this run's poller, and one loop unless they ask for more.
  static loop_options on_poller(loop_options options = {}) {
    options.poller = GetParam();
    if (options.threads == 0) options.threads = 1;
    return options;
  }
};

}  // namespace sluice::test

#define ON_BOTH_POLLERS(suite)                                                                           \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                                      \
                           ::testing::Values(sluice::poller_kind::epoll, sluice::poller_kind::io_uring), \
                           [](const auto& run) { return std::string(to_string(run.param)); })
