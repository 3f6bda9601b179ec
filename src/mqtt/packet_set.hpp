#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>

#include <sluice/mqtt/packets.hpp>

namespace sluice::mqtt::detail {

/// A bit for each type of packet, for the specification's tables of what may be where.
using packet_set = std::uint16_t;

constexpr packet_set set_of(std::same_as<packet_type> auto... types) noexcept {
  return static_cast<packet_set>((0U | ... | (1U << std::to_underlying(types))));
}

constexpr bool is_in(packet_type type, packet_set set) noexcept { return (set & set_of(type)) != 0; }

/// No packet has this type, so in the table of properties it stands for a will.
inline constexpr packet_type a_will{};

/// Such as "CONNECT".
std::string_view name_of(packet_type type) noexcept;

/// Whether MQTT 5 lets that packet have that reason.
bool may_have(packet_type type, reason code) noexcept;

}  // namespace sluice::mqtt::detail
