#pragma once

// Where each flag is in its byte. A field of two bits is given by its lower one.

#include <cstdint>
#include <string_view>
#include <utility>

namespace sluice::mqtt::detail {

inline constexpr std::string_view protocol_name = "MQTT";

enum class publish_bit : std::uint8_t { retain = 0, qos = 1, dup = 3 };
enum class subscription_bit : std::uint8_t {
  qos = 0,
  no_local = 2,
  as_published = 3,
  handling = 4,
  reserved = 6
};
enum class connect_bit : std::uint8_t {
  reserved = 0,
  clean_start = 1,
  will = 2,
  will_qos = 3,
  will_retain = 5,
  password = 6,
  user_name = 7,
};

constexpr bool has_flag(unsigned byte, auto bit) noexcept {
  return ((byte >> std::to_underlying(bit)) & 1) != 0;
}

template <class Field>
constexpr Field two_bits(unsigned byte, auto bit) noexcept {
  return static_cast<Field>((byte >> std::to_underlying(bit)) & 3);
}

constexpr unsigned placed(auto value, auto bit) noexcept {
  return static_cast<unsigned>(value) << std::to_underlying(bit);
}

}  // namespace sluice::mqtt::detail
