// The file of a unix socket.

#include <sys/stat.h>

#include <barrier>
#include <fstream>

#include "transport/plain_sockets.hpp"

namespace sluice::test::socket_file_test {
namespace {

namespace fs = std::filesystem;

class a_socket_file : public ::testing::Test {
 protected:
  future<server> bind(const socket_file_options& file = {}) {
    return server_bootstrap(loops).pipeline(echo_bytes).listener({.file = file}).bind(where);
  }

  static void leave_stale(const address& name) { plain_socket::bound(name, SOCK_STREAM); }

  bool is_served() const {
    return peer(plain_socket::connected(where, SOCK_STREAM).release()).exchange("?") == "?";
  }

  scratch_folder directory;
  const address where = directory.socket();
  const fs::path path = where.name();
  loop_group loops{1};
};

TEST_F(a_socket_file, that_is_stale_is_replaced) {
  leave_stale(where);
  value_of(bind());
  EXPECT_TRUE(is_served());
}

TEST_F(a_socket_file, that_is_live_stays_and_its_server_gets_no_connection) {
  for (const int type : {SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET}) {
    const auto live = plain_socket::bound(where, type | SOCK_NONBLOCK);
    EXPECT_EQ(error_of(bind()), std::errc::address_in_use);
    if (type != SOCK_DGRAM) listen(live.number(), 1);
    EXPECT_EQ(error_of(bind()), std::errc::address_in_use);
    EXPECT_EQ(accept(live.number(), nullptr, nullptr), -1);
    EXPECT_TRUE(fs::remove(path));
  }
}

TEST_F(a_socket_file, never_takes_the_place_of_another_file_or_a_link) {
  const address stale = directory.socket("stale");
  leave_stale(stale);
  const std::vector<std::function<void()>> obstacles{
      [&] { std::ofstream(path) << "data"; }, [&] { fs::create_directory(path); },
      [&] { fs::create_symlink(stale.name(), path); }, [&] { fs::create_symlink("nowhere", path); }};
  for (const auto& make : obstacles) {
    make();
    const fs::file_type type = fs::symlink_status(path).type();
    EXPECT_THAT(error_of(bind()), says("no socket"));
    EXPECT_EQ(fs::symlink_status(path).type(), type);
    fs::remove(path);
  }
  EXPECT_TRUE(fs::is_socket(stale.name()));
}

TEST_F(a_socket_file, that_is_stale_goes_to_exactly_one_of_several_servers_that_start_together) {
  for (int round = 0; round < 100; ++round) {
    leave_stale(where);
    std::barrier start(4);
    std::vector<std::future<result<server>>> attempts;
    for (int i = 0; i < 4; ++i) {
      attempts.push_back(std::async(std::launch::async, [&] {
        start.arrive_and_wait();
        return outcome_of(bind());
      }));
    }
    std::vector<server> winners;
    for (auto& each : attempts) {
      if (const result<server> outcome = each.get()) winners.push_back(*outcome);
    }
    ASSERT_EQ(winners.size(), 1U);
    EXPECT_TRUE(is_served());
    value_of(winners.front().close());
  }
}

TEST_F(a_socket_file, goes_with_its_server_unless_it_is_to_be_kept) {
  value_of(value_of(bind()).close());
  EXPECT_FALSE(fs::exists(path));
  value_of(value_of(bind({.keep = true})).close());
  EXPECT_TRUE(fs::exists(path));
  value_of(datagram_bootstrap(loops).pipeline(echo_datagrams).bind(where));
  value_of(loops.shutdown());
  EXPECT_FALSE(fs::exists(path));
}

TEST_F(a_socket_file, of_a_successor_outlives_the_first_server) {
  const server first = value_of(bind());
  fs::remove(path);
  value_of(bind());
  value_of(first.close());
  EXPECT_TRUE(is_served());
}

TEST_F(a_socket_file, has_exactly_the_mode_that_was_asked_for) {
  const mode_t earlier = umask(022);
  for (const unsigned mode : {0600U, 0666U}) {
    const server running = value_of(bind({.mode = mode}));
    EXPECT_EQ(fs::status(path).permissions(), static_cast<fs::perms>(mode));
    value_of(running.close());
  }
  umask(earlier);
  EXPECT_THAT(error_of(bind({.mode = 660})), says("0777"));
  EXPECT_THAT(
      error_of(datagram_bootstrap(loops).socket({.file = {.mode = 0600}}).bind(unused_abstract_name())),
      says("has no file"));
}

}  // namespace
}  // namespace sluice::test::socket_file_test
