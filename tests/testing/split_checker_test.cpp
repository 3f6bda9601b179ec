#include <sluice/testing/split_checker.hpp>

#include <gtest/gtest.h>

#include <string>
#include <utility>

#include <sluice/codec/decoder.hpp>
#include <sluice/codec/line_codec.hpp>

#include "support/probes.hpp"

namespace sluice::test::split_checker_test {
namespace {

using testing::check_splits;

std::string complaint_about(const pipeline_builder& build, std::string_view input) {
  try {
    check_splits(build, input);
  } catch (const error& failure) {
    EXPECT_EQ(failure, errc::check_failed);
    return failure.message();
  }
  return "none";
}

TEST(check_splits, returns_messages_and_errors_in_order) {
  const auto build = [](pipeline& p) { p.add(line_decoder()); };
  EXPECT_EQ(check_splits(build, "a\nbc"),
            (journal{"a", "error: decode: the input ended 2 bytes into a message [bc]"}));
  EXPECT_EQ(check_splits(build, ""), journal());
}

TEST(check_splits, names_the_split_at_which_a_decoder_goes_wrong) {
  /// It takes a CR for a whole ending when the LF has not come yet.
  struct hasty_decoder final : decoder<std::string> {
    decoded<std::string> decode(bytes& input) override {
      const std::size_t end = input.find('\r');
      if (end == bytes::npos) return need_more;
      std::string line = input.read_string(end);
      input.skip(input.view().starts_with("\r\n") ? 2 : 1);
      return line;
    }
  };
  EXPECT_EQ(complaint_about([](pipeline& p) { p.add(hasty_decoder()); }, "ab\r\nc\r\n"),
            "decode input split after byte 3: result 2 is '\nc', but whole input gives 'c'");
}

TEST(check_splits, catches_a_fault_that_needs_more_than_two_reads) {
  const auto build = [](pipeline& p) {
    p.add([reads = 0](context& ctx, bytes input) mutable {
      if (++reads < 3) ctx.pass(std::move(input));
    });
    p.add(line_decoder());
  };
  EXPECT_TRUE(complaint_about(build, "abc\n").starts_with("decode input in pieces of 1:"));
}

TEST(check_splits, collects_the_messages_and_errors_of_handlers_that_are_added_later) {
  const auto build = [](pipeline& p) {
    p.add([has_added = false](context& ctx, bytes input) mutable {
      if (!std::exchange(has_added, true)) ctx.pipeline().add(line_decoder());
      ctx.pass(std::move(input));
    });
  };
  EXPECT_EQ(check_splits(build, "a\nb\ncd"),
            (journal{"a", "b", "error: decode: the input ended 2 bytes into a message [cd]"}));
}

TEST(check_splits, refuses_messages_that_it_cannot_compare) {
  const auto build = [](pipeline& p) { p.add([](context& ctx, bytes) { ctx.pass(1); }); };
  EXPECT_EQ(code_thrown_by([&] { check_splits(build, "ab"); }), errc::unhandled_message);
}

}  // namespace
}  // namespace sluice::test::split_checker_test
