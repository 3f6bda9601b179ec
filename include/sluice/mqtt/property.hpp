#pragma once

// The keys of properties.

#include <cstdint>
#include <string_view>

namespace sluice::mqtt {

/// The value of a user property.
struct string_pair {
  std::string_view name;
  std::string_view value;

  bool operator==(const string_pair&) const = default;
};

/// Names a property, and the type of its value.
template <class Value>
struct property_key {
  std::uint8_t id;
};

/// All the properties of MQTT 5. Intervals are in seconds.
namespace property {
inline constexpr property_key<bool> payload_is_utf8{0x01};
inline constexpr property_key<std::uint32_t> message_expiry_interval{0x02};
inline constexpr property_key<std::string_view> content_type{0x03};
inline constexpr property_key<std::string_view> response_topic{0x08};
inline constexpr property_key<std::string_view> correlation_data{0x09};
inline constexpr property_key<std::uint32_t> subscription_identifier{0x0b};
inline constexpr property_key<std::uint32_t> session_expiry_interval{0x11};
inline constexpr property_key<std::string_view> assigned_client_identifier{0x12};
inline constexpr property_key<std::uint16_t> server_keep_alive{0x13};
inline constexpr property_key<std::string_view> authentication_method{0x15};
inline constexpr property_key<std::string_view> authentication_data{0x16};
inline constexpr property_key<bool> request_problem_information{0x17};
inline constexpr property_key<std::uint32_t> will_delay_interval{0x18};
inline constexpr property_key<bool> request_response_information{0x19};
inline constexpr property_key<std::string_view> response_information{0x1a};
inline constexpr property_key<std::string_view> server_reference{0x1c};
inline constexpr property_key<std::string_view> reason_string{0x1f};
inline constexpr property_key<std::uint16_t> receive_maximum{0x21};
inline constexpr property_key<std::uint16_t> topic_alias_maximum{0x22};
inline constexpr property_key<std::uint16_t> topic_alias{0x23};
inline constexpr property_key<std::uint8_t> maximum_qos{0x24};
inline constexpr property_key<bool> retain_available{0x25};
inline constexpr property_key<string_pair> user{0x26};
inline constexpr property_key<std::uint32_t> maximum_packet_size{0x27};
inline constexpr property_key<bool> wildcard_subscription_available{0x28};
inline constexpr property_key<bool> subscription_identifier_available{0x29};
inline constexpr property_key<bool> shared_subscription_available{0x2a};
}  // namespace property

}  // namespace sluice::mqtt
