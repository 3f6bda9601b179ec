// The reason codes, and the packets that may have each (MQTT 5, table 2-6).

#include <sluice/mqtt/reason.hpp>

#include <algorithm>
#include <array>

#include "mqtt/packet_set.hpp"

namespace sluice::mqtt {
namespace detail {
namespace {

struct reason_rule {
  reason code;
  std::string_view name;
  packet_set packets;
};

constexpr auto reason_rules = [] {
  using enum reason;
  constexpr packet_set connack = set_of(packet_type::connack);
  constexpr packet_set receipts = set_of(packet_type::puback, packet_type::pubrec);
  constexpr packet_set releases = set_of(packet_type::pubrel, packet_type::pubcomp);
  constexpr packet_set suback = set_of(packet_type::suback);
  constexpr packet_set unsuback = set_of(packet_type::unsuback);
  constexpr packet_set disconnect = set_of(packet_type::disconnect);
  constexpr packet_set auth = set_of(packet_type::auth);
  constexpr packet_set refusals = connack | receipts | suback | unsuback | disconnect;
  return std::to_array<reason_rule>({
      {success, "success", refusals | releases | auth},
      {granted_qos_1, "granted QoS 1", suback},
      {granted_qos_2, "granted QoS 2", suback},
      {disconnect_with_will, "disconnect with will message", disconnect},
      {no_matching_subscribers, "no matching subscribers", receipts},
      {no_subscription_existed, "no subscription existed", unsuback},
      {continue_authentication, "continue authentication", auth},
      {reauthenticate, "re-authenticate", auth},
      {unspecified_error, "unspecified error", refusals},
      {malformed_packet, "malformed packet", connack | disconnect},
      {protocol_error, "protocol error", connack | disconnect},
      {implementation_specific_error, "implementation specific error", refusals},
      {unsupported_protocol_version, "unsupported protocol version", connack},
      {client_identifier_not_valid, "client identifier not valid", connack},
      {bad_user_name_or_password, "bad user name or password", connack},
      {not_authorized, "not authorized", refusals},
      {server_unavailable, "server unavailable", connack},
      {server_busy, "server busy", connack | disconnect},
      {banned, "banned", connack},
      {server_shutting_down, "server shutting down", disconnect},
      {bad_authentication_method, "bad authentication method", connack | disconnect},
      {keep_alive_timeout, "keep alive timeout", disconnect},
      {session_taken_over, "session taken over", disconnect},
      {topic_filter_invalid, "topic filter invalid", suback | unsuback | disconnect},
      {topic_name_invalid, "topic name invalid", connack | receipts | disconnect},
      {packet_identifier_in_use, "packet identifier in use", receipts | suback | unsuback},
      {packet_identifier_not_found, "packet identifier not found", releases},
      {receive_maximum_exceeded, "receive maximum exceeded", disconnect},
      {topic_alias_invalid, "topic alias invalid", disconnect},
      {packet_too_large, "packet too large", connack | disconnect},
      {message_rate_too_high, "message rate too high", disconnect},
      {quota_exceeded, "quota exceeded", connack | receipts | suback | disconnect},
      {administrative_action, "administrative action", disconnect},
      {payload_format_invalid, "payload format invalid", connack | receipts | disconnect},
      {retain_not_supported, "retain not supported", connack | disconnect},
      {qos_not_supported, "QoS not supported", connack | disconnect},
      {use_another_server, "use another server", connack | disconnect},
      {server_moved, "server moved", connack | disconnect},
      {shared_subscriptions_not_supported, "shared subscriptions not supported", suback | disconnect},
      {connection_rate_exceeded, "connection rate exceeded", connack | disconnect},
      {maximum_connect_time, "maximum connect time", disconnect},
      {subscription_identifiers_not_supported, "subscription identifiers not supported", suback | disconnect},
      {wildcard_subscriptions_not_supported, "wildcard subscriptions not supported", suback | disconnect},
  });
}();

reason_rule rule_of(reason code) noexcept {
  const auto* const found = std::ranges::find(reason_rules, code, &reason_rule::code);
  return found != reason_rules.end() ? *found : reason_rule{code, "unknown reason", 0};
}

struct reason_category final : std::error_category {
  const char* name() const noexcept override { return "sluice::mqtt"; }
  std::string message(int code) const override {
    return std::string(rule_of(static_cast<reason>(code)).name);
  }
};

}  // namespace

bool may_have(packet_type type, reason code) noexcept { return is_in(type, rule_of(code).packets); }

}  // namespace detail

const std::error_category& error_category() noexcept {
  static const detail::reason_category the_one;
  return the_one;
}

}  // namespace sluice::mqtt
