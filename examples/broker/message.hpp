#pragma once

#include <sluice/mqtt.hpp>
#include <sluice/sluice.hpp>

namespace broker {

namespace mqtt = sluice::mqtt;
namespace property = mqtt::property;

struct limits {
  std::size_t packet = 1 << 20;

  /// All retained messages together. One beyond this is delivered but not kept.
  std::size_t retained = 8 << 20;

  /// A client that is behind by this much misses messages at QoS 0.
  std::size_t backlog_for_qos_0 = 16 << 20;

  /// A message at QoS 1 for a client that is behind by this much ends its session.
  std::size_t backlog = 32 << 20;

  /// Of one session, and of those in one request that ask for retained messages.
  std::size_t subscriptions = 1024;

  /// With this many sessions on a loop that have no client, no new one there may outlast its connection.
  std::size_t absent_clients = 10'000;
};

/// What a client has published. Copies share its bytes.
struct message {
  message(const mqtt::publish& content, const sluice::executor& loop)
      : packet(content), lifetime(content.properties.find(property::message_expiry_interval)) {
    if (lifetime || content.retain) arrived = loop.now();
  }

  bool has_expired(sluice::time_point now) const {
    return lifetime && now - arrived > std::chrono::seconds(*lifetime);
  }

  /// With a fair share of the bookkeeping.
  std::size_t size() const { return packet.size_hint() + 256; }

  mqtt::prepared packet;
  std::optional<std::uint32_t> lifetime;
  sluice::time_point arrived = {};
};

}  // namespace broker
