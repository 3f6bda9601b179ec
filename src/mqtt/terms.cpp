#include "mqtt/terms.hpp"

#include "mqtt/fields.hpp"

namespace sluice::mqtt::detail {

void terms::refuse_turn(packet_type type, side sender) {
  expect(type != a_will, reason::malformed_packet, "there is no packet of type 0");
  refuse(reason::protocol_error,
         (sender == side::client ? "a client may not send " : "a server may not send ") +
             std::string(name_of(type)) + " here");
}

void terms::check(const properties& of_publish, side sender) const {
  if (spoken_ != version::v5) return;
  expect(sender == side::server || !of_publish.contains(property::subscription_identifier),
         reason::protocol_error, "a client's PUBLISH has a subscription identifier");
  expect(of_publish.find(property::topic_alias).value_or(0) <= of(peer_of(sender)).max_alias,
         reason::topic_alias_invalid, "a topic alias is over the maximum");
}

void terms::check(const packet& any, side sender) const {
  if (const auto* answer = std::get_if<connack>(&any)) {
    expect(!answer->session_present || !is_clean_, reason::protocol_error, "a clean start has no session");
    const std::optional<std::string_view> method = answer->properties.find(property::authentication_method);
    expect(!method || method == method_, reason::protocol_error,
           "CONNECT named no such authentication method");
  } else if (const auto* step = std::get_if<auth>(&any)) {
    expect(step->properties.find(property::authentication_method).value_or(*method_) == *method_,
           reason::protocol_error, "CONNECT named another authentication method");
    const reason once_accepted = sender == side::client ? reason::reauthenticate : reason::success;
    expect(
        step->reason == reason::continue_authentication || (is_accepted() && step->reason == once_accepted),
        reason::protocol_error, "AUTH may not have that reason here");
  } else if (const auto* farewell = std::get_if<disconnect>(&any);
             farewell != nullptr && spoken_ == version::v5) {
    const std::optional<std::uint32_t> expiry = farewell->properties.find(property::session_expiry_interval);
    expect(sender == side::client || (!expiry && farewell->reason != reason::disconnect_with_will),
           reason::protocol_error, "only a client's DISCONNECT may say that");
    expect(outlives_connection_ || expiry.value_or(0) == 0, reason::protocol_error,
           "DISCONNECT cannot keep a session that CONNECT did not");
  }
}

void terms::note(const packet& any) {
  if (const auto* request = std::get_if<connect>(&any)) {
    spoken_ = request->version;
    keep_alive_ = request->keep_alive;
    is_clean_ = request->clean_start;
    if (spoken_ == version::v5) {
      method_ = request->properties.find(property::authentication_method);
      outlives_connection_ = request->properties.find(property::session_expiry_interval).value_or(0) != 0;
      note_limits(side::client, request->properties);
    }
    enter(stage::asked);
  } else if (const auto* answer = std::get_if<connack>(&any);
             answer != nullptr && !is_failure(answer->reason)) {
    if (spoken_ == version::v5) {
      keep_alive_ = answer->properties.find(property::server_keep_alive).value_or(keep_alive_);
      note_limits(side::server, answer->properties);
    }
    enter(stage::accepted);
  }
}

void terms::note_limits(side taker, const properties& said) {
  if (const auto size = said.find(property::maximum_packet_size)) of(taker).max_packet = *size;
  of(taker).max_alias = said.find(property::topic_alias_maximum).value_or(0);
}

void terms::enter(stage next) noexcept {
  using enum packet_type;
  constexpr packet_set deliveries = set_of(publish, puback, pubrec, pubrel, pubcomp);
  constexpr packet_set requests = deliveries | set_of(subscribe, unsubscribe, pingreq);
  constexpr packet_set answers = deliveries | set_of(suback, unsuback, pingresp);
  stage_ = next;

  // A client need not wait for CONNACK, unless it authenticates.
  unsigned client = set_of(disconnect);
  if (is_accepted() || !method_) client |= requests;
  unsigned server = is_accepted() ? answers : set_of(connack);
  if (is_accepted() && spoken_ == version::v5) server |= set_of(disconnect);
  const unsigned both = method_ ? set_of(auth) : 0U;
  may_send_ = {static_cast<packet_set>(client | both), static_cast<packet_set>(server | both)};
}

}  // namespace sluice::mqtt::detail
