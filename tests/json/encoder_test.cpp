#include <gmock/gmock.h>

#include <sluice/json.hpp>

#include "support/probes.hpp"

namespace sluice::test::encoder_test {
namespace {

using json::layout;
using testing::embedded_channel;

/// In one turn, so that the later ones are framed in place. It must not matter if they come as chains.
std::string written(layout how, const journal& texts, journal& errors) {
  const auto sent_for = [&](auto convert) {
    errors.clear();
    embedded_channel peer(
        [&](pipeline& p) { p.add(json::encoder({.write_as = how})).add(collector(errors)); });
    for (const std::string& text : texts) peer.channel().write(convert(text));
    peer.channel().close();
    return peer.sent();
  };
  std::string sent = sent_for([](std::string_view text) { return text; });
  EXPECT_EQ(sent, sent_for([](std::string_view text) {
              chain halves = bytes::copy_of(text.substr(0, text.size() / 2));
              return std::move(halves.append(bytes::copy_of(text.substr(text.size() / 2))));
            }));
  return sent;
}

std::string written(layout how, const journal& texts) {
  journal errors;
  std::string sent = written(how, texts, errors);
  EXPECT_EQ(errors, journal{});
  return sent;
}

TEST(json_writes, are_set_apart_as_lines_records_or_elements) {
  const journal texts{"{}", "1", "\"x\""};
  EXPECT_EQ(written(layout::lines, texts), "{}\n1\n\"x\"\n");
  EXPECT_EQ(written(layout::records, texts), "\036{}\n\0361\n\036\"x\"\n");
  EXPECT_EQ(written(layout::array, texts), "[{}\n,1\n,\"x\"\n]\n");
  EXPECT_EQ(written(layout::array, {}), "[]\n");
}

TEST(json_writes, may_have_whitespace_and_any_depth) {
  const std::string deep = std::string(200, '[') + std::string(200, ']');
  EXPECT_EQ(written(layout::lines, {"0", " [\n]\n", " 1 ", deep}), "0\n [\n]\n\n 1 \n" + deep + "\n");
}

TEST(json_writes, that_are_not_one_value_fail_and_leave_the_stream_whole) {
  for (const std::string text :
       {"", " ", "{", "\"a", "[}", "{}{}", "1 2", "1,2", "hello", "\"\n\"", "[\x1e]", "]"}) {
    journal errors;
    EXPECT_EQ(written(layout::array, {text, "1", text, "2"}, errors), "[1\n,2\n]\n") << text;
    EXPECT_THAT(errors,
                ::testing::AllOf(::testing::SizeIs(2),
                                 ::testing::Each(::testing::StartsWith("error: write a JSON value: "))));
  }
}

TEST(json_writes, leave_the_array_open_if_the_channel_fails) {
  embedded_channel peer([](pipeline& p) { p.add(json::codec({.write_as = layout::array})); });
  peer.channel().write("1");
  peer.channel().fail(error(errc::aborted, "make the next element"));
  EXPECT_EQ(peer.sent(), "[1\n");
}

}  // namespace
}  // namespace sluice::test::encoder_test
