// A server coroutine's reads and writes, and its errors.

#include <gmock/gmock.h>

#include <memory>
#include <stdexcept>

#include "support/coroutines.hpp"
#include "support/probes.hpp"

namespace sluice::test::stream_test {
namespace {

using namespace std::chrono_literals;
using testing::embedded_channel;
using testing::output_end;

const channel_options small{.high_water_mark = 100, .low_water_mark = 50};

/// A place in the pipeline from which a test can raise errors.
struct bystander : handler {};

std::string too_long_line() { return std::string(9000, 'x') + "\n"; }

/// Takes a second before each read, and notes what it gets.
auto noting_slowly(journal& seen) {
  return [&seen](text_stream& client) -> task<> {
    while (true) {
      co_await sleep_for(1s);
      try {
        const auto line = co_await client.read();
        if (!line) co_return;
        seen.push_back(*line);
      } catch (const error& thrown) {
        seen.emplace_back(thrown == errc::too_long ? "too long" : "error");
      }
    }
  };
}

TEST(stream, a_coroutine_answers_each_message_and_ends_with_fin) {
  embedded_channel peer(serving(repeat_lines));
  peer.receive("a\nb\nc");
  EXPECT_EQ(peer.sent(), "a\nb\n");
  peer.receive("\n");
  peer.receive_fin();
  EXPECT_EQ(peer.sent(), "c\n");
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream, messages_may_be_move_only) {
  using box = std::unique_ptr<int>;
  int sum = 0;
  embedded_channel peer([&](pipeline& p) {
    p.add(coroutine<box>([&](message_stream<box>& client) -> task<> {
      while (auto next = co_await within(1h, client.read())) {
        sum += **next;
        co_await sleep_for(1s);
      }
    }));
  });
  for (const int value : {1, 2, 4}) peer.receive(std::make_unique<int>(value));
  peer.advance(2s);
  EXPECT_EQ(sum, 7);
}

TEST(stream, input_pauses_while_the_coroutine_is_not_reading) {
  journal calls;
  journal seen;
  embedded_channel peer([&](pipeline& p) { serving(noting_slowly(seen))(p.add(probe(calls))); });
  for (const char* line : {"a\n", "b\n", "c\n"}) peer.receive(line);
  EXPECT_EQ(only(calls, "read").size(), 1U);
  peer.advance(3s);
  EXPECT_EQ(seen, (journal{"a", "b", "c"}));
}

TEST(stream, a_read_that_timed_out_loses_no_message) {
  embedded_channel peer(serving([](text_stream& client) -> task<> {
    const std::error_code code = co_await code_from(within(1s, client.read()));
    EXPECT_EQ(code, std::errc::timed_out);
    co_await sleep_for(1s);
    co_await repeat_lines(client);
  }));
  peer.receive("hal");
  peer.advance(1s);
  peer.receive("f\nb\nc\n");
  EXPECT_EQ(peer.sent(), "");
  peer.advance(1s);
  EXPECT_EQ(peer.sent(), "half\nb\nc\n");
}

TEST(stream, a_write_waits_while_the_channel_is_unwritable) {
  int written = 0;
  const auto flood = [&](text_stream& client) -> task<> {
    co_await client.read();
    for (; written < 50; ++written) co_await client.write(std::string(59, 'x'));
  };
  embedded_channel peer(serving(flood), small);
  peer.set_peer_reading(false);
  peer.receive("go\n");
  EXPECT_LE(written, 1);
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent().size(), 50U * 60);
  EXPECT_EQ(peer.sent_end(), output_end::fin);
}

TEST(stream, a_limit_ends_the_wait_of_a_write_and_the_message_still_goes) {
  std::error_code code;
  const auto impatient = [&](text_stream& client) -> task<> {
    co_await client.read();
    code = co_await code_from(within(1s, client.write(std::string(199, 'x'))));
    co_await wait_for_ever();
  };
  embedded_channel peer(serving(impatient), small);
  peer.set_peer_reading(false);
  peer.receive("go\n");
  peer.advance(1s);
  EXPECT_EQ(code, std::errc::timed_out);
  peer.set_peer_reading(true);
  EXPECT_EQ(peer.sent().size(), 200U);
}

TEST(stream, a_second_reader_is_refused) {
  text_stream stream;
  embedded_channel peer([&](pipeline& p) { text_lines(p).add(stream.handler()); });
  const future<> first = spawn(peer.channel().loop(), repeat_lines(stream));
  const future<> second = spawn(peer.channel().loop(), repeat_lines(stream));
  peer.receive("a\n");
  EXPECT_EQ(peer.sent(), "a\n");
  EXPECT_EQ(code_of(second), std::errc::operation_in_progress);
  first.cancel();
}

TEST(stream_errors, a_decoders_error_is_thrown_in_its_place_and_reading_can_go_on) {
  journal seen;
  embedded_channel peer(serving(noting_slowly(seen)));
  peer.receive("a\n" + too_long_line() + "b\n");
  peer.advance(3s);
  EXPECT_EQ(seen, (journal{"a", "too long", "b"}));
  EXPECT_EQ(peer.sent_end(), output_end::none);
}

TEST(stream_errors, no_message_overtakes_an_error_that_waits_behind_another_message) {
  journal seen;
  embedded_channel peer([&](pipeline& p) { serving(noting_slowly(seen))(p.add("first", bystander())); });
  peer.receive("a\n");
  peer.pipeline().find_context("first")->pass_error(error(errc::too_long, ""));
  peer.receive("b\n");
  peer.advance(3s);
  EXPECT_EQ(seen, (journal{"a", "too long", "b"}));
}

TEST(stream_errors, an_error_that_was_survived_is_not_blamed_for_a_later_close) {
  text_stream stream;
  embedded_channel peer([&](pipeline& p) { text_lines(p).add(stream.handler()); });
  const auto first = spawn(peer.channel().loop(), code_from(stream.read()));
  peer.receive(too_long_line());
  const auto second = spawn(peer.channel().loop(), code_from(stream.read()));
  peer.channel().abort();
  peer.run();
  EXPECT_EQ(first.get(), errc::too_long);
  EXPECT_EQ(second.get(), errc::closed);
}

TEST(stream_errors, one_that_is_never_read_fails_the_channel) {
  embedded_channel peer(serving([](text_stream& /*client*/) { return sleep_for(1s); }));
  peer.receive(too_long_line());
  peer.advance(1s);
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(stream_errors, any_other_fails_the_channel_at_once_while_nobody_reads) {
  embedded_channel peer([](pipeline& p) {
    serving([](text_stream& /*client*/) { return wait_for_ever(); })(p.add("first", bystander()));
  });
  peer.pipeline().find_context("first")->pass_error(error(std::errc::io_error, ""));
  EXPECT_EQ(code_of(peer.next_error()), std::errc::io_error);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

struct refusing_numbers : writer<int> {
  void on_write(context& /*ctx*/, int /*number*/) override { throw error(errc::too_long, "encode"); }
};

TEST(stream_errors, a_failed_write_throws_and_fails_the_channel_even_if_it_is_caught) {
  std::error_code code;
  const auto write_a_number = [&](text_stream& client) -> task<> {
    co_await client.write("whole");
    code = co_await code_from(client.write(1));
  };
  embedded_channel peer([&](pipeline& p) { serving(write_a_number)(p.add(refusing_numbers())); });
  EXPECT_EQ(code, errc::too_long);
  EXPECT_EQ(code_of(peer.next_error()), errc::too_long);
  EXPECT_EQ(peer.sent(), "whole\n");
  peer.advance(1s);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

TEST(stream_errors, an_exception_is_reported_and_resets_after_the_complete_replies) {
  embedded_channel peer(serving([](text_stream& client) -> task<> {
    co_await client.write("whole");
    throw std::runtime_error("boom");
  }));
  EXPECT_THAT(peer.next_error().value().message(), ::testing::HasSubstr("boom"));
  EXPECT_EQ(peer.sent(), "whole\n");
  peer.advance(1s);
  EXPECT_EQ(peer.sent_end(), output_end::reset);
}

}  // namespace
}  // namespace sluice::test::stream_test
