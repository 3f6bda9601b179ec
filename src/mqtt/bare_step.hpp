#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "mqtt/fields.hpp"

namespace sluice::mqtt::detail {

/// A valid step of a delivery that says nothing but its identifier, as nearly all do. Above QoS 0 there are
/// at least as many of them as of messages, so they are read and written without a `packet`.
struct bare_step {
  /// In both versions: the first byte, the remaining length and the identifier.
  static constexpr std::size_t size = 4;

  template <packet_type Type>
  static bool stands_for(const delivery_step<Type>& step) noexcept {
    return step.id != 0 && step.reason == reason::success && step.properties.empty();
  }

  /// Nothing unless `input` starts with one.
  static std::optional<bare_step> peek(const bytes& input) {
    if (input.size() < size) return std::nullopt;
    const bare_step found{type_in(input.peek<std::uint8_t>()), input.peek<std::uint16_t>(2)};
    const bool is_valid =
        found.type >= packet_type::puback && found.type <= packet_type::pubcomp && found.id != 0;
    return is_valid && input.peek<std::uint32_t>() == found.as_number() ? std::optional(found) : std::nullopt;
  }

  std::array<char, size> encode() const noexcept {
    std::array<char, size> encoded{};
    store_number(encoded.data(), as_number(), std::endian::big);
    return encoded;
  }

  std::uint32_t as_number() const noexcept { return (first_byte_of(type) << 24U) | (2U << 16U) | id; }

  packet_type type;
  std::uint16_t id;
};

}  // namespace sluice::mqtt::detail
