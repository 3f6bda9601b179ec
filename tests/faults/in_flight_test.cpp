// Channels and loops end while sends, receives, accepts and connects are under way.

#include <array>
#include <memory>
#include <vector>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/channel/offload.hpp>

#include "faults/fixture.hpp"

namespace sluice::test::in_flight_test {
namespace {

class in_flight : public fault_test {
 protected:
  /// The reply, in memory that is overwritten on release. A send that outlived it would deliver that.
  bytes perishable_reply() {
    auto memory = std::make_unique<std::string>(reply);
    const std::string_view all = *memory;
    ++unreleased;
    return bytes::wrap(all, [this, memory = std::move(memory)] {
      memory->assign(memory->size(), '!');
      --unreleased;
    });
  }

  /// A stream is whole and ends with FIN, or is a prefix and ends with a reset.
  void expect_whole_or_visibly_cut(peer& far, std::string so_far) const {
    const std::string received = std::move(so_far) + far.read_to_end();
    EXPECT_TRUE(reply.starts_with(received)) << "wrong bytes";
    EXPECT_TRUE(received.size() == reply.size() || far.saw_reset()) << "a cut stream ended with FIN";
  }

  const std::string reply = patterned_bytes(more_than_a_socket_holds / 2);
  const std::string input = std::string(30'000, 'x');
  std::atomic<int> unreleased = 0;
};
ON_BOTH_POLLERS(in_flight);

/// The first is as it comes. With the second, completions wait in the kernel for many turns.
constexpr std::array ring_sizes{io_uring_options(), cramped_rings};

/// So that a receive is in flight while the output is backed up.
constexpr channel_options keeps_reading{.pause_when_unwritable = false};

TEST_P(in_flight, a_channel_can_end_in_any_way_while_it_sends_and_receives) {
  const std::array<void (*)(const channel&), 4> endings{
      [](const channel& near) { near.close(); },
      [](const channel& near) { near.fail(error(errc::malformed, "parse")); },
      [](const channel& near) { near.abort(); },
      [](const channel& near) {
        near.close();
        near.loop().execute([near] { near.abort(); });
      }};
  for (const io_uring_options& rings : ring_sizes) {
    test_server server(on_poller({.io_uring = rings}), discard_input, keeps_reading);
    const bystander healthy(server.loops());
    std::vector<connected_pair> pairs;
    while (pairs.size() < 40) pairs.push_back(server.connect());

    std::vector<std::string> received;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      auto& [far, near] = pairs[i];
      near.write(perishable_reply());
      received.push_back(far.read(i * 10'000));
      far.send(input);
      endings[i % endings.size()](near);
    }
    for (std::size_t i = 0; i < pairs.size(); ++i)
      received[i] += pairs[i].far.read(reply.size() - received[i].size());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      auto& [far, near] = pairs[i];
      expect_whole_or_visibly_cut(far, received[i]);
      const bool was_closed = i % endings.size() == 0;
      const bool may_have_ended_first = i % endings.size() == 3;  // Its close may beat its abort.
      EXPECT_TRUE(far.saw_fin() == was_closed || may_have_ended_first) << "peer " << i;
      far.close();
      EXPECT_EQ(outcome_of(near.closed()).has_value(), was_closed) << "peer " << i;
    }
    EXPECT_TRUE(eventually([&] { return unreleased == 0; }));
  }
}

TEST_P(in_flight, a_handler_can_abort_channels_whose_events_are_already_fetched) {
  for (const io_uring_options& rings : ring_sizes) {
    std::vector<channel> doomed;
    int reads = 0;
    test_server server(
        on_poller({.io_uring = rings}),
        [&](pipeline& p) {
          doomed.push_back(p.channel());
          p.add([&](context& /*ctx*/, bytes /*data*/) {
            ++reads;
            for (const channel& each : doomed) each.abort();
          });
        },
        keeps_reading);
    const bystander healthy(server.loops());
    std::vector<connected_pair> pairs;
    while (pairs.size() < 20) pairs.emplace_back(server.connect()).near.write(perishable_reply());
    std::vector<std::string> received;
    {
      // Each socket becomes both readable and writable.
      run_some_turns(server.loops()[0]);
      const loop_stall stall(server.loops()[0]);
      for (auto& [far, near] : pairs) {
        received.push_back(far.read(50'000));
        far.send(input);
      }
    }
    for (const auto& [far, near] : pairs) EXPECT_EQ(error_of(near.closed()), errc::aborted);
    for (std::size_t i = 0; i < pairs.size(); ++i) expect_whole_or_visibly_cut(pairs[i].far, received[i]);
    EXPECT_EQ(reads, 1);
    EXPECT_EQ(unreleased, 0);
  }
}

TEST_P(in_flight, a_shutdown_with_no_time_completes_every_future_and_frees_everything) {
  for (std::size_t round = 0; round < 12; ++round) {
    worker workers;
    test_server server(
        on_poller({.threads = 2, .io_uring = ring_sizes[round % 2]}),
        [&](pipeline& p) { p.add(offload(workers, [](context& /*ctx*/, bytes /*data*/) {})); },
        keeps_reading);
    std::vector<connected_pair> pairs;
    while (pairs.size() < 8) pairs.push_back(server.connect());

    std::vector<future<void>> outcomes;
    std::vector<future<channel>> connects;
    std::vector<peer> latecomers;
    for (auto& [far, near] : pairs) {
      outcomes.push_back(near.write_tracked(perishable_reply()).done());
      outcomes.push_back(near.closed());
      far.send(input);
      connects.push_back(client_bootstrap(server.loops()).connect(server.local_address()));
      latecomers.emplace_back(server.local_address());
    }
    value_of(server.loops().shutdown({}));

    for (const future<void>& outcome : outcomes) EXPECT_TRUE(outcome.is_done() && !outcome.wait());
    for (const future<channel>& connect : connects) {
      ASSERT_TRUE(connect.is_done());
      EXPECT_TRUE(!connect.wait() || connect.get().state() == channel_state::closed);
    }
    for (auto& [far, near] : pairs) expect_whole_or_visibly_cut(far, "");
    EXPECT_EQ(unreleased, 0);
  }
}

}  // namespace
}  // namespace sluice::test::in_flight_test
