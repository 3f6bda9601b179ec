// io_uring's receive buffers stay in their ring, so only their pages can go back after a burst.

#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdint>

#include "loop/loop_core.hpp"
#include "loop/poller.hpp"
#include "support/test_server.hpp"

namespace sluice::test::receive_pages_test {
namespace {

const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

/// Of the first page that starts behind `start`.
bool is_resident(const char* start) {
  char* const page =
      const_cast<char*>(start) + page_size - (std::bit_cast<std::uintptr_t>(start) % page_size);
  unsigned char state = 0;
  EXPECT_EQ(mincore(page, page_size, &state), 0);
  return (state & 1) != 0;
}

/// Echoes, and tells where each large read lies.
pipeline_builder note_filled_pages(mailbox<const char*>& filled) {
  return [&](pipeline& p) {
    p.add([&](context& ctx, const bytes& input) {
      if (input.size() > 2 * page_size && is_resident(input.data())) filled.put(input.data());
      ctx.write(input.view());
    });
  };
}

class receive_pages : public ::testing::Test {
 protected:
  void SetUp() override {
    if (loop_group(1).poller() != poller_kind::io_uring) GTEST_SKIP() << "this kernel refuses io_uring";
    if (page_size > 4096) GTEST_SKIP() << "a read of this size does not cover a page";
  }

  /// Sends `burst` so that it arrives in one read.
  void send_burst(test_server& server, peer& far) const {
    const loop_stall stall(server.loops()[0]);
    far.send(burst);
    far.await_acknowledgement();
  }

  /// What the loop does by itself every few seconds. Returns whether it was done.
  static bool release_pages(test_server& server) {
    return value_of(server.loops().submit([] {
      detail::poller& io = *detail::loop_core::running()->io();
      io.release_idle_memory();
      return !io.has_idle_memory();
    }));
  }

  const std::string burst = patterned_bytes(3 * page_size);
};

TEST_F(receive_pages, go_back_after_a_burst_and_serve_again) {
  mailbox<const char*> filled;
  test_server server({.threads = 1}, note_filled_pages(filled));
  peer far = server.connect().far;
  for (int round = 0; round < 10; ++round) {
    send_burst(server, far);
    ASSERT_TRUE(far.read(burst.size()) == burst);
    ASSERT_TRUE(eventually([&] { return release_pages(server); }));
    EXPECT_FALSE(is_resident(filled.take()));
  }
}

// This takes the four seconds of the loop's own timer.
TEST_F(receive_pages, go_back_by_themselves_once_the_loop_is_idle) {
  mailbox<const char*> filled;
  test_server server({.threads = 1}, note_filled_pages(filled));
  peer far = server.connect().far;
  send_burst(server, far);
  const char* const start = filled.take();
  EXPECT_TRUE(eventually([&] { return !is_resident(start); }));
}

TEST_F(receive_pages, stay_while_a_handler_keeps_their_bytes) {
  mailbox<bytes> kept;
  test_server server({.threads = 1}, [&](pipeline& p) {
    p.add([&](context& /*ctx*/, bytes input) { kept.put(std::move(input)); });
  });
  peer far = server.connect().far;
  send_burst(server, far);
  const bytes first = kept.take();
  ASSERT_TRUE(eventually([&] { return release_pages(server); }));
  EXPECT_TRUE(first.view() == burst);
}

}  // namespace
}  // namespace sluice::test::receive_pages_test
