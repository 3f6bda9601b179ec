#pragma once

// What makes a packet valid, whether it was read or is to be written. Each of these throws if it is not.

#include <optional>

#include <sluice/mqtt/packets.hpp>
#include <sluice/mqtt/prepared.hpp>

#include "mqtt/plain_topic.hpp"

namespace sluice::mqtt::detail {

inline delivery delivery_of(const publish& message) noexcept {
  return {.qos = message.qos, .id = message.id, .retain = message.retain, .dup = message.dup};
}

inline void check(const delivery& how) {
  if (how.qos == qos::at_most_once) {
    expect(how.id == 0 && !how.dup, reason::malformed_packet, "QoS 0 has neither an identifier nor DUP");
  } else {
    expect(how.qos <= qos::exactly_once, reason::malformed_packet, "there is no such QoS");
    expect(how.id != 0, reason::protocol_error, "the packet identifier is 0");
  }
}

/// The topic and the properties. `place` is PUBLISH or `a_will`.
void check_content(const publish& message, version spoken, packet_type place);

[[gnu::always_inline]] inline void check(const publish& message, version spoken) {
  check(delivery_of(message));
  if (!message.properties.empty() || !is_plain_topic(message.topic.view()))
    check_content(message, spoken, packet_type::publish);
}

/// In memory a filter takes up to 16 times its size, so the size of a packet is too loose a bound.
inline void check_filter_count(std::size_t count) {
  constexpr std::size_t most_filters = 65'536;
  expect(count != 0, reason::protocol_error, "there is no topic filter");
  expect(count <= most_filters, reason::quota_exceeded, "there are over 65,536 topic filters");
}

void check_any(const packet& any, version spoken);

/// The return codes of a CONNACK in 3.1.1, which has none for some reasons.
std::optional<std::uint8_t> return_code_for(reason code) noexcept;
reason reason_for_return_code(std::uint8_t code);

inline packet_type type_of(const packet& any) noexcept { return static_cast<packet_type>(any.index() + 1); }

}  // namespace sluice::mqtt::detail
