#pragma once

#include "load/protocol.hpp"

/// MQTT 3.1.1 in clean sessions, on one topic, with payloads of `options.size` random bytes.
namespace bench::mqtt {

/// For a broadcast. The sender publishes at QoS 0, and a listener subscribes and must get the same packets.
protocol fan_out(const protocol_options& options);

/// Publishes at QoS 1. The reply is the PUBACK.
protocol acknowledged(const protocol_options& options);

}  // namespace bench::mqtt
