// What a message may cost on its way through the MQTT codec and the example's broker.

#include "../../examples/broker/connection.hpp"
#include "budgets/counts.hpp"
#include "support/test_server.hpp"

namespace sluice::test::mqtt_test {
namespace {

std::string in_3_1_1(const mqtt::packet& any) {
  return mqtt::serialize(any, mqtt::version::v3_1_1).to_string();
}

TEST(mqtt_budget, a_message_at_qos_0_goes_through_a_broker_with_no_allocation) {
  loop_group loops(1);
  const server listener =
      value_of(server_bootstrap(loops).pipeline(broker::serve(loops)).bind("127.0.0.1:0"));
  peer client(listener.local_address());
  client.send(in_3_1_1(mqtt::connect{.version = mqtt::version::v3_1_1}) +
              in_3_1_1(mqtt::subscribe{1, {{"a/+"}}}));
  ASSERT_EQ(client.read(9), in_3_1_1(mqtt::connack()) + in_3_1_1(mqtt::suback{1, {mqtt::reason::success}}));

  for (const std::size_t size : {32U, 2000U}) {
    const std::string message = in_3_1_1(mqtt::publish{.topic = "a/b", .payload = patterned_bytes(size)});
    const auto echo = [&] { EXPECT_TRUE(client.exchange(message) == message); };
    EXPECT_EQ(fewest_allocations(loops[0], 20, echo), 0U) << size;
  }
  client.close();
}

}  // namespace
}  // namespace sluice::test::mqtt_test
