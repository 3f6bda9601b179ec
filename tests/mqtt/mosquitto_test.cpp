// The codec as a client of a real broker.

#include <filesystem>
#include <fstream>

#include <sluice/bootstrap/client_bootstrap.hpp>

#include "faults/child_process.hpp"
#include "mqtt/recorder.hpp"
#include "mqtt/samples.hpp"
#include "support/scratch_folder.hpp"
#include "support/test_server.hpp"

namespace sluice::test::mosquitto_test {
namespace {

struct client {
  template <class Packet>
  Packet next() {
    return std::get<Packet>(inbox->take());
  }

  template <class Answer>
  Answer ask(const packet& request) {
    write_packet(link, request);
    return next<Answer>();
  }

  std::shared_ptr<mailbox<packet>> inbox = std::make_shared<mailbox<packet>>();
  channel link = {};
  mqtt::connack welcome = {};
};

class mqtt_with_mosquitto : public ::testing::TestWithParam<mqtt::version> {
 protected:
  static constexpr const char* program = "/usr/sbin/mosquitto";

  void SetUp() override {
    if (!std::filesystem::exists(program)) GTEST_SKIP() << "mosquitto is not installed";
    const std::string settings = folder_ / "settings";
    // The user matters only to root, who would otherwise become one that cannot enter the folder.
    std::ofstream(settings) << "listener 0 " << socket_path()
                            << "\nallow_anonymous true\nuser root\nlog_dest none\n";
    mosquitto_.emplace([&] { execl(program, program, "-c", settings.c_str(), nullptr); });
    loops_.emplace(1);
  }

  client connected(mqtt::connect request = {}) {
    client made;
    const auto bootstrap = client_bootstrap(*loops_).pipeline([inbox = made.inbox](pipeline& p) {
      p.add(mqtt::client_codec());
      p.add(packet_recorder([inbox](context& /*ctx*/, packet any) { inbox->put(std::move(any)); }));
    });
    EXPECT_TRUE(eventually([&] {
      made.link = outcome_of(bootstrap.connect("unix:" + socket_path())).value_or(channel());
      return static_cast<bool>(made.link);
    }));
    request.version = GetParam();
    made.welcome = made.ask<mqtt::connack>(request);
    EXPECT_EQ(made.welcome.reason, reason::success);
    return made;
  }

  /// What arrives of these properties.
  static mqtt::properties if_spoken(const mqtt::properties& all) {
    return GetParam() == v5 ? all : mqtt::properties();
  }

 private:
  std::string socket_path() const { return folder_ / "socket"; }

  scratch_folder folder_;
  std::optional<child_process> mosquitto_;
  std::optional<loop_group> loops_;
};
INSTANTIATE_TEST_SUITE_P(in, mqtt_with_mosquitto, ::testing::Values(v3, v5), name_of_version);

TEST_P(mqtt_with_mosquitto, carries_messages_at_every_qos) {
  client reader = connected({.user_name = "user", .password = "word"});
  client writer = connected();
  EXPECT_EQ(reader.ask<mqtt::suback>(mqtt::subscribe{1, {{"é/+", qos::exactly_once}, {"other"}}}),
            (mqtt::suback{1, {reason::granted_qos_2, reason::success}}));
  const mqtt::properties all{{property::payload_is_utf8, false},  {property::content_type, "text/plain"},
                             {property::response_topic, "reply"}, {property::correlation_data, "\xff"},
                             {property::user, {"a", "1"}},        {property::user, {"a", "2"}}};
  for (const qos level : {qos::at_most_once, qos::at_least_once, qos::exactly_once}) {
    const std::uint16_t id = std::to_underlying(level);
    const std::string payload = patterned_bytes(std::size_t{id} * 100'000);
    writer.link.write(
        mqtt::publish{.topic = "é/x", .payload = payload, .qos = level, .id = id, .properties = all});
    if (level == qos::at_least_once) {
      EXPECT_EQ(writer.next<mqtt::puback>().id, id);
    } else if (level == qos::exactly_once) {
      EXPECT_EQ(writer.ask<mqtt::pubcomp>(mqtt::pubrel{.id = writer.next<mqtt::pubrec>().id}).id, id);
    }
    const auto got = reader.next<mqtt::publish>();
    EXPECT_TRUE(got.topic == "é/x" && got.payload == payload && got.qos == level);
    EXPECT_EQ(got.properties, if_spoken(all));
    if (level == qos::at_least_once) reader.link.write(mqtt::puback{.id = got.id});
    if (level == qos::exactly_once)
      reader.link.write(mqtt::pubcomp{.id = reader.ask<mqtt::pubrel>(mqtt::pubrec{.id = got.id}).id});
  }
  EXPECT_EQ(reader.ask<mqtt::unsuback>(mqtt::unsubscribe{2, {"é/+", "never"}}).reasons,
            (GetParam() == v5 ? std::vector{reason::success, reason::no_subscription_existed}
                              : std::vector<reason>()));
}

TEST_P(mqtt_with_mosquitto, has_a_will_published_after_an_abort_but_not_after_a_close) {
  const mqtt::properties typed{{property::content_type, "t"}};
  client watcher = connected();
  watcher.ask<mqtt::suback>(mqtt::subscribe{1, {{"will"}}});
  const client closing = connected({.will = mqtt::publish{.topic = "will", .payload = "closed"}});
  closing.link.close();
  value_of(closing.link.closed());
  connected({.will = mqtt::publish{.topic = "will", .payload = "aborted", .properties = typed}}).link.abort();
  EXPECT_EQ(packet(watcher.next<mqtt::publish>()),
            packet(mqtt::publish{.topic = "will", .payload = "aborted", .properties = if_spoken(typed)}));
}

TEST_P(mqtt_with_mosquitto, resumes_a_session_and_gets_a_retained_message_and_a_pong) {
  struct pong_notes final : observer<mqtt::pingresp> {
    void on_event(context& /*ctx*/, const mqtt::pingresp& answer) override { inbox->put(answer); }
    std::shared_ptr<mailbox<packet>> inbox;
  };
  const mqtt::connect lasting{
      .client_id = "kept", .clean_start = false, .properties = {{property::session_expiry_interval, 60}}};
  client first = connected(lasting);
  EXPECT_FALSE(first.welcome.session_present);
  first.ask<mqtt::puback>(
      mqtt::publish{.topic = "r", .payload = "x", .qos = qos::at_least_once, .id = 1, .retain = true});
  client second = connected(lasting);
  EXPECT_TRUE(second.welcome.session_present);
  second.ask<mqtt::suback>(mqtt::subscribe{1, {{"#"}}});
  EXPECT_EQ(packet(second.next<mqtt::publish>()),
            packet(mqtt::publish{.topic = "r", .payload = "x", .retain = true}));

  pong_notes notes;
  notes.inbox = second.inbox;
  second.link.pipeline().add(notes);
  second.ask<mqtt::pingresp>(mqtt::pingreq());
}

}  // namespace
}  // namespace sluice::test::mosquitto_test
