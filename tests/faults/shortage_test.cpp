// No descriptors are left.

#include <vector>

#include "faults/fixture.hpp"
#include "support/descriptor_limit.hpp"

namespace sluice::test::shortage_test {
namespace {

class descriptor_shortage : public fault_test {
 protected:
  const descriptor_limit limit;
};
ON_BOTH_POLLERS(descriptor_shortage);

TEST_P(descriptor_shortage, a_crowd_is_served_in_turns_with_the_few_that_are_left) {
  worker workers;
  test_server server(on_poller({.threads = 2}), [&](pipeline& p) { add_any_echo(p, workers); });
  bystander healthy(server.loops());
  std::vector<peer> crowd;
  while (crowd.size() < 100) crowd.emplace_back(address::family::ipv4);
  std::vector<descriptor> hoard = limit.use_up();
  hoard.resize(hoard.size() - 16);

  for (std::size_t i = 0; i < crowd.size(); ++i) {
    crowd[i].connect(server.local_address());
    crowd[i].send(patterned_bytes(10'000, i));
  }
  ASSERT_TRUE(eventually([&] { return times_logged("accept: too many open files") != 0; }));
  healthy.expect_service();

  // The peers stay open, so the server gets no descriptors but those that it frees.
  for (peer& each : crowd) each.send_fin();
  for (std::size_t i = 0; i < crowd.size(); ++i) {
    EXPECT_TRUE(crowd[i].read_to_end() == patterned_bytes(10'000, i) && crowd[i].saw_fin()) << "peer " << i;
  }
}

TEST_P(descriptor_shortage, a_shutdown_during_one_sends_its_queues_and_turns_the_waiting_peers_away) {
  test_server server(on_poller(), discard_input);
  auto [served, near] = server.connect();
  peer waiting(address::family::ipv4);
  const std::vector<descriptor> hoard = limit.use_up();
  waiting.connect(server.local_address());
  ASSERT_TRUE(eventually([&] { return times_logged("accept: too many open files") != 0; }));

  const std::string reply = patterned_bytes(more_than_a_socket_holds);
  near.write(reply);
  const future<void> ended = server.loops().shutdown(never_due);
  EXPECT_EQ(waiting.read_to_end(), "");
  EXPECT_TRUE(served.read_to_end() == reply && served.saw_fin());
  value_of(ended);
}

TEST_P(descriptor_shortage, a_group_that_runs_out_at_any_step_says_so_and_keeps_none) {
  int refusals = 0;
  for (std::size_t left = 0;; ++left) {
    std::vector<descriptor> hoard = limit.use_up();
    hoard.resize(hoard.size() - left);
    try {
      loop_group loops(on_poller({.threads = 2}));
      for (event_loop& loop : loops) run_some_turns(loop);
      break;
    } catch (const error& refused) {
      ASSERT_EQ(refused, std::errc::too_many_files_open) << refused.message();
      EXPECT_EQ(limit.use_up().size(), left);
      ++refusals;
    }
  }
  EXPECT_GE(refusals, 4);  // Each loop needs a poller and a way to be woken.
}

}  // namespace
}  // namespace sluice::test::shortage_test
