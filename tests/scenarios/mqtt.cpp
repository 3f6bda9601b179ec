// The example's broker on several loops. Publishers number their messages. A subscriber with a lasting
// session loses its connection, or takes its own session over, and must still get each acknowledged message,
// in order.

#include <map>

#include "../../examples/broker/connection.hpp"
#include "scenarios/scenario.hpp"

namespace sluice::test::mqtt_scenario {
namespace {

constexpr const char* broker_address = "10.0.0.1:1883";

/// What the subscriber has come to know, over all its connections.
struct subscriber_view {
  std::map<std::string, std::size_t> next_by_topic;
  std::map<std::pair<std::string, std::size_t>, int> first_sendings;
  bool has_subscribed = false;
};

struct numbered_reader final : reader<mqtt::connack, mqtt::suback, mqtt::publish> {
  numbered_reader(simulation& in, subscriber_view& into, mqtt::connect asked)
      : sim(&in), view(&into), request(std::move(asked)) {}

  void on_active(context& ctx) override { ctx.write(request); }
  void on_read(context& ctx, mqtt::connack answer) override {
    sim->check(answer.session_present || !had_subscribed, "a lasting session is still there");
    if (!view->has_subscribed) ctx.write(mqtt::subscribe{1, {{"+/numbers", mqtt::qos::at_least_once}}});
  }
  void on_read(context& /*ctx*/, mqtt::suback /*answer*/) override { view->has_subscribed = true; }
  void on_read(context& ctx, mqtt::publish message) override {
    const std::size_t number = message.payload.peek<std::uint32_t>();
    std::size_t& next = view->next_by_topic[message.topic.to_string()];
    sim->check(number <= next, "no message overtakes an earlier one of its publisher");
    sim->check(message.dup || ++view->first_sendings[{message.topic.to_string(), number}] == 1,
               "a message that is sent again says so");
    next = std::max(next, number + 1);
    ctx.write(mqtt::puback{.id = message.id});
  }

  simulation* sim;
  subscriber_view* view;
  mqtt::connect request;
  bool had_subscribed = view->has_subscribed;
};

/// Sends all its messages behind the CONNECT, and counts those that are acknowledged.
struct numbered_writer final : reader<mqtt::connack, mqtt::puback> {
  numbered_writer(simulation& in, mqtt::version spoken, std::string own_topic, std::size_t& acknowledged)
      : sim(&in), version(spoken), topic(std::move(own_topic)), done(&acknowledged) {}

  void on_active(context& ctx) override {
    ctx.write(mqtt::connect{.version = version});
    for (std::uint64_t sent = 0; sent < count; ++sent) {
      const auto number = static_cast<std::uint16_t>(sent);
      buffer payload;
      payload.write<std::uint32_t>(number).write(std::string(sim->random_size(6000), 'x'));
      ctx.write(mqtt::publish{.topic = topic,
                              .payload = bytes(std::move(payload)),
                              .qos = mqtt::qos::at_least_once,
                              .id = static_cast<std::uint16_t>(number + 1)});
    }
  }
  void on_read(context& /*ctx*/, mqtt::connack /*answer*/) override {}
  void on_read(context& ctx, mqtt::puback receipt) override {
    sim->check(receipt.id == ++*done, "acknowledgements come in order");
    if (*done == count) ctx.close();
  }

  simulation* sim;
  mqtt::version version;
  std::string topic;
  std::size_t* done;
  std::uint64_t count = sim->random(1, 12);
};

void mqtt_sessions(simulation& sim) {
  const auto any_version = [&] { return one_of(sim, {mqtt::version::v3_1_1, mqtt::version::v5}); };
  subscriber_view view;
  std::map<std::string, std::size_t> acknowledged;
  loop_group loops(sim.random(1, 3));
  loop_group clients(1);
  server_bootstrap(loops).pipeline(broker::serve(loops)).bind(broker_address).get();

  const auto connect_with = [&](auto handler) {
    const auto build = [handler](pipeline& p) { p.add(mqtt::client_codec()).add(handler); };
    return client_bootstrap(clients).pipeline(build).connect(broker_address).wait().value_or(channel());
  };
  const auto connect_subscriber = [&] {
    const auto window = static_cast<std::uint16_t>(sim.random(1, 5));
    return connect_with(numbered_reader(sim, view,
                                        {.version = any_version(),
                                         .client_id = "subscriber",
                                         .clean_start = false,
                                         .properties = {{mqtt::property::session_expiry_interval, UINT32_MAX},
                                                        {mqtt::property::receive_maximum, window}}}));
  };

  channel subscriber = connect_subscriber();
  if (!sim.run_until([&] { return view.has_subscribed; }, 1min))
    return (void)sim.check(sim.was_harmed(), "only a fault keeps a client from subscribing");

  std::vector<channel> publishers;
  for (std::uint64_t left = sim.random(1, 3); left != 0; --left) {
    const std::string topic = std::to_string(left) + "/numbers";
    publishers.push_back(connect_with(numbered_writer(sim, any_version(), topic, acknowledged[topic])));
    sim.sleep_for(sim.random_duration(1s));
    if (subscriber && sim.chance(0.3)) subscriber.abort();
    if (sim.chance(0.5)) subscriber = connect_subscriber();
  }
  for (const channel& each : publishers) {
    sim.check((each && each.closed().wait()) || sim.was_harmed(),
              "only a fault keeps a publisher from its end");
  }

  // A CONNECT that was held up can still take the session from a later one, so it may need several.
  sim.set_faults(testing::faults::harmless());
  const auto has_all = [&] {
    return std::ranges::all_of(acknowledged, [&](const auto& each) {
      const auto next = view.next_by_topic.find(each.first);
      return (next == view.next_by_topic.end() ? 0 : next->second) >= each.second;
    });
  };
  for (int tries = 0; tries < 5 && !sim.run_until(has_all, 2min); ++tries) connect_subscriber();
  sim.check(has_all(), "each acknowledged message arrives");
}

const scenario sessions("mqtt_sessions", 1, mqtt_sessions);

}  // namespace
}  // namespace sluice::test::mqtt_scenario
