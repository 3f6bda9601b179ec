// A whole program as the manual has one written: a server that relays at QoS 0, and two clients that ask and
// answer through it.

#include <gmock/gmock.h>

#include <set>

#include <sluice/bootstrap/client_bootstrap.hpp>
#include <sluice/mqtt.hpp>

#include "support/test_server.hpp"

namespace sluice::test::relay_test {
namespace {

using subscribers = mqtt::subscription_tree<std::uint64_t, channel>;

class relay final : public reader<mqtt::connect, mqtt::subscribe, mqtt::publish> {
 public:
  explicit relay(subscribers& all) : all_(&all) {}

  void on_read(context& ctx, mqtt::connect /*request*/) override {
    ctx.write(mqtt::connack{.properties = {{mqtt::property::maximum_qos, 0}}});
  }

  void on_read(context& ctx, mqtt::subscribe request) override {
    mqtt::suback answer{.id = request.id};
    for (const mqtt::subscription& each : request.subscriptions) {
      const bool is_valid = all_->add(each.filter, ctx.channel().id(), ctx.channel()).has_value();
      if (is_valid) filters_.insert(each.filter);
      answer.reasons.push_back(is_valid ? granted(mqtt::qos::at_most_once)
                                        : mqtt::reason::topic_filter_invalid);
    }
    ctx.write(std::move(answer));
  }

  void on_read(context& /*ctx*/, mqtt::publish message) override {
    const mqtt::prepared once(message);
    all_->for_each_match(once.topic(), [&](std::uint64_t /*id*/, const channel& client) {
      if (client.queued_bytes() < std::size_t{1} << 20) client.write_if_open(once.sent_as({}));
    });
  }

  void on_inactive(context& ctx) override {
    for (const std::string& filter : filters_) all_->remove(filter, ctx.channel().id());
  }

 private:
  subscribers* all_;
  std::set<std::string> filters_;
};

/// Subscribes to its name, answers what has a response topic, and reports all else.
struct member final : reader<mqtt::connack, mqtt::suback, mqtt::publish> {
  member(std::string own_name, mailbox<std::string>& to) : name(std::move(own_name)), reports(&to) {}

  void on_active(context& ctx) override { ctx.write(mqtt::connect{.client_id = name}); }
  void on_read(context& ctx, mqtt::connack /*answer*/) override {
    ctx.write(mqtt::subscribe{.id = 1, .subscriptions = {{name + "/#"}}});
  }
  void on_read(context& /*ctx*/, mqtt::suback /*answer*/) override { reports->put(name + " is there"); }
  void on_read(context& ctx, mqtt::publish message) override {
    const std::optional<std::string_view> back = message.properties.find(mqtt::property::response_topic);
    if (!back) return reports->put(message.topic.to_string() + ": " + message.payload.to_string());
    ctx.write(mqtt::publish{.topic = *back, .payload = message.payload});
  }

  std::string name;
  mailbox<std::string>* reports;
};

TEST(an_mqtt_relay, carries_a_question_and_its_answer_and_forgets_those_who_leave) {
  subscribers all;
  mailbox<std::string> reports;
  test_server server({.threads = 1}, [&](pipeline& p) { p.add(mqtt::server_codec()).add(relay(all)); });
  loop_group clients(1);
  const auto join = [&](const std::string& name) {
    const auto build = [&reports, name](pipeline& p) {
      p.add(mqtt::client_codec()).add(member(name, reports));
    };
    channel link =
        value_of(client_bootstrap(clients).pipeline(build).connect(server.local_address().to_string()));
    EXPECT_EQ(reports.take(), name + " is there");
    return link;
  };
  const channel asker = join("asker");
  const channel echo = join("echo");
  asker.write(mqtt::publish{
      .topic = "echo/1", .payload = "hi", .properties = {{mqtt::property::response_topic, "asker/1"}}});
  EXPECT_EQ(reports.take(), "asker/1: hi");

  asker.close();
  echo.abort();
  EXPECT_TRUE(eventually([&] { return value_of(server.loops()[0].submit([&] { return all.empty(); })); }));
}

}  // namespace
}  // namespace sluice::test::relay_test
