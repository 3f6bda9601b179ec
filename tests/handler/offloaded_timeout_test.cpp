// A timeout that an offloaded handler answers.

#include <gtest/gtest.h>

#include <sluice/handler/timeouts.hpp>

#include "support/test_server.hpp"

namespace sluice::test::offloaded_timeout_test {
namespace {

struct last_word : handler {
  void on_error(context& ctx, const error& /*failure*/) override {
    ctx.write("too slow");
    ctx.close();
  }
};

TEST(a_read_timeout, lets_an_offloaded_handler_have_a_last_word) {
  worker slow;
  test_server server({.threads = 1}, [&](pipeline& p) {
    p.add(read_timeout(std::chrono::milliseconds(1))).add(offload(slow, last_word()));
  });
  peer far(server.local_address());
  EXPECT_EQ(far.read_to_end(), "too slow");
  EXPECT_TRUE(far.saw_fin());
}

}  // namespace
}  // namespace sluice::test::offloaded_timeout_test
