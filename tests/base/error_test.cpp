#include <sluice/base/error.hpp>

#include <gtest/gtest.h>

#include <set>
#include <stdexcept>
#include <utility>

namespace sluice::test::error_test {
namespace {

template <class Thrown>
error caught(const Thrown& thrown) {
  try {
    throw thrown;
  } catch (...) {
    return error::from_current_exception("decode");
  }
}

TEST(errors, say_what_was_being_done_and_what_went_wrong) {
  const error failure(std::errc::permission_denied, "bind 127.0.0.1:80");
  EXPECT_EQ(failure.message(), "bind 127.0.0.1:80: permission denied");
  EXPECT_EQ(failure.what(), failure.message());
}

TEST(errors, prefer_a_given_cause_to_the_text_of_the_code) {
  EXPECT_EQ(error(errc::too_long, "read a line", "it has 9 KiB").message(), "read a line: it has 9 KiB");
  EXPECT_EQ(error(errc::too_long, "", "it has 9 KiB").message(), "it has 9 KiB");
}

TEST(errors, equal_only_their_own_code) {
  const error ours(errc::exception, "run");
  EXPECT_EQ(ours, errc::exception);
  EXPECT_NE(ours, errc::closed);
  EXPECT_NE(ours, static_cast<std::errc>(errc::exception));
  EXPECT_EQ(error(std::error_code(EPIPE, std::system_category()), "send"), std::errc::broken_pipe);
}

TEST(errors, have_a_different_text_for_each_code) {
  std::set<std::string> texts{"", error_category().message(0)};
  for (int code = 1; code <= std::to_underlying(errc::check_failed); ++code) {
    EXPECT_TRUE(texts.insert(error_category().message(code)).second) << code;
  }
}

TEST(errors, come_back_unchanged_from_a_catch) {
  const error failure = caught(error(errc::malformed, "parse", "no colon"));
  EXPECT_EQ(failure, errc::malformed);
  EXPECT_EQ(failure.message(), "parse: no colon");
  EXPECT_FALSE(failure.exception());
}

TEST(errors, keep_a_foreign_exception_for_rethrowing) {
  const error failure = caught(std::out_of_range("no such user"));
  EXPECT_EQ(failure, errc::exception);
  EXPECT_EQ(failure.message(), "decode: no such user");
  EXPECT_THROW(std::rethrow_exception(failure.exception()), std::out_of_range);
}

TEST(errors, can_stand_for_anything_that_is_thrown) {
  EXPECT_EQ(caught(7).message(), "decode: an exception of unknown type");
}

TEST(errors, gain_leftover_input_without_changing_the_original) {
  const error plain(errc::truncated, "read a line");
  const error extended = plain.with_leftover("hel");
  EXPECT_EQ(extended.leftover(), "hel");
  EXPECT_EQ(extended.message(), plain.message());
  EXPECT_EQ(plain.leftover(), "");
}

}  // namespace
}  // namespace sluice::test::error_test
