#include <thread>

#include <sluice/testing/split_checker.hpp>

#include "mqtt/wired.hpp"
#include "support/peer.hpp"
#include "support/thrown_by.hpp"

namespace sluice::test::codec_test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

mqtt::publish hello() { return {.topic = "a/b", .payload = "hello"}; }

/// Goes on after a packet that is too large.
struct forgiving final : handler {
  void on_error(context& ctx, const error& failure) override {
    failure == reason::packet_too_large ? ctx.pass(std::string("too large")) : ctx.pass_error(failure);
  }
};

/// What a server reads behind the CONNECT, each packet as its bytes.
std::vector<std::string> at_every_split(mqtt::version spoken, const std::string& stream) {
  return testing::check_splits(
      [spoken](pipeline& p) {
        p.add(mqtt::server_codec({.max_packet = 140}));
        p.add(packet_recorder([spoken](context& ctx, const packet& any) {
          if (std::holds_alternative<mqtt::connect>(any)) return ctx.write(mqtt::connack());
          ctx.pass(wire_of({any}, spoken));
        }));
        p.add(forgiving());
      },
      wire_of({mqtt::connect{.version = spoken}}) + stream);
}

class mqtt_codec : public ::testing::TestWithParam<mqtt::version> {};
INSTANTIATE_TEST_SUITE_P(in, mqtt_codec, ::testing::Values(v3, v5), name_of_version);

TEST_P(mqtt_codec, reads_alike_wherever_reads_end_and_skips_a_large_packet_for_a_handler_that_goes_on) {
  const std::size_t most = GetParam() == v5 ? 132 : 133;
  const auto wire = [&](const packet& any) { return wire_of({any}, GetParam()); };
  const std::string at_limit = wire(mqtt::publish{.topic = "é", .payload = std::string(most, 'x')});
  const std::string too_large = wire(mqtt::publish{.topic = "é", .payload = std::string(most + 1, 'x')});
  const std::string subscribe = wire(mqtt::subscribe{1, {{"a/#"}}});
  ASSERT_EQ(at_limit.size(), 140U);
  EXPECT_THAT(at_every_split(GetParam(), at_limit + too_large + hex("c0 00") + subscribe + hex("30 05 00")),
              ElementsAre(at_limit, "too large", subscribe, HasSubstr("ended 3 bytes into a message")));
  EXPECT_THAT(at_every_split(GetParam(), subscribe + hex("30 04 0001 ff 00") + subscribe),
              ElementsAre(subscribe, HasSubstr("not UTF-8")));
  EXPECT_THAT(at_every_split(GetParam(), hex("e0 00") + subscribe), ElementsAre(hex("e0 00")));
}

TEST_P(mqtt_codec, refuses_a_packet_over_16_mib_by_its_header) {
  for (const side ours : {side::server, side::client}) {
    wired end(ours, GetParam());
    end.open().peer.receive(hex("30 fcffff07"));
    end.expect_failure(reason::packet_too_large);
  }
}

TEST_P(mqtt_codec, ends_the_connection_at_a_bad_packet_even_if_a_handler_takes_the_error) {
  struct tolerant final : handler {
    void on_error(context& /*ctx*/, const error& /*failure*/) override {}
  };
  wired server(side::server, GetParam());
  server.open().peer.pipeline().add(tolerant());
  server.peer.receive(hex("c1 00") + wire_of({hello()}, GetParam()));
  EXPECT_THAT(server.read(), IsEmpty());
  EXPECT_EQ(server.sent_end(), output_end::reset);
}

TEST_P(mqtt_codec, refuses_a_packet_out_of_turn_by_its_first_byte) {
  for (const char* first : {"10", "20", "90", "b0", "d0", "f0"}) {
    wired server(side::server, GetParam());
    server.open().peer.receive(hex(first));
    server.expect_failure(reason::protocol_error);
  }
  for (const char* first : {"10", "20", "82", "a2", "c0", "f0"}) {
    wired client(side::client, GetParam());
    client.open().peer.receive(hex(first));
    client.expect_failure(reason::protocol_error);
  }
  wired fresh(side::server, GetParam());
  fresh.peer.receive(hex("30"));
  EXPECT_EQ(fresh.next_error(), reason::protocol_error);
  EXPECT_EQ(fresh.peer.sent(), "");
}

TEST_P(mqtt_codec, reads_nothing_behind_a_connect_until_it_is_accepted) {
  const mqtt::connect request{.version = GetParam()};
  for (const reason answer : {reason::success, reason::not_authorized}) {
    wired server(side::server, GetParam());
    server.receive({request, hello()});
    server.peer.advance(1h);
    EXPECT_EQ(server.read(), packets{request});
    server.write({mqtt::connack{.reason = answer}});
    EXPECT_EQ(server.read(), is_failure(answer) ? packets() : packets{hello()});
    EXPECT_EQ(std::get<mqtt::connack>(server.sent().at(0)).reason, answer);
    EXPECT_EQ(server.sent_end(), is_failure(answer) ? output_end::fin : output_end::none);
  }
}

TEST_P(mqtt_codec, fails_a_write_that_is_malformed_or_out_of_turn_and_sends_nothing) {
  for (const packet& each :
       packets{mqtt::publish{.topic = "#"}, mqtt::connack(), mqtt::subscribe{1, {{"a"}}}, mqtt::puback()}) {
    wired server(side::server, GetParam());
    server.open().write({each});
    EXPECT_EQ(server.next_error().category(), mqtt::error_category());
    EXPECT_EQ(server.peer.sent(), "");
  }
  wired client(side::client, GetParam());
  client.write({hello()});
  EXPECT_EQ(client.next_error(), reason::protocol_error);
}

TEST_P(mqtt_codec, reads_and_writes_each_step_of_a_delivery) {
  const packets steps{mqtt::puback{.id = 1}, mqtt::pubrec{.id = 0x100}, mqtt::pubrel{.id = 0x1234},
                      mqtt::pubcomp{.id = 0xffff}};
  wired server(side::server, GetParam());
  server.open().receive(steps);
  EXPECT_EQ(server.read(), steps);
  server.write(steps);
  EXPECT_EQ(server.sent(), steps);
}

TEST_P(mqtt_codec, refuses_a_step_with_wrong_flags_or_no_identifier) {
  for (const auto& [spelt, why] :
       {std::pair("42 02 0001", reason::malformed_packet), std::pair("60 02 0001", reason::malformed_packet),
        std::pair("40 02 0000", reason::protocol_error)}) {
    wired server(side::server, GetParam());
    server.open().peer.receive(hex(spelt));
    server.expect_failure(why);
  }
}

TEST_P(mqtt_codec, writes_a_message_of_any_size_alike_whether_it_is_prepared_or_not) {
  wired server(side::server, GetParam());
  server.open();
  for (const std::size_t size : {0U, 100U, 498U, 499U, 500U, 501U, 505U, 506U, 5000U, 70'000U}) {
    mqtt::publish message{
        .topic = "a/b", .payload = patterned_bytes(size), .properties = {{property::content_type, "t"}}};
    const mqtt::prepared shared(message);
    EXPECT_EQ(shared.to_publish(), message);
    for (const mqtt::delivery how :
         {mqtt::delivery{}, {.retain = true}, {qos::at_least_once, 7, false, true}}) {
      message.qos = how.qos, message.id = how.id, message.retain = how.retain, message.dup = how.dup;
      server.write({message});
      server.peer.channel().write(shared.sent_as(how));
      const std::string expected = wire_of({message}, GetParam());
      EXPECT_TRUE(server.peer.sent() == expected + expected) << size;
      EXPECT_EQ(shared.sent_as(how).packet_size(GetParam()), expected.size());
    }
  }
  EXPECT_EQ(thrown_by([] { mqtt::prepared({.topic = "+"}); }), reason::topic_name_invalid);
}

TEST_P(mqtt_codec, gives_views_of_the_read_and_stops_for_a_pause) {
  wired server(side::server, GetParam());
  const bytes input = bytes::copy_of(wire_of({hello(), hello()}, GetParam()));
  read_pause pause;
  server.open().peer.pipeline().add_after(*server.peer.pipeline().find_context<mqtt::codec>(),
                                          [&, is_first = true](context& ctx, mqtt::publish message) mutable {
                                            ctx.pass(std::move(message));
                                            if (std::exchange(is_first, false)) pause = ctx.pause_reading();
                                          });
  server.peer.receive(input.share());
  const packets first = server.read();
  ASSERT_EQ(first, packets{hello()});
  EXPECT_EQ(std::get<mqtt::publish>(first[0]).topic.data(), input.data() + 4);
  EXPECT_EQ(std::get<mqtt::publish>(first[0]).payload.data(), input.data() + (input.size() / 2) - 5);
  pause.release();
  EXPECT_EQ(server.read(), packets{hello()});
}

TEST_P(mqtt_codec, has_a_client_say_disconnect_when_it_closes_but_not_when_it_fails) {
  wired closing(side::client, GetParam());
  closing.open().peer.channel().close();
  EXPECT_EQ(closing.sent(), packets{mqtt::disconnect()});

  wired failing(side::client, GetParam());
  failing.open().peer.channel().fail(error(errc::aborted, "test"));
  EXPECT_THAT(failing.sent(), IsEmpty());

  wired with_will(side::client, GetParam());
  with_will.open().write({mqtt::disconnect{reason::disconnect_with_will}});
  EXPECT_EQ(with_will.sent(),
            GetParam() == v5 ? packets{mqtt::disconnect{reason::disconnect_with_will}} : packets());
  EXPECT_EQ(with_will.sent_end(), output_end::fin);
}

TEST_P(mqtt_codec, closes_after_the_peers_disconnect_once_the_replies_are_out) {
  wired server(side::server, GetParam());
  work_token work = server.open().peer.channel().begin_work();
  server.receive({mqtt::disconnect()});
  EXPECT_EQ(server.read(), packets{mqtt::disconnect()});
  server.write({mqtt::puback{.id = 1}});
  work.release();
  EXPECT_EQ(server.sent(), packets{mqtt::puback{.id = 1}});
  EXPECT_EQ(server.sent_end(), output_end::fin);
}

TEST(mqtt_server, refuses_a_bad_connect_as_its_version_would) {
  const auto answer_to = [](std::string_view spelt) {
    wired server(side::server);
    server.peer.receive(hex(spelt));
    EXPECT_EQ(server.sent_end(), output_end::reset);
    return server.peer.sent();
  };
  EXPECT_EQ(answer_to("10 0e 0006 'MQIsdp' 03 02 0000 0000"), hex("20 02 00 01"));
  EXPECT_EQ(answer_to("10 0c 0004 'MQTT' 04 00 0000 0000"), hex("20 02 00 02"));
  EXPECT_EQ(answer_to("10 0c 0004 'MQTT' 04 03 0000 0000"), "");
  EXPECT_EQ(
      std::get<mqtt::connack>(decoded_from(answer_to("10 0d 0004 'MQTT' 05 03 0000 00 0000")).value()).reason,
      reason::malformed_packet);
}

TEST(mqtt_client, understands_a_server_that_has_only_3_1_1) {
  wired client(side::client);
  client.write({mqtt::connect()});
  client.peer.sent();
  client.peer.receive(hex("20 02 00 01"));
  EXPECT_EQ(client.read(), packets{mqtt::connack{.reason = reason::unsupported_protocol_version}});
  EXPECT_THAT(client.sent(), IsEmpty());
  EXPECT_EQ(client.sent_end(), output_end::fin);
}

TEST(mqtt_news, behind_a_disconnect_from_another_thread_does_not_spoil_the_close) {
  for (const bool is_from_afar : {false, true}) {
    wired end(side::server);
    const channel client = end.open().peer.channel();
    std::thread([&] {
      client.write(mqtt::disconnect());
      if (is_from_afar) client.write_if_open(hello());
    }).join();
    if (!is_from_afar) client.write_if_open(hello());
    EXPECT_EQ(end.sent(), packets{mqtt::disconnect()});
    EXPECT_FALSE(end.next_error());
    EXPECT_EQ(end.sent_end(), output_end::fin);
  }
}

}  // namespace
}  // namespace sluice::test::codec_test
