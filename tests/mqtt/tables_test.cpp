// Properties and reason codes, against the tables of the specification.

#include <set>

#include "mqtt/samples.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::tables_test {
namespace {

using ::testing::ElementsAre;

/// A packet's first byte, and what is before and behind its properties. "will" is a CONNECT.
struct frame {
  std::string name;
  std::string first;
  std::string before;
  std::string behind = {};

  std::string around(const std::string& properties) const {
    const std::string body = hex(before) + static_cast<char>(properties.size()) + properties + hex(behind);
    return hex(first) + static_cast<char>(body.size()) + body;
  }
};

TEST(mqtt_properties, are_allowed_where_and_as_often_as_the_specification_says) {
  const std::vector<frame> frames{{"connect", "10", "0004 'MQTT' 05 02 0000", "0000"},
                                  {"will", "10", "0004 'MQTT' 05 06 0000 00 0000", "0001 'w' 0000"},
                                  {"connack", "20", "0000"},
                                  {"publish", "30", "0001 'a'"},
                                  {"puback", "40", "0001 00"},
                                  {"pubrec", "50", "0001 00"},
                                  {"pubrel", "62", "0001 00"},
                                  {"pubcomp", "70", "0001 00"},
                                  {"subscribe", "82", "0001", "0001 'a' 00"},
                                  {"suback", "90", "0001", "00"},
                                  {"unsubscribe", "a2", "0001", "0001 'a'"},
                                  {"unsuback", "b0", "0001", "00"},
                                  {"disconnect", "e0", "00"},
                                  {"auth", "f0", "18"}};
  using names = std::set<std::string>;
  const names messages{"publish", "will"};
  const names openings{"connect", "connack"};
  const names answers{"connack", "puback",   "pubrec",     "pubrel", "pubcomp",
                      "suback",  "unsuback", "disconnect", "auth"};
  names all;
  for (const frame& each : frames) all.insert(each.name);
  struct row {
    mqtt::property_entry entry;
    std::string spelt;
    names places;
  };
  const std::vector<row> rows{
      {{property::payload_is_utf8, true}, "01 01", messages},
      {{property::message_expiry_interval, 0x01020304}, "02 01020304", messages},
      {{property::content_type, "é"}, "03 0002 c3a9", messages},
      {{property::response_topic, "r"}, "08 0001 'r'", messages},
      {{property::correlation_data, "\xff"}, "09 0001 ff", messages},
      {{property::subscription_identifier, 268'435'455}, "0b ffffff7f", {"publish", "subscribe"}},
      {{property::session_expiry_interval, 1}, "11 00000001", {"connect", "connack", "disconnect"}},
      {{property::assigned_client_identifier, "c"}, "12 0001 'c'", {"connack"}},
      {{property::server_keep_alive, 0}, "13 0000", {"connack"}},
      {{property::authentication_method, "m"}, "15 0001 'm'", {"connect", "connack", "auth"}},
      {{property::authentication_data, "\xff"}, "16 0001 ff", {"connect", "connack", "auth"}},
      {{property::request_problem_information, false}, "17 00", {"connect"}},
      {{property::will_delay_interval, 1}, "18 00000001", {"will"}},
      {{property::request_response_information, true}, "19 01", {"connect"}},
      {{property::response_information, "r"}, "1a 0001 'r'", {"connack"}},
      {{property::server_reference, "s"}, "1c 0001 's'", {"connack", "disconnect"}},
      {{property::reason_string, ""}, "1f 0000", answers},
      {{property::receive_maximum, 258}, "21 0102", openings},
      {{property::topic_alias_maximum, 0}, "22 0000", openings},
      {{property::topic_alias, 1}, "23 0001", {"publish"}},
      {{property::maximum_qos, 1}, "24 01", {"connack"}},
      {{property::retain_available, false}, "25 00", {"connack"}},
      {{property::user, {"n", "v"}}, "26 0001 'n' 0001 'v'", all},
      {{property::maximum_packet_size, 1}, "27 00000001", openings},
      {{property::wildcard_subscription_available, true}, "28 01", {"connack"}},
      {{property::subscription_identifier_available, true}, "29 01", {"connack"}},
      {{property::shared_subscription_available, true}, "2a 01", {"connack"}}};

  for (const row& each : rows) {
    const std::string one = hex(each.spelt);
    const std::string two = one + one;
    for (const frame& place : frames) {
      SCOPED_TRACE(each.spelt + " in " + place.name);
      const bool needs_method =
          each.entry.id() != 0x15 &&
          (place.name == "auth" || (each.entry.id() == 0x16 && each.places.contains(place.name)));
      const std::string method = needs_method ? hex("15 0001 'm'") : "";
      const result<packet> once = decoded_from(place.around(method + one));
      if (!each.places.contains(place.name)) {
        EXPECT_EQ(failure_of(once), reason::malformed_packet);
        continue;
      }
      EXPECT_EQ(wire_of({once.value()}), place.around(method + one));
      const bool may_repeat = each.entry.id() == 0x26 || (each.entry.id() == 0x0b && place.name == "publish");
      EXPECT_EQ(failure_of(decoded_from(place.around(method + two))),
                may_repeat ? std::error_code() : reason::protocol_error);
      if (method.empty() && place.name != "will") {
        const auto has_it = [&](const auto& read) {
          if constexpr (requires { read.properties; }) return read.properties == mqtt::properties{each.entry};
          return false;
        };
        EXPECT_TRUE(std::visit(has_it, *once));
      }
    }
  }
}

TEST(mqtt_reasons, are_allowed_where_the_specification_says) {
  const auto allowed = [](const std::string& before, const std::string& behind = {}) {
    std::string codes;
    for (int code = 0; code < 256; ++code) {
      if (decoded_from(hex(before) + static_cast<char>(code) + hex(behind))) codes += static_cast<char>(code);
    }
    return hex_dump(codes);
  };
  const auto just = [](std::string_view spelt) { return hex_dump(hex(spelt)); };
  EXPECT_EQ(allowed("20 03 00", "00"),
            just("00 80 81 82 83 84 85 86 87 88 89 8a 8c 90 95 97 99 9a 9b 9c 9d 9f"));
  EXPECT_EQ(allowed("40 03 0001"), just("00 10 80 83 87 90 91 97 99"));
  EXPECT_EQ(allowed("50 03 0001"), just("00 10 80 83 87 90 91 97 99"));
  EXPECT_EQ(allowed("62 03 0001"), just("00 92"));
  EXPECT_EQ(allowed("70 03 0001"), just("00 92"));
  EXPECT_EQ(allowed("90 04 0001 00"), just("00 01 02 80 83 87 8f 91 97 9e a1 a2"));
  EXPECT_EQ(allowed("b0 04 0001 00"), just("00 11 80 83 87 8f 91"));
  EXPECT_EQ(
      allowed("e0 01"),
      just("00 04 80 81 82 83 87 89 8b 8c 8d 8e 8f 90 93 94 95 96 97 98 99 9a 9b 9c 9d 9e 9f a0 a1 a2"));
  EXPECT_EQ(allowed("f0 05", "03 15 0000"), just("00 18 19"));
  EXPECT_EQ(make_error_code(reason::not_authorized).message(), "not authorized");
}

TEST(mqtt_properties, keep_their_order_and_their_copies_are_independent) {
  mqtt::properties all{
      {property::user, {"a", "1"}}, {property::content_type, "text"}, {property::user, {"a", "2"}}};
  const mqtt::properties copy = all;
  all.add(property::response_topic, all.find(property::content_type).value()).remove(property::content_type);
  EXPECT_THAT(all.find_all(property::user),
              ElementsAre(mqtt::string_pair{"a", "1"}, mqtt::string_pair{"a", "2"}));
  EXPECT_EQ(all.find(property::response_topic), "text");
  EXPECT_FALSE(all.find(property::content_type));
  EXPECT_EQ(copy.find(property::content_type), "text");
  EXPECT_FALSE(copy.contains(property::response_topic));
}

TEST(mqtt_properties, refuse_a_bad_value_and_stay_as_they_were) {
  mqtt::properties all{{property::content_type, "text"}};
  EXPECT_EQ(thrown_by([&] { all.add(property::content_type, "again"); }), reason::protocol_error);
  EXPECT_EQ(thrown_by([&] { all.add(property::receive_maximum, 0); }), reason::protocol_error);
  EXPECT_EQ(thrown_by([&] { all.add(property::user, {"\xff", ""}); }), reason::malformed_packet);
  EXPECT_EQ(thrown_by([&] { all.add(property::correlation_data, std::string(65'536, 'x')); }),
            reason::malformed_packet);
  EXPECT_EQ(thrown_by([&] { all.add(property::subscription_identifier, 268'435'456); }),
            reason::packet_too_large);
  EXPECT_EQ(all, (mqtt::properties{{property::content_type, "text"}}));
  EXPECT_FALSE(all.contains(property::correlation_data));
}

}  // namespace
}  // namespace sluice::test::tables_test
