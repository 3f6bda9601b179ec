// No descriptor leaks or is inherited, and a shortage of them passes.

#include <fcntl.h>
#include <gmock/gmock.h>

#include <set>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "support/descriptor_limit.hpp"
#include "support/log_capture.hpp"
#include "support/test_server.hpp"

namespace sluice::test::descriptors_test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class descriptors : public both_pollers {};
ON_BOTH_POLLERS(descriptors);

/// The system hands out the lowest free number, and these tests use few.
std::set<int> open_descriptors() {
  std::set<int> open;
  for (int number = 0; number < descriptor_limit::most; ++number) {
    if (fcntl(number, F_GETFD) >= 0) open.insert(number);
  }
  return open;
}

TEST_P(descriptors, none_is_left_however_a_connection_or_an_attempt_ends) {
  const log_capture quiet(log_level::off);
  const std::set<int> at_start = open_descriptors();
  {
    test_server server(on_poller({.threads = 2}), echo_bytes);
    const std::set<int> while_idle = open_descriptors();
    server.connect().far.close();
    server.connect().far.reset();
    server.connect().near.close();
    server.connect().near.abort();
    server.connect().near.fail(error(errc::malformed, "parse"));
    server.connect().near.write(std::string(more_than_a_socket_holds, 'x'));
    {
      peer_listener listener;
      const address target = listener.local_address();
      client_bootstrap client(server.loops());
      EXPECT_EQ(error_of(client.connect(target)), std::errc::connection_refused);
      listener.listen(0);
      const peer filling_the_backlog(target);
      const future<channel> cancelled = client.connect(target);
      EXPECT_EQ(error_of(client.connect_timeout(10ms).connect(target)), std::errc::timed_out);
      EXPECT_TRUE(cancelled.cancel());
      EXPECT_FALSE(outcome_of(client.socket({.send_buffer = 0}).connect(target)));
      EXPECT_FALSE(outcome_of(server_bootstrap(server.loops()).pipeline(echo_bytes).bind(target)));
    }
    EXPECT_TRUE(eventually([&] { return open_descriptors() == while_idle; }));
  }
  EXPECT_EQ(open_descriptors(), at_start);
}

TEST_P(descriptors, handles_that_outlive_their_group_hold_none) {
  const std::set<int> at_start = open_descriptors();
  channel kept;
  {
    test_server server(on_poller(), echo_bytes);
    kept = server.connect().near;
  }
  EXPECT_EQ(open_descriptors(), at_start);
}

TEST_P(descriptors, all_are_closed_on_exec) {
  const std::set<int> at_start = open_descriptors();
  test_server server(on_poller(), echo_bytes);
  const connected_pair accepted = server.connect();
  value_of(client_bootstrap(server.loops()).connect(server.local_address()));
  run_some_turns(server.loops()[0]);

  int checked = 0;
  for (const int number : open_descriptors()) {
    if (at_start.contains(number)) continue;
    EXPECT_EQ(fcntl(number, F_GETFD), FD_CLOEXEC) << "descriptor " << number;
    ++checked;
  }
  EXPECT_GE(checked, 6);  // A poller, a listener and two connections with two ends each.
}

TEST_P(descriptors, without_any_a_server_keeps_serving_does_not_spin_and_recovers_by_itself) {
  const log_capture log(log_level::info);
  const descriptor_limit limit;
  test_server server(on_poller(), echo_bytes);
  auto [established, near] = server.connect();
  peer waiting(address::family::ipv4);
  run_some_turns(near.loop());

  std::vector<descriptor> hoard = limit.use_up();
  waiting.connect(server.local_address());
  waiting.send("patient");
  ASSERT_TRUE(eventually([&] { return !log.lines().empty(); }));
  EXPECT_EQ(established.exchange("still served"), "still served");
  EXPECT_FALSE(is_spinning(near.loop()));
  const std::vector<std::string> during_the_shortage = log.lines();

  hoard.clear();
  EXPECT_THAT(during_the_shortage, ::testing::ElementsAre(HasSubstr("accept: too many open files")));
  EXPECT_EQ(waiting.read(7), "patient");
  EXPECT_EQ(peer(server.local_address()).exchange("new"), "new");
}

TEST_P(descriptors, without_any_bind_and_connect_fail_and_shutdown_still_works) {
  const descriptor_limit limit;
  test_server server(on_poller({.threads = 2}), echo_bytes);
  run_some_turns(server.loops()[0]);
  const std::vector<descriptor> hoard = limit.use_up();
  EXPECT_EQ(error_of(client_bootstrap(server.loops()).connect(server.local_address())),
            std::errc::too_many_files_open);
  EXPECT_EQ(error_of(server_bootstrap(server.loops()).pipeline(echo_bytes).bind("127.0.0.1:0")),
            std::errc::too_many_files_open);
  value_of(server.loops().shutdown(never_due));
}

}  // namespace
}  // namespace sluice::test::descriptors_test
