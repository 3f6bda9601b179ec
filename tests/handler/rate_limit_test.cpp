#include <sluice/handler/rate_limit.hpp>

#include <gmock/gmock.h>

#include <sluice/sluice.hpp>
#include <sluice/testing/simulation.hpp>

#include "support/probes.hpp"
#include "support/test_server.hpp"

namespace sluice::test::rate_limit_test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using testing::embedded_channel;
using testing::output_end;

constexpr rate_options slow{.bytes_per_second = 1000, .burst = 500};

auto is_about(std::size_t value, std::size_t margin) {
  return ::testing::AllOf(::testing::Ge(value - margin), ::testing::Le(value + margin));
}

void limit_writes(pipeline& p) { p.add(write_limiter(slow)); }

std::string sent_after(embedded_channel& wire, duration time) {
  wire.advance(time);
  return wire.sent();
}

TEST(a_write_limiter, sends_a_burst_and_then_keeps_to_the_rate) {
  const std::string data = patterned_bytes(3000);
  embedded_channel wire(limit_writes);
  wire.advance(1h);  // A quiet time earns one burst, and no more.
  for (std::size_t at = 0; at < data.size(); at += 750) wire.channel().write(data.substr(at, 750));
  EXPECT_EQ(wire.sent(), data.substr(0, 500));
  EXPECT_EQ(sent_after(wire, 1s), data.substr(500, 1000));
  EXPECT_EQ(sent_after(wire, 1500ms), data.substr(1500));
}

TEST(a_write_limiter, makes_the_channel_unwritable_with_what_it_holds) {
  journal seen;
  embedded_channel wire(
      [&](pipeline& p) { p.add(write_limiter({.bytes_per_second = 10'000})).add(collector(seen)); });
  wire.channel().write(std::string(100'000, 'x'));
  wire.receive("request");
  wire.advance(6s);
  EXPECT_FALSE(wire.channel().is_writable());
  EXPECT_TRUE(seen.empty());
  wire.advance(1s);
  EXPECT_TRUE(wire.channel().is_writable());
  EXPECT_THAT(seen, ElementsAre("request"));
}

TEST(a_write_limiter, counts_towards_the_write_limit_but_not_with_one_large_message) {
  const auto build = [](pipeline& p) { p.add(write_limiter({.bytes_per_second = 10'000'000})); };
  embedded_channel large(build, {.write_limit = 2'000'000});
  large.channel().write(std::string(5'000'000, 'x'));
  EXPECT_EQ(sent_after(large, 1s).size(), 5'000'000);

  embedded_channel many(build, {.write_limit = 2'000'000});
  for (int count = 0; count < 50; ++count) many.channel().write(std::string(100'000, 'x'));
  many.run();
  EXPECT_EQ(code_of(many.channel().closed()), errc::write_limit);
}

TEST(a_write_limiter, keeps_the_rate_and_loses_nothing_after_the_peers_fin) {
  embedded_channel wire(limit_writes);
  wire.channel().write(std::string(2500, 'x'));
  wire.receive_fin();
  EXPECT_EQ(sent_after(wire, 1s).size(), 1500);
  EXPECT_EQ(wire.sent_end(), output_end::none);
  EXPECT_EQ(sent_after(wire, 1s).size(), 1000);
  EXPECT_EQ(wire.sent_end(), output_end::fin);
}

TEST(a_write_limiter, keeps_the_rate_and_loses_nothing_at_a_close_or_a_failure) {
  const std::vector<std::pair<std::function<void(const channel&)>, output_end>> endings{
      {&channel::close, output_end::fin},
      {&channel::shutdown_output, output_end::fin},
      {[](const channel& any) { any.fail(error(errc::malformed, "")); }, output_end::reset}};
  const std::string data = patterned_bytes(50'000);  // It takes longer than the timeout of a close.
  for (const auto& [end, seen_by_peer] : endings) {
    embedded_channel wire(limit_writes);
    wire.channel().write(data);
    end(wire.channel());
    EXPECT_TRUE(sent_after(wire, 2s) == data.substr(0, 2500));
    EXPECT_EQ(wire.sent_end(), output_end::none);
    EXPECT_TRUE(sent_after(wire, 48s) == data.substr(2500));
    EXPECT_EQ(wire.sent_end(), seen_by_peer);
  }
}

TEST(a_write_limiter, sends_the_rest_at_once_when_it_is_removed_even_during_a_close) {
  const std::string data = patterned_bytes(5000);
  for (const bool closes : {false, true}) {
    embedded_channel wire(limit_writes);
    wire.channel().write(data);
    if (closes) wire.channel().close();
    wire.pipeline().remove(*wire.pipeline().find_context<write_limiter>());
    EXPECT_TRUE(wire.sent() == data);
    EXPECT_EQ(wire.sent_end(), closes ? output_end::fin : output_end::none);
  }
}

TEST(a_write_limiter, is_not_bypassed_by_a_flush_and_a_tracked_write_tells_the_truth) {
  embedded_channel wire(limit_writes);
  const future<void> done = wire.channel().write_tracked(std::string(2500, 'x')).done();
  wire.channel().write(std::string(1000, 'y'));
  wire.channel().flush();
  EXPECT_EQ(sent_after(wire, 1990ms).size(), 2490);
  EXPECT_FALSE(done.is_done());
  EXPECT_EQ(sent_after(wire, 10ms).size(), 10);
  EXPECT_TRUE(done.is_done());
  EXPECT_EQ(sent_after(wire, 1s), std::string(1000, 'y'));
}

TEST(a_write_limiter, stops_reading_also_when_each_reply_is_flushed) {
  std::size_t answered = 0;
  embedded_channel wire([&](pipeline& p) {
    limit_writes(p);
    p.add([&](context& ctx, bytes /*request*/) {
      ++answered;
      ctx.write(std::string(10'000, 'x'));
      ctx.flush();
    });
  });
  for (int count = 0; count < 20; ++count) wire.receive("?");
  EXPECT_EQ(answered, 7);
  EXPECT_EQ(sent_after(wire, 200s).size(), 200'000);
}

TEST(a_read_limiter, delivers_a_burst_then_keeps_to_the_rate_and_the_fin_comes_last) {
  const std::string data = patterned_bytes(2500);
  std::string read;
  embedded_channel wire([&](pipeline& p) {
    p.add(read_limiter(slow)).add([&](context& /*ctx*/, bytes piece) { read += piece.view(); });
  });
  wire.receive(data.substr(0, 1200));
  wire.receive(data.substr(1200));
  wire.receive_fin();
  EXPECT_EQ(read.size(), 500);
  wire.advance(1s);
  EXPECT_EQ(read.size(), 1500);
  EXPECT_TRUE(wire.channel().is_open());
  wire.advance(1s);
  EXPECT_EQ(read, data);
  EXPECT_EQ(wire.sent_end(), output_end::fin);
}

TEST(a_read_limiter, hands_on_what_waits_when_it_is_removed) {
  embedded_channel wire([](pipeline& p) { echo_bytes(p.add("limit", read_limiter(slow))); });
  const std::string data = patterned_bytes(5000);
  wire.receive(data);
  wire.pipeline().remove("limit");
  EXPECT_EQ(wire.sent(), data);
}

TEST(rate_limits, refuse_a_rate_of_nothing_and_a_place_behind_a_framer) {
  EXPECT_EQ(code_thrown_by([] { (void)rate_limit({}); }), std::errc::invalid_argument);
  EXPECT_EQ(code_thrown_by([] { embedded_channel([](pipeline& p) { limit_writes(p.add(line_codec())); }); }),
            std::errc::invalid_argument);
}

TEST(rate_limits, of_a_channel_and_of_all_hold_together) {
  const rate_limit shared({.bytes_per_second = 1500, .burst = 10});
  const auto build = [&](pipeline& p) { limit_writes(p.add(write_limiter(shared))); };
  embedded_channel first(build);
  embedded_channel second(build);
  first.channel().write(std::string(50'000, 'x'));
  EXPECT_THAT(sent_after(first, 10s).size(), is_about(10'500, 20));
  second.channel().write(std::string(50'000, 'x'));
  EXPECT_THAT(sent_after(first, 10s).size(), is_about(7500, 20));
  EXPECT_THAT(second.sent().size(), is_about(7500, 20));
}

/// Six connections on three loops, whose senders each have more than the whole rate allows.
void expect_fair_shares(bool limits_reads) {
  testing::simulate({.seeds = 5, .faults = testing::faults::none()}, [&](testing::simulation& sim) {
    const rate_limit shared({.bytes_per_second = 120'000, .burst = 2000});
    std::vector<std::size_t> received;
    loop_group loops(3);
    server_bootstrap(loops)
        .pipeline([&](pipeline& p) {
          if (limits_reads) p.add(read_limiter(shared));
          p.add(
              [&, index = received.size()](context& /*ctx*/, bytes data) { received[index] += data.size(); });
          received.push_back(0);
        })
        .bind("10.0.0.1:7")
        .get();
    client_bootstrap clients(loops);
    clients.pipeline([&](pipeline& p) {
      if (!limits_reads) p.add(write_limiter(shared));
    });
    // Small writes get no less than large ones.
    for (const std::size_t size : {500U, 1000U, 5000U, 20'000U, 100'000U, 300'000U}) {
      const channel sender = clients.connect("10.0.0.1:7").get();
      for (std::size_t total = 0; total < 300'000; total += size) sender.write(std::string(size, 'x'));
    }
    sim.sleep_for(5s);
    EXPECT_EQ(received.size(), 6);
    for (const std::size_t each : received) EXPECT_THAT(each, is_about(100'000, 4000));
    loops.shutdown({});
  });
}

TEST(a_shared_rate_limit, divides_writing_equally_across_loops) { expect_fair_shares(false); }
TEST(a_shared_rate_limit, divides_reading_equally_across_loops) { expect_fair_shares(true); }

class rate_limits_on_sockets : public both_pollers {};
ON_BOTH_POLLERS(rate_limits_on_sockets);

TEST_P(rate_limits_on_sockets, are_never_exceeded_and_a_shutdown_loses_nothing) {
  const rate_limit shared({.bytes_per_second = 1'000'000, .burst = 20'000});
  test_server server(on_poller({.threads = 2}), [&](pipeline& p) { p.add(write_limiter(shared)); });
  std::array pairs{server.connect(), server.connect()};
  const std::string data = patterned_bytes(60'000);
  const auto start = std::chrono::steady_clock::now();
  for (connected_pair& each : pairs) value_of(each.near.loop().submit([&] { each.near.write(data); }));
  server.loops().shutdown();
  for (connected_pair& each : pairs) EXPECT_TRUE(each.far.read_to_end() == data && each.far.saw_fin());
  EXPECT_GE(std::chrono::steady_clock::now() - start, 100ms);
}

}  // namespace
}  // namespace sluice::test::rate_limit_test
