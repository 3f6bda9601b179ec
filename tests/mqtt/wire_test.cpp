// Single packets, against bytes that are spelt out from the specifications.

#include "mqtt/samples.hpp"

namespace sluice::test::wire_test {
namespace {

void expect_both_ways(mqtt::version spoken, const packet& any, std::string_view spelt) {
  EXPECT_EQ(hex_dump(wire_of({any}, spoken)), hex_dump(hex(spelt)));
  EXPECT_EQ(decoded_from(hex(spelt), spoken).value(), any) << spelt;
}

void expect_refused(mqtt::version spoken, reason why, std::initializer_list<std::string_view> all) {
  for (const std::string_view spelt : all)
    EXPECT_EQ(failure_of(decoded_from(hex(spelt), spoken)), why) << spelt;
}

TEST(mqtt_packets, of_3_1_1_have_the_specified_bytes) {
  expect_both_ways(v3, mqtt::connect{.version = v3}, "10 0c 0004 'MQTT' 04 02 003c 0000");
  expect_both_ways(
      v3,
      mqtt::connect{
          .version = v3,
          .client_id = "id",
          .clean_start = false,
          .keep_alive = 10,
          .will = mqtt::publish{.topic = "w", .payload = "bye", .qos = qos::at_least_once, .retain = true},
          .user_name = "u",
          .password = hex("00ff")},
      "10 1d 0004 'MQTT' 04 ec 000a 0002 'id' 0001 'w' 0003 'bye' 0001 'u' 0002 00ff");
  expect_both_ways(v3, mqtt::connack{.session_present = true}, "20 02 01 00");
  expect_both_ways(v3, mqtt::connack{.reason = reason::unsupported_protocol_version}, "20 02 00 01");
  expect_both_ways(v3, mqtt::connack{.reason = reason::client_identifier_not_valid}, "20 02 00 02");
  expect_both_ways(v3, mqtt::connack{.reason = reason::server_unavailable}, "20 02 00 03");
  expect_both_ways(v3, mqtt::connack{.reason = reason::bad_user_name_or_password}, "20 02 00 04");
  expect_both_ways(v3, mqtt::connack{.reason = reason::not_authorized}, "20 02 00 05");
  expect_both_ways(v3, mqtt::publish{.topic = "a/b", .retain = true}, "31 05 0003 'a/b'");
  expect_both_ways(
      v3, mqtt::publish{.topic = "a/b", .payload = "x", .qos = qos::exactly_once, .id = 10, .dup = true},
      "3c 08 0003 'a/b' 000a 'x'");
  expect_both_ways(v3, mqtt::puback{.id = 0x102}, "40 02 0102");
  expect_both_ways(v3, mqtt::pubrec{.id = 1}, "50 02 0001");
  expect_both_ways(v3, mqtt::pubrel{.id = 1}, "62 02 0001");
  expect_both_ways(v3, mqtt::pubcomp{.id = 1}, "70 02 0001");
  expect_both_ways(v3, mqtt::subscribe{10, {{"a/b", qos::at_least_once}, {"c/d", qos::exactly_once}}},
                   "82 0e 000a 0003 'a/b' 01 0003 'c/d' 02");
  expect_both_ways(v3, mqtt::suback{10, {reason::success, reason::granted_qos_2, reason::unspecified_error}},
                   "90 05 000a 00 02 80");
  expect_both_ways(v3, mqtt::unsubscribe{10, {"a/b", "#"}}, "a2 0a 000a 0003 'a/b' 0001 '#'");
  expect_both_ways(v3, mqtt::unsuback{.id = 10}, "b0 02 000a");
  expect_both_ways(v3, mqtt::pingreq(), "c0 00");
  expect_both_ways(v3, mqtt::pingresp(), "d0 00");
  expect_both_ways(v3, mqtt::disconnect(), "e0 00");
}

TEST(mqtt_packets, of_5_have_the_specified_bytes) {
  expect_both_ways(
      v5,
      mqtt::connect{.client_id = "id",
                    .keep_alive = 10,
                    .will = mqtt::publish{.topic = "w", .properties = {{property::will_delay_interval, 3}}},
                    .password = "p",
                    .properties = {{property::session_expiry_interval, 10}}},
      "10 22 0004 'MQTT' 05 46 000a 05 11 0000000a 0002 'id' 05 18 00000003 0001 'w' 0000 0001 'p'");
  expect_both_ways(v5, mqtt::connack{.reason = reason::banned}, "20 03 00 8a 00");
  expect_both_ways(v5, mqtt::publish{.topic = "a/b", .qos = qos::at_least_once, .id = 10},
                   "32 08 0003 'a/b' 000a 00");
  expect_both_ways(v5, mqtt::publish{.payload = "x", .properties = {{property::topic_alias, 7}}},
                   "30 07 0000 03 23 0007 'x'");
  expect_both_ways(v5, mqtt::puback{.id = 1}, "40 02 0001");
  expect_both_ways(v5, mqtt::pubrec{1, reason::quota_exceeded}, "50 03 0001 97");
  expect_both_ways(v5, mqtt::pubrel{1, reason::success, {{property::reason_string, "ok"}}},
                   "62 09 0001 00 05 1f 0002 'ok'");
  expect_both_ways(v5, mqtt::pubcomp{1, reason::packet_identifier_not_found}, "70 03 0001 92");
  expect_both_ways(
      v5,
      mqtt::subscribe{10,
                      {{"a", qos::at_least_once, true, false, mqtt::retain_handling::never},
                       {"$share/g/+", qos::at_most_once, false, true, mqtt::retain_handling::if_new}},
                      {{property::subscription_identifier, 128}}},
      "82 17 000a 03 0b 8001 0001 'a' 25 000a '$share/g/+' 18");
  expect_both_ways(v5, mqtt::suback{10, {reason::granted_qos_1, reason::not_authorized}},
                   "90 05 000a 00 01 87");
  expect_both_ways(v5, mqtt::unsubscribe{10, {"a"}}, "a2 06 000a 00 0001 'a'");
  expect_both_ways(v5, mqtt::unsuback{10, {reason::no_subscription_existed}}, "b0 04 000a 00 11");
  expect_both_ways(v5, mqtt::disconnect(), "e0 00");
  expect_both_ways(v5, mqtt::disconnect{reason::disconnect_with_will}, "e0 01 04");
  expect_both_ways(v5, mqtt::auth(), "f0 00");
  expect_both_ways(v5, mqtt::auth{reason::continue_authentication, {{property::authentication_method, "m"}}},
                   "f0 06 18 04 15 0001 'm'");
}

TEST(mqtt_packets, may_spell_out_what_could_be_left_out) {
  EXPECT_EQ(decoded_from(hex("40 04 0001 00 00")).value(), packet(mqtt::puback{.id = 1}));
  EXPECT_EQ(decoded_from(hex("e0 02 00 00")).value(), packet(mqtt::disconnect()));
  EXPECT_EQ(decoded_from(hex("c0 8000"), v3).value(), packet(mqtt::pingreq()));
}

TEST(mqtt_packets, have_a_length_field_that_grows_at_the_specified_sizes) {
  for (const auto& [body, spelt] :
       std::vector<std::pair<std::size_t, std::string>>{{127, "7f"},
                                                        {128, "8001"},
                                                        {16'383, "ff7f"},
                                                        {16'384, "808001"},
                                                        {2'097'151, "ffff7f"},
                                                        {2'097'152, "80808001"}}) {
    const packet message = mqtt::publish{.topic = "t", .payload = std::string(body - 4, 'x')};
    const std::string wire = wire_of({message});
    EXPECT_TRUE(wire.starts_with(hex("30" + spelt + "0001 't' 00 'x'"))) << body;
    EXPECT_EQ(decoded_from(wire).value(), message);
  }
}

TEST(mqtt_packets, that_break_a_rule_of_both_versions_are_refused) {
  for (const mqtt::version spoken : {v3, v5}) {
    expect_refused(spoken, reason::malformed_packet,
                   {"",
                    "00 00",
                    "c1 00",
                    "c0 01 00",
                    "c0 ffffffff01",
                    "41 02 0001",
                    "60 02 0001",
                    "40 01 00",
                    "80 06 0001 0001 'a' 00",
                    "a0 05 0001 0001 'a'",
                    "e2 00",
                    "20 03 02 00 00",
                    "36 06 0001 'a' 0001 00",
                    "38 04 0001 'a' 00",
                    "30 03 0002 'a'",
                    "30 04 0001 00 00",
                    "30 05 0002 c080 00",
                    "30 06 0003 eda080 00",
                    "30 07 0004 f4908080 00",
                    "30 04 0001 c3 00"});
    expect_refused(spoken, reason::protocol_error, {"40 02 0000", "32 06 0001 'a' 0000 00", "30 03 0000 00"});
    expect_refused(spoken, reason::topic_name_invalid, {"30 04 0001 '#' 00", "30 06 0003 'a+b' 00"});
    expect_refused(spoken, reason::unsupported_protocol_version,
                   {"10 0e 0006 'MQIsdp' 03 02 0000 0000", "10 0c 0004 'MQTT' 06 02 0000 0000",
                    "10 0c 0004 'mqtt' 04 02 0000 0000"});
  }
}

TEST(mqtt_packets, that_break_a_rule_of_3_1_1_are_refused) {
  expect_refused(
      v3, reason::malformed_packet,
      {"10 0c 0004 'MQTT' 04 03 0000 0000", "10 0c 0004 'MQTT' 04 0a 0000 0000",
       "10 0c 0004 'MQTT' 04 22 0000 0000", "10 11 0004 'MQTT' 04 1e 0000 0000 0001 'w' 0000",
       "10 0e 0004 'MQTT' 04 42 0000 0000 0000", "10 0c 0004 'MQTT' 04 82 0000 0000",
       "10 0d 0004 'MQTT' 04 02 0000 0001 ff", "10 0f 0004 'MQTT' 04 82 0000 0000 0001 00",
       "10 0d 0004 'MQTT' 04 02 0000 0000 00", "40 03 0001 00", "e0 01 00", "f0 00", "b0 03 0001 00",
       "82 06 0001 0001 'a' 04", "82 05 0001 0000 00", "82 07 0001 0002 'a#' 00", "a2 07 0001 0003 '#/a'"});
  expect_refused(v3, reason::protocol_error,
                 {"20 02 00 06", "20 02 01 05", "82 02 0001", "82 06 0001 0001 'a' 03", "a2 02 0001",
                  "90 02 0001", "90 03 0001 03", "90 03 0001 87"});
  expect_refused(v3, reason::client_identifier_not_valid, {"10 0c 0004 'MQTT' 04 00 0000 0000"});
  expect_refused(v3, reason::topic_name_invalid, {"10 11 0004 'MQTT' 04 06 0000 0000 0001 '+' 0000"});
}

TEST(mqtt_packets, that_break_a_rule_of_5_are_refused) {
  expect_refused(v5, reason::malformed_packet,
                 {"c0 8000", "20 02 00 00", "30 03 0001 'a'", "30 05 0001 'a' 8000", "30 05 0001 'a' 02 01",
                  "30 06 0001 'a' 02 04 00", "30 06 0001 'a' 01 01 00", "30 08 0001 'a' 04 03 0001 ff",
                  "30 0a 0001 'a' 06 26 0001 00 0000", "30 07 0001 'a' 03 0b 8100",
                  "82 07 0001 00 0001 'a' 40", "82 0e 0001 00 0008 '$share/g' 00",
                  "82 0f 0001 00 0009 '$share//a' 00", "82 10 0001 00 000a '$share/+/a' 00"});
  expect_refused(v5, reason::protocol_error,
                 {"30 06 0001 'a' 02 01 02", "30 06 0001 'a' 02 0b 00", "30 08 0001 'a' 04 08 0001 '#'",
                  "20 06 00 00 03 21 0000", "20 08 00 00 05 27 00000000", "20 05 00 00 02 24 02",
                  "10 10 0004 'MQTT' 05 02 0000 03 16 0000 0000", "82 07 0001 00 0001 'a' 30",
                  "82 10 0001 00 000a '$share/g/a' 04", "82 03 0001 00", "b0 03 0001 00", "f0 02 18 00"});
  expect_refused(v5, reason::topic_alias_invalid, {"30 07 0001 'a' 03 23 0000"});
}

TEST(mqtt_encoder, refuses_what_would_be_malformed) {
  const std::string too_long(65'536, 'x');
  for (const packet& each :
       packets{mqtt::publish{}, mqtt::publish{.topic = "a/#"}, mqtt::publish{.topic = too_long},
               mqtt::publish{.topic = "a", .id = 1}, mqtt::publish{.topic = "a", .qos = qos::at_least_once},
               mqtt::publish{.topic = "a", .properties = {{property::reason_string, ""}}},
               mqtt::connect{.version = mqtt::version{3}}, mqtt::connect{.password = too_long},
               mqtt::connect{.will = mqtt::publish{.topic = "w", .payload = too_long}}, mqtt::puback{},
               mqtt::subscribe{.id = 1}, mqtt::subscribe{1, {{"a+"}}}, mqtt::suback{1, {reason::banned}},
               mqtt::unsubscribe{1, std::vector<std::string>(65'537, "a")}}) {
    EXPECT_FALSE(can_be_written(each, v5)) << ::testing::PrintToString(each);
  }
}

TEST(mqtt_encoder, says_in_3_1_1_what_it_can_and_never_turns_a_failure_into_a_success) {
  EXPECT_EQ(wire_of({mqtt::publish{.topic = "a", .properties = {{property::content_type, "t"}}},
                     mqtt::suback{1, {reason::quota_exceeded}}, mqtt::unsuback{1, {reason::success}},
                     mqtt::puback{1, reason::no_matching_subscribers},
                     mqtt::connack{.reason = reason::server_busy}},
                    v3),
            hex("30 03 0001 'a'  90 03 0001 80  b0 02 0001  40 02 0001  20 02 00 03"));
  for (const packet& each :
       packets{mqtt::puback{1, reason::quota_exceeded}, mqtt::disconnect{reason::disconnect_with_will},
               mqtt::auth(), mqtt::connack{.reason = reason::qos_not_supported},
               mqtt::subscribe{1, {{.filter = "a", .no_local = true}}},
               mqtt::publish{.properties = {{property::topic_alias, 1}}}}) {
    EXPECT_FALSE(can_be_written(each, v3)) << ::testing::PrintToString(each);
  }
}

}  // namespace
}  // namespace sluice::test::wire_test
