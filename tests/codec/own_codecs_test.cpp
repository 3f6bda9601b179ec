#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include <sluice/codec/decoder.hpp>
#include <sluice/codec/encoder.hpp>
#include <sluice/codec/line_codec.hpp>
#include <sluice/codec/message_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::own_codecs_test {
namespace {

using testing::check_splits;
using testing::embedded_channel;
using testing::output_end;

using decode_function = std::function<decoded<std::string>(bytes&)>;

class function_decoder final : public decoder<std::string> {
 public:
  function_decoder(decode_function function, std::size_t limit)
      : decoder(limit), function_(std::move(function)) {}
  decoded<std::string> decode(bytes& input) override { return function_(input); }

 private:
  decode_function function_;
};

journal decode_with(const decode_function& function, std::string_view input, std::size_t limit = 100) {
  return check_splits([&](pipeline& p) { p.add(function_decoder(function, limit)); }, input);
}

/// A digit, then that many letters. Some other first bytes show the ways to go wrong.
decoded<std::string> counted_word(bytes& input) {
  if (input[0] == '!') throw std::runtime_error("thrown");
  if (input[0] == '#') return error(errc::malformed, "", "lost");
  if (input[0] == '?' || input[0] == ' ') {
    if (input.read<char>() == ' ') return need_more;
    return error(errc::malformed, "", "skipped");
  }
  const auto size = static_cast<std::size_t>(input[0] - '0');
  if (input.size() <= size) return need_more;
  input.skip(1);
  return input.read_string(size);
}

TEST(own_decoder, gets_its_input_gathered_and_may_consume_without_a_message) {
  EXPECT_EQ(decode_with(counted_word, "3one  05three2x"),
            (journal{"one", "", "three", "error: decode: the input ended 2 bytes into a message [2x]"}));
}

TEST(own_decoder, goes_on_after_an_error_that_consumed_input) {
  EXPECT_EQ(decode_with(counted_word, "1a?1b"), (journal{"a", "error: skipped", "b"}));
}

TEST(own_decoder, stops_after_an_exception_or_an_error_that_consumed_nothing) {
  EXPECT_EQ(decode_with(counted_word, "1a#1b"), (journal{"a", "error: lost"}));
  EXPECT_EQ(decode_with(counted_word, "1a!1b"), (journal{"a", "error: decode: thrown"}));
}

TEST(own_decoder, the_limit_holds_even_for_a_message_that_arrives_whole) {
  EXPECT_EQ(decode_with(counted_word, "3one3two4four1x", 4),
            (journal{"one", "two", "error: decode: a message is over 4 bytes"}));
}

TEST(own_decoder, one_that_never_consumes_is_stopped) {
  EXPECT_EQ(decode_with([](bytes&) { return std::string("again"); }, "ab"),
            (journal{"again", "error: decode: the decoder gives messages but consumes no input"}));
}

TEST(own_decoder, is_asked_for_the_leftover_at_the_end_for_as_long_as_it_consumes) {
  struct pairs_at_the_end final : decoder<bytes> {
    decoded<bytes> decode(bytes& /*input*/) override { return need_more; }
    decoded<bytes> decode_last(bytes& leftover) override {
      if (leftover.size() < 2) return need_more;
      return leftover.take(2);
    }
  };
  EXPECT_EQ(check_splits([](pipeline& p) { p.add(pairs_at_the_end()); }, "abcde"),
            (journal{"ab", "cd", "error: decode: the input ended 1 bytes into a message [e]"}));
}

TEST(own_decoder, a_handler_that_removes_it_after_an_error_gets_the_input) {
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add("words", function_decoder(counted_word, 100));
    p.add(collector(seen).on("error", [](context& ctx) { ctx.pipeline().remove("words"); }));
  });
  peer.receive("1a#other protocol");
  EXPECT_EQ(seen, (journal{"a", "error: lost", "#other protocol"}));
  EXPECT_TRUE(peer.channel().is_open());
}

TEST(own_decoder, a_message_that_arrives_a_byte_at_a_time_is_moved_a_constant_number_of_times) {
  constexpr std::size_t size = 30000;
  const char* place = nullptr;
  std::size_t bytes_moved = 0;
  const auto measure = [&](bytes& input) -> decoded<std::string> {
    if (std::exchange(place, input.data()) != input.data()) bytes_moved += input.size();
    if (input.size() < size) return need_more;
    return input.read_string(size);
  };
  embedded_channel peer([&](pipeline& p) { p.add(function_decoder(measure, size)); });
  for (std::size_t i = 0; i < size; ++i) peer.receive("x");
  EXPECT_EQ(peer.next_read<std::string>().value().size(), size);
  EXPECT_LE(bytes_moved, 4 * size);
}

struct number_encoder final : encoder<int> {
  void encode(const int& number, buffer& out) override {
    out.write("#");
    if (number < 0) throw std::runtime_error("negative");
    out.write(std::to_string(number));
  }
};

TEST(own_encoder, if_it_throws_the_write_fails_and_none_of_it_is_sent) {
  journal seen;
  embedded_channel peer(
      [&](pipeline& p) { p.add(line_encoder()).add(number_encoder()).add(collector(seen)); });
  for (const int number : {1, -2, 3}) peer.channel().write(number);
  EXPECT_EQ(peer.sent(), "#1\n#3\n");
  EXPECT_EQ(seen, journal{"error: write int: negative"});
}

TEST(own_encoder, a_failed_write_that_nobody_handles_fails_the_channel) {
  embedded_channel peer([](pipeline& p) { p.add(number_encoder()); });
  for (const int number : {1, -2, 3}) peer.channel().write(number);
  EXPECT_EQ(peer.sent(), "#1");
  EXPECT_EQ(code_of(peer.next_error()), errc::exception);
  EXPECT_NE(peer.sent_end(), output_end::fin);
  EXPECT_FALSE(peer.channel().is_open());
}

TEST(own_encoder, its_buffer_is_sized_by_the_hint) {
  struct page {
    static std::size_t size_hint() { return 5000; }
  };
  struct page_encoder final : encoder<page> {
    void encode(const page& /*message*/, buffer& out) override { out.write(std::to_string(out.room())); }
  };
  embedded_channel peer([](pipeline& p) { p.add(page_encoder()); });
  peer.channel().write(page());
  EXPECT_GE(std::stoi(peer.sent()), 5000);
}

TEST(message_codecs, convert_both_ways_and_go_on_after_an_exception) {
  struct number_codec final : message_decoder<bytes, int>, message_encoder<int, std::string> {
    int decode(bytes line) override { return std::stoi(line.to_string()); }
    std::string encode(int number) override { return std::to_string(number); }
  };
  journal seen;
  embedded_channel peer([&](pipeline& p) {
    p.add(line_codec()).add(number_codec()).add([](context& ctx, int number) { ctx.write(number + 1); });
    p.add(collector(seen));
  });
  peer.receive("1\nnonsense\n41\n");
  EXPECT_EQ(peer.sent(), "2\n42\n");
  EXPECT_EQ(only(seen, "error").size(), 1U);
}

}  // namespace
}  // namespace sluice::test::own_codecs_test
