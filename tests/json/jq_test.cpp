// Against the real jq, in both directions.

#include <gmock/gmock.h>

#include <sstream>

#include <sluice/json.hpp>

#include "support/command.hpp"
#include "support/probes.hpp"

namespace sluice::test::jq_test {
namespace {

using testing::embedded_channel;

/// Makes an array of values of every kind.
const std::string samples = R"('[{}, [], "", 0, -1.5e-9, 1e100, true, false, null, "a \"} \\", "é\n\u001e]",
  (range(40) as $n | {("k" * ($n + 1)): [range($n) | {"\\\"{": [., "]\\"]}]}), 7]')";

std::string jq(const std::string& arguments, std::string_view input = {}) {
  return output_of("jq " + arguments, input);
}

const std::string& whole_array() {
  static const std::string made = jq("-nc " + samples);
  return made;
}

journal lines_of(const std::string& text) {
  journal lines;
  std::istringstream input(text);
  for (std::string line; std::getline(input, line);) lines.push_back(line);
  return lines;
}

const journal& compact_values() {
  static const journal made = lines_of(jq("-c '.[]'", whole_array()));
  return made;
}

journal values_of(std::string_view stream, const json::options& options = {}) {
  embedded_channel peer([&](pipeline& p) { p.add(json::decoder(options)); });
  for (std::size_t at = 0; at < stream.size(); at += 333) peer.receive(stream.substr(at, 333));
  peer.receive_fin();
  EXPECT_FALSE(peer.next_error());
  journal values;
  while (const std::optional<bytes> value = peer.next_read<bytes>()) values.push_back(value->to_string());
  return values;
}

std::string written(json::layout how, const journal& values) {
  embedded_channel peer([&](pipeline& p) { p.add(json::encoder({.write_as = how})); });
  for (const std::string& value : values) peer.channel().write(value);
  peer.channel().close();
  return peer.sent();
}

TEST(json_with_jq, its_compact_output_is_framed_as_its_lines_are) {
  ASSERT_EQ(compact_values().size(), 52U);
  EXPECT_EQ(values_of(jq("-c '.[]'", whole_array())), compact_values());
  EXPECT_EQ(values_of(jq("-nc --seq " + samples + "[]")), compact_values());
  EXPECT_EQ(values_of(whole_array(), {.unwrap_array = true}), compact_values());
}

TEST(json_with_jq, its_pretty_output_is_framed_into_the_same_values) {
  // The commas of the array make jq refuse any frame that is not exactly one value.
  const auto compacted = [](const journal& values) {
    return jq("-c .", written(json::layout::array, values));
  };
  EXPECT_EQ(compacted(values_of(jq("'.[]'", whole_array()))), whole_array());
  EXPECT_EQ(compacted(values_of(jq("--tab .", whole_array()), {.unwrap_array = true})), whole_array());
}

TEST(json_with_jq, it_reads_our_lines_and_records) {
  EXPECT_EQ(jq("-c --slurp .", written(json::layout::lines, compact_values())), whole_array());
  EXPECT_EQ(jq("-c --slurp --seq .", written(json::layout::records, compact_values())),
            '\x1e' + whole_array());
}

}  // namespace
}  // namespace sluice::test::jq_test
