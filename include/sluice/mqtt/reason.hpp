#pragma once

#include <cstdint>
#include <system_error>
#include <utility>

namespace sluice::mqtt {

/// The reason codes of MQTT 5. They stand for the return codes of 3.1.1 too, and are the codes of this
/// module's errors, as in `failure == mqtt::reason::malformed_packet`.
enum class reason : std::uint8_t {
  success = 0x00,  ///< Also a normal disconnection, and QoS 0 granted.
  granted_qos_1 = 0x01,
  granted_qos_2 = 0x02,
  disconnect_with_will = 0x04,
  no_matching_subscribers = 0x10,
  no_subscription_existed = 0x11,
  continue_authentication = 0x18,
  reauthenticate = 0x19,
  unspecified_error = 0x80,
  malformed_packet = 0x81,
  protocol_error = 0x82,
  implementation_specific_error = 0x83,
  unsupported_protocol_version = 0x84,
  client_identifier_not_valid = 0x85,
  bad_user_name_or_password = 0x86,
  not_authorized = 0x87,
  server_unavailable = 0x88,
  server_busy = 0x89,
  banned = 0x8a,
  server_shutting_down = 0x8b,
  bad_authentication_method = 0x8c,
  keep_alive_timeout = 0x8d,
  session_taken_over = 0x8e,
  topic_filter_invalid = 0x8f,
  topic_name_invalid = 0x90,
  packet_identifier_in_use = 0x91,
  packet_identifier_not_found = 0x92,
  receive_maximum_exceeded = 0x93,
  topic_alias_invalid = 0x94,
  packet_too_large = 0x95,
  message_rate_too_high = 0x96,
  quota_exceeded = 0x97,
  administrative_action = 0x98,
  payload_format_invalid = 0x99,
  retain_not_supported = 0x9a,
  qos_not_supported = 0x9b,
  use_another_server = 0x9c,
  server_moved = 0x9d,
  shared_subscriptions_not_supported = 0x9e,
  connection_rate_exceeded = 0x9f,
  maximum_connect_time = 0xa0,
  subscription_identifiers_not_supported = 0xa1,
  wildcard_subscriptions_not_supported = 0xa2,
};

constexpr bool is_failure(reason code) noexcept { return code >= reason::unspecified_error; }

const std::error_category& error_category() noexcept;

/// Its `message()` is the reason's name, such as "not authorized".
inline std::error_code make_error_code(reason code) noexcept {
  return {std::to_underlying(code), error_category()};
}

}  // namespace sluice::mqtt

template <>
struct std::is_error_code_enum<sluice::mqtt::reason> : std::true_type {};
