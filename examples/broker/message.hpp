#pragma once

#include <memory>

#include <sluice/mqtt.hpp>
#include <sluice/sluice.hpp>

#include "limits.hpp"

namespace broker {

namespace mqtt = sluice::mqtt;
namespace property = mqtt::property;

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

/// A message that stays on a loop. It counts towards that loop's `memory` once, however many have it.
struct kept_message : message {
  using pointer = std::shared_ptr<const kept_message>;

  kept_message(const message& content, std::size_t& memory) : message(content), counted(memory, size()) {}

  charge counted;
};

}  // namespace broker
