// Sluice's side of the row for the MQTT codec. It accepts a CONNECT, and answers each PUBLISH with a PUBACK.

#include <sluice/mqtt.hpp>

#include "command_line.hpp"

namespace {

namespace mqtt = sluice::mqtt;

/// The type that is listed first is found soonest.
struct acknowledger : sluice::reader<mqtt::publish&&, mqtt::connect> {
  void on_read(sluice::context& ctx, mqtt::connect /*request*/) override { ctx.write(mqtt::connack{}); }
  void on_read(sluice::context& ctx, mqtt::publish&& message) override {
    ctx.write(mqtt::puback{.id = message.id});
  }
};

}  // namespace

int main(int argc, char** argv) {
  return example::serve(argc, argv, "Acknowledges what MQTT clients publish at QoS 1.",
                        [](sluice::pipeline& p) { p.add(mqtt::server_codec()).add(acknowledger()); });
}
