#include <set>

#include "mqtt/samples.hpp"

namespace sluice::test::topics_test {
namespace {

using tree = mqtt::subscription_tree<int, std::string>;

/// Every path of up to three of these levels.
std::vector<std::string> paths_of(const std::vector<std::string>& levels) {
  std::vector<std::string> all = levels;
  for (std::size_t at = 0; at < levels.size() * (1 + levels.size()); ++at) {
    for (const std::string& next : levels) all.push_back(all[at] + '/' + next);
  }
  return all;
}

std::multiset<std::string> found_in(const tree& all, std::string_view topic) {
  std::multiset<std::string> found;
  all.for_each_match(topic, [&](int /*subscriber*/, const std::string& value) { found.insert(value); });
  return found;
}

TEST(mqtt_filters, match_as_in_the_examples_of_the_specification) {
  for (const auto& [filter, topic] : std::vector<std::pair<std::string, std::string>>{
           {"sport/tennis/player1/#", "sport/tennis/player1"},
           {"sport/tennis/player1/#", "sport/tennis/player1/score/wimbledon"},
           {"sport/#", "sport"},
           {"#", "a/b"},
           {"sport/tennis/+", "sport/tennis/player1"},
           {"sport/+", "sport/"},
           {"+/+", "/finance"},
           {"/+", "/finance"},
           {"$SYS/#", "$SYS/"},
           {"$SYS/monitor/+", "$SYS/monitor/Clients"}}) {
    EXPECT_TRUE(mqtt::matches(filter, topic)) << filter << ' ' << topic;
  }
  for (const auto& [filter, topic] :
       std::vector<std::pair<std::string, std::string>>{{"sport/tennis/+", "sport/tennis/player1/ranking"},
                                                        {"sport/+", "sport"},
                                                        {"+", "/finance"},
                                                        {"#", "$SYS/a"},
                                                        {"+/monitor/Clients", "$SYS/monitor/Clients"},
                                                        {"ACCOUNTS", "Accounts"},
                                                        {"/finance", "finance"},
                                                        {"a/#", "ab"}}) {
    EXPECT_FALSE(mqtt::matches(filter, topic)) << filter << ' ' << topic;
  }
}

TEST(mqtt_filters, have_wildcards_only_as_whole_levels) {
  for (const char* each : {"#", "+", "/", "+/tennis/#", "sport/+/player1", "a b", "\xef\xbb\xbf"})
    EXPECT_TRUE(mqtt::is_topic_filter(each)) << each;
  for (const char* each : {"", "sport/tennis#", "sport/#/ranking", "sport+", "#/", "++", "\xff"})
    EXPECT_FALSE(mqtt::is_topic_filter(each)) << each;
}

TEST(mqtt_topics, are_judged_alike_whichever_byte_is_wherever) {
  for (const std::size_t size : {1U, 7U, 8U, 9U, 17U}) {
    for (std::size_t at = 0; at < size; ++at) {
      for (const int byte :
           {0x00, 0x01, 0x03, 0x0b, 0x22, 0x23, 0x24, 0x2a, 0x2b, 0x2c, 0x7f, 0x80, 0xa3, 0xab, 0xff}) {
        std::string topic(size, 'a');
        topic[at] = static_cast<char>(byte);
        const bool is_valid = byte != 0 && byte != '#' && byte != '+' && byte < 0x80;
        EXPECT_EQ(mqtt::is_topic_name(topic), is_valid) << hex_dump(topic);
        EXPECT_EQ(can_be_written(mqtt::publish{.topic = topic}, v5), is_valid) << hex_dump(topic);
      }
    }
  }
}

TEST(mqtt_subscription_tree, finds_just_the_filters_that_match_and_is_empty_without_them) {
  std::vector<std::string> filters = paths_of({"a", "$b", "", "+", "#"});
  std::erase_if(filters, std::not_fn(mqtt::is_topic_filter));
  tree all;
  for (const std::string& each : filters) EXPECT_TRUE(all.add(each, 1, each).value());
  for (const std::string& topic : paths_of({"a", "$b", "", "ab"})) {
    if (topic.empty()) continue;
    std::multiset<std::string> expected;
    for (const std::string& each : filters) {
      if (!mqtt::matches(each, topic)) continue;
      expected.insert(each);
      EXPECT_TRUE(topic.starts_with(mqtt::literal_prefix(each))) << each << ' ' << topic;
    }
    EXPECT_EQ(found_in(all, topic), expected) << topic;
  }
  for (const std::string& each : filters) EXPECT_TRUE(all.remove(each, 1)) << each;
  EXPECT_TRUE(all.empty());
  EXPECT_EQ(mqtt::literal_prefix("a/b/+/c/#"), "a/b/");
}

TEST(mqtt_subscription_tree, keeps_one_value_for_a_subscriber_and_filter) {
  tree all;
  EXPECT_TRUE(all.add("a/+", 1, "old").value());
  EXPECT_TRUE(all.add("a/+", 2, "other").value());
  EXPECT_FALSE(all.add("a/+", 1, "new").value());
  EXPECT_FALSE(all.remove("a/b", 1));
  EXPECT_FALSE(all.remove("a", 1));
  EXPECT_THAT(found_in(all, "a/b"), ::testing::ElementsAre("new", "other"));
}

TEST(mqtt_subscription_tree, refuses_a_filter_of_over_64_levels) {
  tree all;
  EXPECT_EQ(failure_of(all.add(std::string(64, '/'), 1, "")), reason::topic_filter_invalid);
  EXPECT_EQ(failure_of(all.add("a#", 1, "")), reason::topic_filter_invalid);
  EXPECT_TRUE(all.empty());
  EXPECT_TRUE(all.add(std::string(63, '/'), 1, ""));
}

}  // namespace
}  // namespace sluice::test::topics_test
