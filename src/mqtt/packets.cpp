#include <sluice/mqtt/packets.hpp>

#include <array>

#include "mqtt/packet_set.hpp"

namespace sluice::mqtt {

std::string_view detail::name_of(packet_type type) noexcept {
  constexpr std::array names{"a will",  "CONNECT",  "CONNACK",    "PUBLISH", "PUBACK",      "PUBREC",
                             "PUBREL",  "PUBCOMP",  "SUBSCRIBE",  "SUBACK",  "UNSUBSCRIBE", "UNSUBACK",
                             "PINGREQ", "PINGRESP", "DISCONNECT", "AUTH"};
  return names[std::to_underlying(type)];
}

std::size_t subscribe::size_hint() const noexcept {
  std::size_t total = properties.size_hint();
  for (const subscription& each : subscriptions) total += sizeof each + each.filter.size();
  return total;
}

std::size_t unsubscribe::size_hint() const noexcept {
  std::size_t total = properties.size_hint();
  for (const std::string& each : filters) total += sizeof(std::string) + each.size();
  return total;
}

}  // namespace sluice::mqtt
