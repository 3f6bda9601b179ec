// What CONNECT and CONNACK settle: keep-alive, sizes, aliases and authentication.

#include "mqtt/wired.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::terms_test {
namespace {

mqtt::publish aliased(std::string_view topic, std::uint16_t alias) {
  return {.topic = topic, .properties = {{property::topic_alias, alias}}};
}

TEST(mqtt_keep_alive, has_a_server_answer_pings_and_give_up_after_one_and_a_half_periods) {
  for (const mqtt::version spoken : {v3, v5}) {
    wired server(side::server, spoken);
    server.open({.keep_alive = 8});
    for (int turn = 0; turn < 3; ++turn) {
      server.peer.advance(11'990ms);
      server.receive({mqtt::pingreq()});
      EXPECT_EQ(server.sent(), packets{mqtt::pingresp()});
    }
    server.peer.advance(13'100ms);
    server.expect_failure(reason::keep_alive_timeout);
  }
}

TEST(mqtt_keep_alive, does_not_run_when_it_is_zero_or_during_our_own_pause) {
  wired off(side::server);
  off.open({.keep_alive = 0});
  wired paused(side::server);
  read_pause pause = paused.open({.keep_alive = 8}).peer.channel().pause_reading();
  paused.peer.advance(100'500ms);
  pause.release();
  paused.peer.advance(11'990ms);
  EXPECT_TRUE(paused.peer.channel().is_open());
  paused.peer.advance(2s);
  EXPECT_FALSE(paused.peer.channel().is_open());
  EXPECT_TRUE(off.peer.channel().is_open());
}

TEST(mqtt_keep_alive, has_a_client_ping_within_the_servers_period_and_give_up_a_period_later) {
  wired client(side::client);
  client.open({.keep_alive = 600}, {.properties = {{property::server_keep_alive, 8}}});
  for (int turn = 0; turn < 5; ++turn) {
    std::chrono::seconds waited{};
    for (; client.peer.sent() != hex("c0 00") && waited < 9s; ++waited) client.peer.advance(1s);
    EXPECT_GE(waited, 6s);
    EXPECT_LE(waited, 8s);
    if (turn < 4) client.receive({mqtt::pingresp()});
  }
  client.peer.advance(7s);
  EXPECT_TRUE(client.peer.channel().is_open());
  client.peer.advance(2s);
  EXPECT_EQ(client.next_error(), reason::keep_alive_timeout);
}

TEST(mqtt_keep_alive, finds_a_dead_server_for_a_client_that_only_publishes) {
  wired client(side::client);
  client.open({.keep_alive = 8});
  for (int second = 0; second < 18 && client.peer.channel().is_open(); ++second) {
    client.write({mqtt::publish{.topic = "a"}});
    client.peer.advance(1s);
  }
  EXPECT_EQ(client.next_error(), reason::keep_alive_timeout);
}

TEST(mqtt_opening, times_out_after_30_s_however_the_peer_trickles) {
  for (const side ours : {side::server, side::client}) {
    wired end(ours);
    if (ours == side::client) end.write({mqtt::connect()});
    end.peer.receive(hex(ours == side::server ? "10 7f" : "20 7f"));
    for (int second = 0; second < 29; ++second) {
      end.peer.advance(1s);
      end.peer.receive("x");
    }
    EXPECT_TRUE(end.peer.channel().is_open());
    end.peer.advance(2s);
    EXPECT_EQ(end.next_error(), std::errc::timed_out);
  }
}

TEST(the_mqtt_handshake, has_no_timeout_only_with_the_longest_duration) {
  wired patient(side::server, v5, {.handshake_timeout = duration::max()});
  patient.peer.advance(24h);
  EXPECT_TRUE(patient.peer.channel().is_open());
  EXPECT_EQ(thrown_by([] { mqtt::server_codec({.handshake_timeout = {}}); }), std::errc::invalid_argument);
}

TEST(mqtt_sizes, are_announced_and_an_announced_one_is_the_limit) {
  wired client(side::client, v5, {.max_packet = 100});
  client.write({mqtt::connect()});
  EXPECT_EQ(client.sent(), (packets{mqtt::connect{.properties = {{property::maximum_packet_size, 100}}}}));

  wired server(side::server);
  server.open({}, {.properties = {{property::maximum_packet_size, 10}}}).peer.receive(hex("30 09"));
  server.expect_failure(reason::packet_too_large);
}

TEST(mqtt_sizes, of_the_peer_cost_a_packet_its_diagnostics_and_fail_a_message) {
  const mqtt::publish large{.topic = "a", .payload = std::string(15, 'x')};
  for (const bool is_prepared : {false, true}) {
    wired server(side::server);
    server.open({.properties = {{property::maximum_packet_size, 20}}});
    server.write(
        {mqtt::puback{1, reason::not_authorized, {{property::reason_string, std::string(20, 'x')}}}});
    is_prepared ? server.peer.channel().write(mqtt::prepared(large)) : server.write({large});
    EXPECT_EQ(server.sent(), (packets{mqtt::puback{1, reason::not_authorized}}));
    EXPECT_EQ(server.next_error(), reason::packet_too_large);
  }
}

TEST(mqtt_aliases, are_replaced_by_their_topics) {
  wired server(side::server);
  server.open({}, {.properties = {{property::topic_alias_maximum, 2}}});
  server.receive({aliased("a", 2), aliased("", 2), aliased("b", 2), aliased("", 2)});
  const mqtt::publish a{.topic = "a"};
  const mqtt::publish b{.topic = "b"};
  EXPECT_EQ(server.read(), (packets{a, a, b, b}));
  server.receive({aliased("", 1)});
  server.expect_failure(reason::protocol_error);
}

TEST(mqtt_aliases, stay_within_the_maximum_in_both_directions) {
  wired client(side::client);
  client.open({.properties = {{property::topic_alias_maximum, 1}}}).receive({aliased("a", 2)});
  client.expect_failure(reason::topic_alias_invalid);

  wired server(side::server);
  server.open({.properties = {{property::topic_alias_maximum, 1}}}).write({aliased("a", 1), aliased("a", 2)});
  EXPECT_EQ(server.sent(), packets{aliased("a", 1)});
  EXPECT_EQ(server.next_error(), reason::topic_alias_invalid);
}

TEST(mqtt_authentication, goes_back_and_forth_before_and_after_the_connack) {
  const mqtt::properties method{{property::authentication_method, "m"}};
  const mqtt::auth step{reason::continue_authentication, method};
  wired server(side::server);
  server.receive({mqtt::connect{.properties = method}});
  server.write({step});
  server.receive({step, mqtt::auth{reason::reauthenticate, method}});
  EXPECT_EQ(server.read(), (packets{mqtt::connect{.properties = method}, step}));
  server.write({mqtt::connack{.properties = method}});
  EXPECT_EQ(server.read(), (packets{mqtt::auth{reason::reauthenticate, method}}));
  server.write({mqtt::auth{reason::success, method}});
  EXPECT_EQ(server.sent().size(), 3U);
  server.receive({mqtt::auth{reason::reauthenticate, {{property::authentication_method, "other"}}}});
  server.expect_failure(reason::protocol_error);
}

TEST(mqtt_authentication, lets_nothing_else_through_while_it_lasts) {
  const mqtt::properties method{{property::authentication_method, "m"}};
  wired server(side::server);
  server.receive({mqtt::connect{.properties = method}, mqtt::publish{.topic = "a"}});
  server.write({mqtt::auth{reason::continue_authentication, method}});
  EXPECT_EQ(server.read().size(), 1U);
  EXPECT_EQ(std::get<mqtt::connack>(server.sent().at(1)).reason, reason::protocol_error);
}

TEST(mqtt_sides, may_not_say_what_is_the_others_or_goes_against_the_connect) {
  const mqtt::disconnect keeps_session{.properties = {{property::session_expiry_interval, 1}}};
  const mqtt::publish identified{.topic = "a", .properties = {{property::subscription_identifier, 1}}};
  for (const packet& each : packets{keeps_session, identified}) {
    wired server(side::server);
    server.open().receive({each});
    server.expect_failure(reason::protocol_error);
  }
  for (const packet& each : packets{keeps_session, mqtt::disconnect{reason::disconnect_with_will}}) {
    wired client(side::client);
    client.open({.properties = {{property::session_expiry_interval, 1}}}).receive({each});
    client.expect_failure(reason::protocol_error);
  }
  wired client(side::client);
  client.open({.clean_start = true}, {.session_present = true});
  EXPECT_EQ(client.next_error(), reason::protocol_error);
}

}  // namespace
}  // namespace sluice::test::terms_test
