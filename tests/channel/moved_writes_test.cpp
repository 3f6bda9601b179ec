// What is moved into `write` is gone, whichever way the write takes. Otherwise a handler that gathers output
// in a member would send some of it twice.

#include <gtest/gtest.h>

#include <string>

#include "support/probes.hpp"

namespace sluice::test::moved_writes_test {
namespace {

class moved_writes : public ::testing::Test {
 protected:
  journal seen;
  testing::embedded_channel peer{[&](pipeline& p) { p.add("last", collector(seen)); }};
  context& last = *peer.pipeline().find_context("last");
};

// NOLINTBEGIN(bugprone-use-after-move): that is the promise.

TEST_F(moved_writes, leave_a_buffer_empty) {
  buffer gathered;
  for (const char* piece : {"a", "b", "c"}) last.write(std::move(gathered.write(piece)));
  EXPECT_EQ(peer.sent(), "abc");
}

TEST_F(moved_writes, leave_bytes_empty) {
  for (const char* piece : {"a", "b"}) {
    bytes held = bytes::copy_of(piece);
    last.write(std::move(held));
    last.write(std::move(held));
  }
  EXPECT_EQ(peer.sent(), "ab");
}

TEST_F(moved_writes, leave_a_string_of_any_size_empty) {
  for (const std::size_t size : {1U, 1U, 40U, 40U, 5000U, 20000U}) {
    std::string text(size, 'x');
    last.write(std::move(text));
    EXPECT_TRUE(text.empty()) << size;
    text.assign(size, 'x');
    peer.channel().write(std::move(text));
    EXPECT_TRUE(text.empty()) << size;
    text.assign(size, 'x');
    buffer().write(std::move(text));
    EXPECT_TRUE(text.empty()) << size;
  }
}

// NOLINTEND(bugprone-use-after-move)

}  // namespace
}  // namespace sluice::test::moved_writes_test
