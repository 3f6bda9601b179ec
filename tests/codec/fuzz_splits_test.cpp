// Each test tries a stream with many endings, as a fuzzer would, and knows nothing of what they mean.

#include <gmock/gmock.h>

#include <sluice/codec/line_codec.hpp>
#include <sluice/testing/split_checker.hpp>

#include "support/probes.hpp"

namespace sluice::test::fuzz_splits_test {
namespace {

using ::testing::HasSubstr;

std::string first_complaint(const pipeline_builder& build) {
  try {
    for (int byte = 0; byte < 256; byte += 3) {
      testing::fuzz_splits(build, "one\ntwo\nthree\nfour\n" + std::string(2, static_cast<char>(byte)));
    }
  } catch (const error& failure) {
    return failure.message();
  }
  return "none";
}

TEST(fuzz_splits, takes_any_bytes_however_few) {
  const auto build = [](pipeline& p) { p.add(line_decoder()); };
  for (const char* input : {"", "\n", "\xff\xff"}) {
    EXPECT_EQ(testing::fuzz_splits(build, input).results, journal());
  }
}

TEST(fuzz_splits, finds_nothing_in_a_server_that_replies_and_closes) {
  const auto answer = [](context& ctx, bytes line) {
    ctx.write(line.view());
    if (line == "three") ctx.close();
  };
  EXPECT_EQ(first_complaint([&](pipeline& p) { p.add(line_codec()).add(answer); }), "none");
}

TEST(fuzz_splits, finds_replies_that_depend_on_the_reads) {
  const auto acknowledge = [](context& ctx, bytes /*read*/) { ctx.write("ok"); };
  EXPECT_THAT(first_complaint([&](pipeline& p) { p.add(acknowledge); }), HasSubstr("the output is 'okok"));
}

TEST(fuzz_splits, finds_an_error_that_overtakes_a_message_during_a_pause) {
  const auto ignore_pauses = [](context& ctx, bytes line) {
    ctx.pass(line.share());
    ctx.pass(std::move(line));
    ctx.pass_error(error(errc::malformed, "read"));
  };
  EXPECT_THAT(first_complaint([&](pipeline& p) { p.add(line_decoder()).add(ignore_pauses); }),
              HasSubstr("pause"));
}

TEST(fuzz_splits, ends_some_streams_with_a_reset) {
  journal calls;
  EXPECT_EQ(first_complaint([&](pipeline& p) { p.add(probe(calls)).add(line_decoder()); }), "none");
  EXPECT_NE(only(calls, "reset"), journal());
}

}  // namespace
}  // namespace sluice::test::fuzz_splits_test
