// Making values, reading them, and what they become in each protocol.

#include <limits>

#include "redis/wire.hpp"

namespace sluice::test::value_test {
namespace {

struct sample {
  value content;
  std::string resp3;
  std::string resp2;
};

std::vector<sample> samples() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::string long_text(5000, 'x');
  return {
      {value::null(), "_\r\n", "$-1\r\n"},
      {value::null_array(), "_\r\n", "*-1\r\n"},
      {0, ":0\r\n", ":0\r\n"},
      {INT64_MIN, ":-9223372036854775808\r\n", ":-9223372036854775808\r\n"},
      {UINT64_MAX, "(18446744073709551615\r\n", "$20\r\n18446744073709551615\r\n"},
      {true, "#t\r\n", ":1\r\n"},
      {false, "#f\r\n", ":0\r\n"},
      {0.1, ",0.1\r\n", "$3\r\n0.1\r\n"},
      {-infinity, ",-inf\r\n", "$4\r\n-inf\r\n"},
      {-std::numeric_limits<double>::quiet_NaN(), ",nan\r\n", "$3\r\nnan\r\n"},
      {"", "$0\r\n\r\n", "$0\r\n\r\n"},
      {"a\r\nb", "$4\r\na\r\nb\r\n", "$4\r\na\r\nb\r\n"},
      {long_text, "$5000\r\n" + long_text + "\r\n", "$5000\r\n" + long_text + "\r\n"},
      {value::ok(), "+OK\r\n", "+OK\r\n"},
      {value::error("ERR no"), "-ERR no\r\n", "-ERR no\r\n"},
      {value::bulk_error("ERR a\r\nb"), "!8\r\nERR a\r\nb\r\n", "-ERR a  b\r\n"},
      {value::verbatim("# hi", "mkd"), "=8\r\nmkd:# hi\r\n", "$4\r\n# hi\r\n"},
      {value::verbatim(long_text), "=5004\r\ntxt:" + long_text + "\r\n", "$5000\r\n" + long_text + "\r\n"},
      {value::array({}), "*0\r\n", "*0\r\n"},
      {value::set({1, value::array({true})}), "~2\r\n:1\r\n*1\r\n#t\r\n", "*2\r\n:1\r\n*1\r\n:1\r\n"},
      {value::map({"k", value::null()}), "%1\r\n$1\r\nk\r\n_\r\n", "*2\r\n$1\r\nk\r\n$-1\r\n"},
      {value::push({"a"}), ">1\r\n$1\r\na\r\n", "*1\r\n$1\r\na\r\n"},
      {value::array({value(3).with_attributes({"ttl", 9})}), "*1\r\n|1\r\n$3\r\nttl\r\n:9\r\n:3\r\n",
       "*1\r\n:3\r\n"},
      {value::array(std::vector<value>(1000, "abc")), "*1000\r\n" + repeated("$3\r\nabc\r\n", 1000),
       "*1000\r\n" + repeated("$3\r\nabc\r\n", 1000)},
  };
}

TEST(redis_values, are_written_once_and_sent_in_the_connections_protocol) {
  embedded_channel peer([](pipeline& p) { p.add(redis::value_encoder()); });
  for (const sample& each : samples()) {
    peer.channel().write(each.content);
    peer.channel().write(version::resp3);
    peer.channel().write(each.content);
    peer.channel().write(version::resp2);
    EXPECT_EQ(peer.sent(), each.resp2 + each.resp3);
    EXPECT_EQ(serialize(each.content, version::resp3).to_string(), each.resp3);
  }
}

TEST(redis_values, read_back_as_they_were_written) {
  for (const sample& each : samples()) {
    bytes wire = bytes::copy_of(each.resp3);
    const value expected = each.content.is_null() ? value() : each.content;
    EXPECT_EQ(redis::value_decoder().decode(wire).message, expected);
    EXPECT_TRUE(wire.empty());
  }
}

TEST(redis_values, keep_text_of_every_size) {
  for (std::size_t size = 0; size < 1100; size += size < 70 || size > 500 ? 1 : 50) {
    const std::string text = repeated("0123456", size).substr(0, size);
    const value shared = bytes::copy_of(text);
    const std::string wire = "$" + std::to_string(size) + "\r\n" + text + "\r\n";
    EXPECT_EQ(serialize(value::array({text, shared}), version::resp2).to_string(),
              "*2\r\n" + repeated(wire, 2));
  }
}

TEST(redis_values, cannot_break_the_stream_with_their_text) {
  EXPECT_EQ(serialize(value::simple("a\r\n+b\nc\r"), version::resp3).to_string(), "+a  +b c \r\n");
  EXPECT_EQ(serialize(value::error("ERR\r\n:1"), version::resp2).to_string(), "-ERR  :1\r\n");
  EXPECT_EQ(thrown_by([] { value::big_number("1\r\n:2"); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { value::verbatim("a", "text"); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { value::map({"key"}); }), std::errc::invalid_argument);
  EXPECT_EQ(thrown_by([] { (void)value().with_attributes({"key"}); }), std::errc::invalid_argument);
}

TEST(redis_values, send_long_text_by_reference) {
  const bytes text = bytes::copy_of(std::string(5000, 'x'));
  EXPECT_EQ(serialize(text.share(), version::resp2).part(1).data(), text.data());
}

TEST(redis_values, are_read_alike_in_both_protocols) {
  for (const version spoken : {version::resp2, version::resp3}) {
    bytes wire = serialize(value::map({"real", 2.5, "truth", true, "big", value::big_number("12"), "text",
                                       value::verbatim("t")}),
                           spoken)
                     .flatten();
    const value fields = redis::value_decoder().decode(wire).message.value();
    EXPECT_EQ(fields.find("real")->real(), 2.5);
    EXPECT_TRUE(fields.find("truth")->boolean());
    EXPECT_EQ(fields.find("big")->integer(), 12);
    EXPECT_EQ(fields.find("text")->text(), "t");
    EXPECT_EQ(fields.find("t"), nullptr);
  }
}

TEST(redis_values, refuse_a_reading_that_does_not_fit_and_say_what_they_are) {
  EXPECT_THAT(thrown_by([] { value().text(); }).message(), HasSubstr("as text: it is null"));
  EXPECT_EQ(thrown_by([] { value("1x").integer(); }), errc::malformed);
  EXPECT_EQ(thrown_by([] { value(2).boolean(); }), errc::malformed);
  EXPECT_EQ(thrown_by([] { value::null_array().elements(); }), errc::malformed);
  EXPECT_EQ(thrown_by([] { value::array({1}).find("a"); }), errc::malformed);
  EXPECT_EQ(thrown_by([] { value::array({1}).at(1); }), errc::out_of_bounds);
}

TEST(redis_values, differ_by_kind_content_and_attributes) {
  const std::vector<sample> all = samples();
  for (const sample& one : all) {
    for (const sample& other : all) EXPECT_EQ(one.content == other.content, &one == &other) << one.resp3;
  }
  EXPECT_NE(value(1), value(1).with_attributes({1, 2}));
}

TEST(redis_values, count_their_nested_text_towards_the_water_marks) {
  EXPECT_GE(value::push({"a", value::array({std::string(9000, 'x')})}).size_hint(), 9000U);
}

TEST(redis_integers, have_one_spelling) {
  EXPECT_EQ(redis::to_integer("0"), 0);
  EXPECT_EQ(redis::to_integer("-9223372036854775808"), INT64_MIN);
  for (const char* text : {"", "-", "+1", "01", "-0", "-01", " 1", "1 ", "1.0", "9223372036854775808"})
    EXPECT_FALSE(redis::to_integer(text)) << text;
}

TEST(a_temporary_redis_value, gives_copies_that_outlive_it) {
  const std::string long_text(100, 'x');
  const auto reply = [&] { return value::map({"key", long_text}).with_attributes({"ttl", 5}); };
  const auto text = reply().at(1).text();
  const auto format = value::verbatim("a", "mkd").format();
  const auto elements = reply().elements();
  const auto attributes = reply().attributes();
  const auto found = reply().find("key");
  static_assert(std::same_as<decltype(text), const std::string> &&
                std::same_as<decltype(format), const std::string>);
  static_assert(std::same_as<decltype(elements), const std::vector<value>>);
  EXPECT_EQ(text, long_text);
  EXPECT_EQ(format, "mkd");
  EXPECT_THAT(elements, ElementsAre("key", long_text));
  EXPECT_THAT(attributes, ElementsAre("ttl", 5));
  EXPECT_EQ(found, value(long_text));
  EXPECT_EQ(reply().find("other"), std::nullopt);
}

}  // namespace
}  // namespace sluice::test::value_test
