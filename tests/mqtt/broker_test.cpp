// The example's broker, where a promise needs virtual time or small limits.

#include "mqtt/simulated_broker.hpp"

namespace sluice::test::broker_test {
namespace {

using ::testing::IsEmpty;
using ::testing::SizeIs;

mqtt::publish plain(std::string_view topic, std::string_view payload = "x") {
  return {.topic = topic, .payload = payload};
}

mqtt::publish sure(std::uint16_t id, std::string_view payload = "x") {
  return {.topic = "t", .payload = payload, .qos = qos::at_least_once, .id = id};
}

mqtt::publish retained(mqtt::publish message) {
  message.retain = true;
  return message;
}

mqtt::publish again(mqtt::publish message) {
  message.dup = true;
  return message;
}

mqtt::connect lasting(std::uint32_t seconds = 100) {
  return {.client_id = "kept",
          .clean_start = false,
          .properties = {{property::session_expiry_interval, seconds}}};
}

TEST(the_broker, sends_one_copy_at_the_best_qos_of_overlapping_filters_and_heeds_their_options) {
  with_broker({}, [](simulated_broker& at) {
    const auto both = at.connect().subscribed({{"#"}, {"+", qos::exactly_once}});
    const auto as_published = at.connect().subscribed({{.filter = "t", .retain_as_published = true}});
    const auto writer = at.connect().subscribed({{.filter = "t", .no_local = true}});
    EXPECT_EQ(writer.answer_to({retained(sure(9))}), packets{mqtt::puback{.id = 9}});
    EXPECT_EQ(both.got(), packets{sure(1)});
    EXPECT_EQ(as_published.got(), packets{retained(plain("t"))});

    EXPECT_EQ(
        both.answer_to({mqtt::unsubscribe{2, {"+", "#", "#"}}, plain("t")}),
        (packets{mqtt::unsuback{2, {reason::success, reason::success, reason::no_subscription_existed}}}));
  });
}

TEST(the_broker, gives_retained_messages_to_the_subscriptions_that_ask) {
  with_broker({}, [](simulated_broker& at) {
    at.connect().answer_to({retained(plain("a", "old")), retained(plain("a", "new")),
                            retained(plain("a/gone")), retained(plain("a/gone", "")), retained(plain("ab"))});
    const auto reader = at.connect();
    const auto answer_to = [&](mqtt::retain_handling when) {
      return reader.answer_to({mqtt::subscribe{1, {{.filter = "a/#", .retain_handling = when}}}});
    };
    const packets with_it{mqtt::suback{1, {reason::success}}, retained(plain("a", "new"))};
    EXPECT_EQ(answer_to(mqtt::retain_handling::if_new), with_it);
    EXPECT_THAT(answer_to(mqtt::retain_handling::if_new), SizeIs(1));
    EXPECT_THAT(answer_to(mqtt::retain_handling::never), SizeIs(1));
    EXPECT_EQ(answer_to(mqtt::retain_handling::always), with_it);
  });
}

TEST(the_broker, bounds_how_often_one_request_searches_the_retained_messages) {
  with_broker({.subscriptions = 2}, [](simulated_broker& at) {
    const mqtt::publish kept = retained(plain("a"));
    at.connect().answer_to({kept});
    EXPECT_EQ(
        at.connect().answer_to({mqtt::subscribe{1, {{"#"}, {"#"}, {"#"}}}}),
        (packets{mqtt::suback{1, {reason::success, reason::success, reason::quota_exceeded}}, kept, kept}));
  });
}

TEST(the_broker, says_when_it_cannot_retain_and_finds_room_in_what_has_expired) {
  with_broker({.retained = 400}, [](simulated_broker& at) {
    mqtt::publish brief = retained(plain("brief"));
    brief.properties.add(property::message_expiry_interval, 5);
    const auto writer = at.connect();
    EXPECT_EQ(writer.answer_to({brief, retained(sure(1))}),
              (packets{mqtt::puback{1, reason::quota_exceeded}}));
    const auto old = at.connect({.version = v3});
    EXPECT_THAT(old.answer_to({retained(sure(1))}), IsEmpty());
    EXPECT_FALSE(old.link.is_open());
    at.wait(6s);
    EXPECT_EQ(writer.answer_to({retained(sure(2))}), packets{mqtt::puback{.id = 2}});
  });
}

TEST(the_broker, keeps_to_the_receive_maximum_and_sends_again_what_was_not_acknowledged) {
  with_broker({}, [](simulated_broker& at) {
    mqtt::connect narrow = lasting();
    narrow.properties.add(property::receive_maximum, 2);
    const auto first = at.connect(narrow).subscribed({{"t", qos::at_least_once}});
    at.connect().answer_to({sure(1, "a"), sure(2, "b"), sure(3, "c"), plain("t", "d"), sure(4, "e")});
    EXPECT_EQ(first.got(), (packets{sure(1, "a"), sure(2, "b")}));
    EXPECT_EQ(first.answer_to({mqtt::puback{.id = 1}}), (packets{sure(3, "c"), plain("t", "d")}));

    const auto second = at.connect(lasting());
    EXPECT_EQ(first.got(), packets{mqtt::disconnect{reason::session_taken_over}});
    EXPECT_TRUE(second.welcome.session_present);
    EXPECT_EQ(second.got(), (packets{again(sure(2, "b")), again(sure(3, "c")), sure(4, "e")}));

    const auto clean = at.connect({.client_id = "kept"});
    EXPECT_FALSE(clean.welcome.session_present);
    EXPECT_THAT(clean.answer_to({plain("t")}), IsEmpty());
  });
}

TEST(the_broker, lets_waiting_messages_and_sessions_expire) {
  with_broker({}, [](simulated_broker& at) {
    const auto expiring = [](std::uint16_t id, std::uint32_t seconds) {
      mqtt::publish message = sure(id);
      message.properties.add(property::message_expiry_interval, seconds);
      return message;
    };
    at.connect(lasting()).subscribed({{"t", qos::at_least_once}}).link.close();
    at.wait(1s);
    at.connect().answer_to({expiring(1, 10), plain("t"), expiring(2, 100)});
    at.wait(90s);
    const auto back = at.connect(lasting());
    EXPECT_EQ(back.got(), packets{expiring(2, 10)});
    at.wait(200s);
    EXPECT_THAT(back.answer_to({mqtt::subscribe{1, {{"other"}}}}), SizeIs(1));
    back.link.close();
    at.wait(101s);
    EXPECT_FALSE(at.connect(lasting()).welcome.session_present);
  });
}

TEST(the_broker, publishes_a_will_after_its_delay_or_with_its_session_unless_the_client_is_back) {
  with_broker({}, [](simulated_broker& at) {
    const auto watcher = at.connect().subscribed({{"will"}});
    const auto with_will = [](std::uint32_t delay, std::uint32_t expiry) {
      mqtt::connect request = lasting(expiry);
      request.will = plain("will");
      request.will->properties.add(property::will_delay_interval, delay);
      return request;
    };
    for (const mqtt::connect& each : {with_will(10, 100), with_will(100, 10)}) {
      at.connect(each).link.abort();
      at.wait(9s);
      EXPECT_THAT(watcher.got(), IsEmpty());
      at.wait(2s);
      EXPECT_EQ(watcher.got(), packets{plain("will")});
    }
    at.connect(with_will(10, 100)).link.abort();
    at.connect(with_will(0, 100)).link.close();
    at.wait(200s);
    EXPECT_THAT(watcher.got(), IsEmpty());

    at.connect(with_will(0, 100));
    at.connect(with_will(0, 100)).answer_to({mqtt::disconnect{reason::disconnect_with_will}});
    EXPECT_EQ(watcher.got(), (packets{plain("will"), plain("will")}));
  });
}

TEST(the_broker, publishes_the_will_of_a_client_that_outlasts_its_keep_alive) {
  with_broker({}, [](simulated_broker& at) {
    const auto watcher = at.connect().subscribed({{"will"}});
    const auto silent = at.connect({.keep_alive = 10, .will = plain("will")});
    at.wait(100s);
    const write_hold hold = silent.link.hold_writes();
    const read_pause pause = silent.link.pause_reading();
    EXPECT_THAT(watcher.got(), IsEmpty());
    at.wait(17s);
    EXPECT_EQ(watcher.got(), packets{plain("will")});
    silent.link.abort();
  });
}

TEST(the_broker, ends_a_session_that_is_too_far_behind_and_serves_the_others) {
  with_broker({.backlog_for_qos_0 = 1000, .backlog = 2000}, [](simulated_broker& at) {
    at.connect(lasting()).subscribed({{"t", qos::at_least_once}}).link.close();
    const auto stuck = at.connect().subscribed({{"t", qos::at_least_once}});
    const auto quick = at.connect().subscribed({{"t", qos::at_least_once}});
    const auto writer = at.connect();
    for (std::uint16_t id = 1; id < 20; ++id) {
      EXPECT_EQ(writer.answer_to({sure(id)}), packets{mqtt::puback{.id = id}});
      EXPECT_EQ(quick.got(), packets{sure(id)});
      quick.link.write(mqtt::puback{.id = id});
    }
    EXPECT_EQ(stuck.got().back(), packet(mqtt::disconnect{reason::quota_exceeded}));
    EXPECT_FALSE(at.connect(lasting()).welcome.session_present);
  });
}

/// Its client is away, and it keeps what is published to `topic`.
void leave_session(simulated_broker& at, const std::string& client_id, const std::string& topic) {
  mqtt::connect request = lasting();
  request.client_id = client_id;
  at.connect(request).subscribed({{topic, qos::at_least_once}}).answer_to({mqtt::disconnect()});
}

/// Nothing if the session has ended.
std::optional<std::size_t> messages_kept_for(simulated_broker& at, const std::string& client_id) {
  mqtt::connect request = lasting();
  request.client_id = client_id;
  const auto back = at.connect(request);
  return back.welcome.session_present ? std::optional(back.got().size()) : std::nullopt;
}

void publish_10_kb(simulated_broker& at, std::string_view topic, std::size_t count) {
  mqtt::publish message = sure(1, std::string(10'000, 'x'));
  message.topic = topic;
  EXPECT_THAT(at.connect().answer_to(packets(count, message)), SizeIs(count));
}

TEST(the_broker, ends_the_largest_session_when_all_together_keep_too_much) {
  with_broker({.memory = 100'000}, 1, [](simulated_broker& at) {
    for (const char* name : {"a", "b", "c"}) leave_session(at, name, name);
    publish_10_kb(at, "a", 3);
    publish_10_kb(at, "b", 5);
    publish_10_kb(at, "c", 4);
    EXPECT_EQ(messages_kept_for(at, "a"), 3U);
    EXPECT_EQ(messages_kept_for(at, "b"), std::nullopt);
    EXPECT_EQ(messages_kept_for(at, "c"), 4U);
  });
}

TEST(the_broker, counts_a_message_once_for_all_sessions_and_only_until_they_have_it) {
  with_broker({.memory = 100'000}, 1, [](simulated_broker& at) {
    for (const char* name : {"a", "b", "c"}) leave_session(at, name, "t");
    publish_10_kb(at, "t", 8);
    for (const char* name : {"a", "b", "c"}) {
      EXPECT_EQ(messages_kept_for(at, name), 8U);
      at.connect({.client_id = name});
    }
    const auto reader = at.connect().subscribed({{"t", qos::at_least_once}});
    for (std::uint16_t id = 1; id < 20; ++id) {
      publish_10_kb(at, "t", 1);
      EXPECT_THAT(reader.got(), SizeIs(1));
      EXPECT_THAT(reader.answer_to({mqtt::puback{.id = id}}), IsEmpty());
    }
  });
}

TEST(the_broker, counts_filters_and_wills_towards_its_memory) {
  with_broker({.memory = 50'000}, 1, [](simulated_broker& at) {
    const packets expelled{mqtt::disconnect{reason::quota_exceeded}};
    const auto modest = at.connect();
    for (const char each : std::string_view("abc")) {
      const std::string filter(15'000, each);
      EXPECT_THAT(modest.answer_to({mqtt::subscribe{1, {{filter}}}, mqtt::unsubscribe{2, {filter}}}),
                  SizeIs(2));
    }
    EXPECT_EQ(at.connect().answer_to({mqtt::subscribe{1, {{std::string(30'000, 'x')}}}}).back(), expelled[0]);
    EXPECT_EQ(at.connect({.will = plain("w", std::string(60'000, 'x'))}).got(), expelled);
    EXPECT_TRUE(modest.link.is_open());
  });
}

TEST(the_broker, refuses_what_it_does_not_have_in_the_protocols_way) {
  with_broker({.packet = 200, .subscriptions = 1}, [](simulated_broker& at) {
    const auto farewell_to = [&](const packet& any) {
      return std::get<mqtt::disconnect>(at.connect().answer_to({any}).at(0)).reason;
    };
    mqtt::publish exactly_once = sure(1);
    exactly_once.qos = qos::exactly_once;
    EXPECT_EQ(farewell_to(exactly_once), reason::qos_not_supported);
    EXPECT_EQ(farewell_to(mqtt::pubrel{.id = 1}), reason::protocol_error);
    EXPECT_EQ(farewell_to(mqtt::subscribe{1, {{"$share/g/t"}}}), reason::shared_subscriptions_not_supported);
    EXPECT_EQ(farewell_to(mqtt::subscribe{1, {{"t"}}, {{property::subscription_identifier, 1}}}),
              reason::subscription_identifiers_not_supported);
    EXPECT_EQ(at.connect({.properties = {{property::authentication_method, "m"}}}).welcome.reason,
              reason::bad_authentication_method);
    EXPECT_EQ(at.connect({.will = mqtt::publish{.topic = "w", .qos = qos::exactly_once}}).welcome.reason,
              reason::qos_not_supported);
    EXPECT_EQ(at.connect().answer_to(
                  {mqtt::subscribe{1, {{std::string(64, '/')}, {"a", qos::exactly_once}, {"b"}}}}),
              (packets{mqtt::suback{
                  1, {reason::topic_filter_invalid, reason::granted_qos_1, reason::quota_exceeded}}}));

    const auto old = at.connect({.version = v3});
    EXPECT_EQ(old.answer_to({mqtt::subscribe{1, {{"$share/g/t"}}}}),
              (packets{mqtt::suback{1, {reason::unspecified_error}}}));
    EXPECT_THAT(old.answer_to({exactly_once}), IsEmpty());
    EXPECT_FALSE(old.link.is_open());

    const mqtt::properties said = at.connect().welcome.properties;
    EXPECT_EQ(said.find(property::maximum_qos), 1);
    EXPECT_EQ(said.find(property::maximum_packet_size), 200);
    EXPECT_EQ(said.find(property::shared_subscription_available), false);
    EXPECT_EQ(said.find(property::subscription_identifier_available), false);
  });
}

TEST(the_broker, assigns_an_identifier_that_finds_the_session_again_and_bounds_absent_clients) {
  with_broker({.absent_clients = 1}, [](simulated_broker& at) {
    mqtt::connect request = lasting();
    request.client_id.clear();
    std::vector<std::string> assigned;
    for (int loop = 0; loop < 3; ++loop) {
      const auto first = at.connect(request);
      assigned.emplace_back(first.welcome.properties.find(property::assigned_client_identifier).value());
      first.answer_to({mqtt::disconnect()});
    }
    EXPECT_EQ(at.connect(request).welcome.reason, reason::quota_exceeded);
    for (const std::string& each : assigned) {
      request.client_id = each;
      EXPECT_TRUE(at.connect(request).welcome.session_present);
    }
  });
}

TEST(the_broker, skips_a_message_that_the_client_says_is_too_large_and_tells_it_of_a_shutdown) {
  with_broker({}, [](simulated_broker& at) {
    const auto small = at.connect({.properties = {{property::maximum_packet_size, 50}}}).subscribed({{"t"}});
    at.connect().answer_to({plain("t", std::string(45, 'x')), plain("t", std::string(44, 'x'))});
    at.shut_down();
    EXPECT_EQ(small.got(),
              (packets{plain("t", std::string(44, 'x')), mqtt::disconnect{reason::server_shutting_down}}));
  });
}

}  // namespace
}  // namespace sluice::test::broker_test
