// Work in progress on a worker is bounded, and the channel's end waits for it.

#include <thread>

#include "support/seeded_random.hpp"
#include "transport/offload_support.hpp"

namespace sluice::test::offload_flow_test {
namespace {

class offload_flow : public both_pollers {};
ON_BOTH_POLLERS(offload_flow);

TEST_P(offload_flow, reading_pauses_while_the_worker_is_behind) {
  std::atomic<std::size_t> handed_over = 0;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add([&](context& ctx, std::string line) {
      ++handed_over;
      ctx.pass(std::move(line));
    });
    p.add(offload(aside, repeater(), {.high_water_mark = 1000}));
  });
  std::string input;
  for (int line = 0; line < 200; ++line) input += std::string(100, 'x') + "\n";
  held_loop busy(rig.aside());
  rig.deliver(input);
  EXPECT_LE(handed_over, 10U);
  busy.release();
  EXPECT_EQ(rig.far.read(input.size()), input);
}

TEST_P(offload_flow, a_peer_that_does_not_read_stops_the_large_replies) {
  constexpr std::size_t requests = 100;
  constexpr std::size_t reply_size = 100'000;
  std::atomic<std::size_t> answered = 0;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, [&](context& ctx, const std::string& /*line*/) {
      ++answered;
      ctx.write(std::string(reply_size - 1, 'x'));
    }));
  });
  rig.deliver(numbered_lines(requests));
  rig.far.send_fin();
  for (int round = 0; round < 10; ++round) {
    catch_up(rig.aside());
    rig.settle();
  }
  EXPECT_LT(answered * reply_size, more_than_a_socket_holds);
  EXPECT_EQ(rig.far.read_to_end().size(), requests * reply_size);
}

TEST_P(offload_flow, a_pause_stops_what_the_worker_already_has) {
  mailbox<read_pause> pauses;
  offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
    text_lines(p).add(offload(aside, [&](context& ctx, const std::string& line) {
      ctx.write(line);
      pauses.put(ctx.pause_reading());
    }));
  });
  rig.far.send("a\nb\nc\n");
  rig.far.send_fin();
  for (int line = 0; line < 3; ++line) {
    const read_pause pause = pauses.take();
    rig.settle();
    catch_up(rig.aside());
    EXPECT_TRUE(pauses.empty());
  }
  EXPECT_EQ(rig.far.read_to_end(), "a\nb\nc\n");
}

TEST_P(offload_flow, every_kind_of_clean_end_waits_for_the_replies) {
  const std::vector<std::function<void(offload_rig&)>> ends = {
      [](offload_rig& rig) { rig.far.send_fin(); },
      [](offload_rig& rig) { rig.near.close(); },
      [](offload_rig& rig) { rig.near.shutdown_output(); },
      [](offload_rig& rig) { rig.server.loops().shutdown(never_due); },
      [](offload_rig& rig) { rig.workers.shutdown(never_due); },
  };
  for (const auto& end : ends) {
    SCOPED_TRACE(&end - ends.data());
    offload_rig rig(on_poller(), offloaded_repeater);
    held_loop busy(rig.aside());
    rig.deliver(numbered_lines(100));
    end(rig);
    rig.settle();
    busy.release();
    EXPECT_EQ(rig.far.read_to_end(), numbered_lines(100));
    EXPECT_TRUE(rig.far.saw_fin());
  }
}

TEST_P(offload_flow, destroying_the_workers_first_closes_their_channels) {
  std::optional<worker_group> workers(std::in_place, 2);
  test_server server(on_poller(), [&](pipeline& p) { offloaded_repeater(p, workers->next()); });
  auto [far, near] = server.connect();
  EXPECT_EQ(far.exchange("a\n"), "a\n");
  workers.reset();
  EXPECT_EQ(far.read_to_end(), "");
  EXPECT_TRUE(far.saw_fin());
}

TEST_P(offload_flow, a_peer_that_keeps_the_worker_busy_does_not_hold_up_a_shutdown) {
  for (const bool has_other_work : {false, true}) {
    // The peer's next request is always in before the worker has finished the last.
    mailbox<bool> started;
    mailbox<bool> go_on;
    offload_rig rig(on_poller(), [&](pipeline& p, executor& aside) {
      text_lines(p).add(offload(aside, [&](context& ctx, const std::string& line) {
        started.put(true);
        go_on.take();
        ctx.write(line);
      }));
    });
    work_token other = has_other_work ? rig.near.begin_work() : work_token();
    rig.deliver("a\n");
    rig.server.loops().shutdown(never_due);
    std::size_t answered = 0;
    const auto has_news = [&] { return !started.empty() || !rig.near.is_open(); };
    for (; answered < 20 && eventually(has_news) && !started.empty(); ++answered) {
      started.take();
      if (answered == 3) other.release();
      rig.settle();
      if (answered < 19 && (!has_other_work || answered != 0)) rig.deliver("a\n");
      go_on.put(true);
      if (has_other_work && answered == 0) {
        catch_up(rig.aside());
        rig.settle();
        rig.far.send("a\n");
      }
    }
    EXPECT_LT(answered, 20U);
    EXPECT_EQ(rig.far.read_to_end().size(), 2 * answered);
    EXPECT_TRUE(rig.far.saw_fin());
  }
}

TEST_P(offload_flow, writes_that_race_with_a_close_arrive_as_a_whole_prefix) {
  const log_capture refusals;
  worker aside;
  test_server server(on_poller(), [&](pipeline& p) { offloaded_encoder(p, aside.next()); });
  constexpr int writes = 100;
  std::string all;
  for (int number = 0; number < writes; ++number) all += "<" + std::to_string(number) + ">";
  for (int repeat = 0; repeat < writes; ++repeat) {
    auto [far, near] = server.connect();
    std::atomic<int> written = 0;
    const std::jthread writing([&written, near = near] {
      for (; written < writes; ++written) near.write(written.load());
    });
    while (written < repeat) std::this_thread::yield();
    near.close();
    const std::string received = far.read_to_end();
    ASSERT_TRUE(all.starts_with(received) && far.saw_fin()) << received;
    ASSERT_GE(std::ranges::count(received, '>'), repeat);
  }
}

TEST_P(offload_flow, lines_stay_whole_and_in_order_under_random_edits_and_pauses) {
  const std::string lines = numbered_lines(400);
  const auto pass_on = [](context& ctx, std::string line) { ctx.pass(std::move(line)); };
  worker_group first(2);
  worker_group second(2);
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    seeded_random random(seed);
    const auto somewhere = [&](auto added, const auto& add) {
      if (random.up_to(3) == 0) return add(std::move(added));
      add(offload(random.up_to(1) == 0 ? first : second, std::move(added),
                  {.high_water_mark = 1 + random.up_to(2000)}));
    };
    test_server server(on_poller(), [](pipeline& /*handlers*/) {});
    connected_pair ends = server.connect();
    peer& far = ends.far;
    pipeline& handlers = ends.near.pipeline();
    somewhere(line_codec(), [&](auto added) { handlers.add(std::move(added)).add(string_decoder()); });
    somewhere(pass_on, [&](auto added) { handlers.add("middle", std::move(added)); });
    somewhere(repeater(), [&](auto added) { handlers.add("last", std::move(added)); });
    ASSERT_EQ(handlers.names().size(), 4U);

    read_pause pause;
    for (std::string_view rest = lines; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + random.up_to(50));
      far.send(piece);
      rest.remove_prefix(piece.size());
      switch (random.up_to(5)) {
        case 0: somewhere(pass_on, [&](auto added) { handlers.replace("middle", std::move(added)); }); break;
        case 1: somewhere(repeater(), [&](auto added) { handlers.replace("last", std::move(added)); }); break;
        case 2: pause = pause ? read_pause() : ends.near.pause_reading(); break;
        case 3: ends.near.flush(); break;
        default: catch_up(ends.near.loop());
      }
    }
    pause.release();
    far.send_fin();
    ASSERT_EQ(far.read_to_end(), lines);
    ASSERT_TRUE(far.saw_fin());
  }
}

}  // namespace
}  // namespace sluice::test::offload_flow_test
