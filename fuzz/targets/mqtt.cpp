// The MQTT codec on both sides. Whatever it accepts must be written again, and then read as the same packet.

#include <sluice/mqtt.hpp>

#include "../../tests/mqtt/recorder.hpp"
#include "harness.hpp"

namespace sluice::fuzz::mqtt_fuzz {
namespace {

namespace property = mqtt::property;

bytes round_trip(const mqtt::packet& any, mqtt::version spoken) {
  bytes wire = mqtt::serialize(any, spoken);
  const result<mqtt::packet> again = mqtt::parse(wire, spoken);
  check(again && *again == any);
  if (const auto* message = std::get_if<mqtt::publish>(&any);
      message != nullptr && !message->topic.empty() && !message->properties.contains(property::topic_alias)) {
    check(mqtt::is_topic_name(message->topic.view()));
    const mqtt::prepared shared(*message);
    check(shared.to_publish() == *message && shared.packet_size(spoken) == wire.size());
  }
  return wire;
}

/// The tree and `matches` must agree.
void check_filters(const mqtt::subscribe& request, std::string_view topic) {
  mqtt::subscription_tree<std::size_t, bool> tree;
  std::size_t expected = 0;
  for (std::size_t index = 0; index < request.subscriptions.size(); ++index) {
    const std::string& filter = request.subscriptions[index].filter;
    if (tree.add(filter, index, true) && mqtt::matches(filter, topic)) ++expected;
  }
  tree.for_each_match(topic, [&](std::size_t index, bool /*value*/) {
    check(topic.starts_with(mqtt::literal_prefix(request.subscriptions[index].filter)));
    --expected;
  });
  check(expected == 0);
}

/// A client speaks first.
struct opener final : handler {
  explicit opener(std::optional<mqtt::connect> first) : request(std::move(first)) {}
  void on_active(context& ctx) override {
    if (request) ctx.write(*request);
  }
  std::optional<mqtt::connect> request;
};

const target mqtt_target([](input& in) {
  const mqtt::version asked = in.ConsumeBool() ? mqtt::version::v5 : mqtt::version::v3_1_1;
  if (in.ConsumeBool()) {
    // One packet with the right length, which the fuzzer would be slow to keep by itself.
    const auto first_byte = in.ConsumeIntegral<char>();
    const std::string body = in.ConsumeBytesAsString(127);
    const auto any =
        mqtt::parse(bytes::copy_of(std::string{first_byte, static_cast<char>(body.size())} + body), asked);
    if (!any) return check(any.error().code().category() == mqtt::error_category());
    check(round_trip(*any, asked).size() <= body.size() + 3);
    if (const auto* request = std::get_if<mqtt::subscribe>(&*any)) check_filters(*request, "a/b");
    return;
  }

  const bool is_server = in.ConsumeBool();
  const mqtt::properties aliases{{property::topic_alias_maximum, 2}};
  mqtt::connect request{.version = asked, .client_id = "c", .clean_start = false, .properties = aliases};
  if (in.ConsumeBool()) request.properties.add(property::authentication_method, "m");
  const mqtt::options options{.max_packet = 40 + draw_limit(in)};
  decode_stream(in, [&](pipeline& p) {
    is_server ? p.add(mqtt::server_codec(options)) : p.add(mqtt::client_codec(options));
    p.add(opener(is_server ? std::nullopt : std::optional(request)));
    p.add(test::packet_recorder([&, spoken = asked](context& ctx, const mqtt::packet& any) mutable {
      if (const auto* opening = std::get_if<mqtt::connect>(&any)) {
        spoken = opening->version;
        ctx.write(mqtt::connack{.properties = aliases});
      }
      ctx.pass(round_trip(any, spoken));
    }));
  });
});

}  // namespace
}  // namespace sluice::fuzz::mqtt_fuzz
