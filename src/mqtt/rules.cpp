#include "mqtt/rules.hpp"

#include <algorithm>
#include <array>

#include <sluice/mqtt/topic.hpp>

#include "mqtt/packet_set.hpp"
#include "mqtt/property_block.hpp"

namespace sluice::mqtt::detail {
namespace {

constexpr std::array reasons_by_return_code{reason::success,
                                            reason::unsupported_protocol_version,
                                            reason::client_identifier_not_valid,
                                            reason::server_unavailable,
                                            reason::bad_user_name_or_password,
                                            reason::not_authorized};

void check_text(std::string_view text) {
  expect(is_text(text), reason::malformed_packet, "text is not UTF-8, holds a NUL or is over 65,535 bytes");
}

void check_id(std::uint16_t id) { expect(id != 0, reason::protocol_error, "the packet identifier is 0"); }

void check_reason(reason code, packet_type type) {
  if (may_have(type, code)) return;
  refuse(reason::protocol_error,
         "reason " + std::to_string(std::to_underlying(code)) + " is not for " + std::string(name_of(type)));
}

void check_filter(std::string_view filter, version spoken) {
  check_text(filter);
  expect(is_topic_filter(filter), reason::malformed_packet,
         "a topic filter is empty or has a stray wildcard");
  if (const std::optional<shared_filter> parts = as_shared(filter); parts && spoken == version::v5) {
    expect(is_topic_name(parts->group) && !parts->filter.empty(), reason::malformed_packet,
           "a shared subscription lacks its group or its filter");
  }
}

void check_authentication(const properties& all) {
  expect(all.contains(property::authentication_method) || !all.contains(property::authentication_data),
         reason::protocol_error, "there is authentication data but no method");
}

void check(const connect& request, version /*spoken*/) {
  expect(request.version == version::v5 || request.version == version::v3_1_1,
         reason::unsupported_protocol_version, "the version is neither 3.1.1 nor 5");
  check_text(request.client_id);
  if (request.user_name) check_text(*request.user_name);
  check_authentication(request.properties);
  if (request.will) {
    expect(request.will->qos <= qos::exactly_once, reason::malformed_packet, "there is no such QoS");
    expect(request.will->id == 0 && !request.will->dup, reason::malformed_packet,
           "a will has neither an identifier nor DUP");
    check_content(*request.will, request.version, a_will);
  }
  if (request.version == version::v5) return;
  expect(request.user_name || !request.password, reason::malformed_packet, "a password needs a user name");
  expect(request.clean_start || !request.client_id.empty(), reason::client_identifier_not_valid,
         "a session that is kept needs a client identifier");
}

void check(const connack& answer, version spoken) {
  check_reason(answer.reason, connack::type);
  expect(!is_failure(answer.reason) || !answer.session_present, reason::protocol_error,
         "a refusal has no session");
  expect(spoken == version::v5 || return_code_for(answer.reason), reason::protocol_error,
         "3.1.1 has no such return code");
}

template <packet_type Type>
void check(const delivery_step<Type>& step, version spoken) {
  check_id(step.id);
  check_reason(step.reason, Type);
  // It would pass for a success.
  expect(spoken == version::v5 || !is_failure(step.reason), step.reason, "3.1.1 cannot refuse a message");
}

void check(const subscription& one, version spoken) {
  check_filter(one.filter, spoken);
  expect(one.qos <= qos::exactly_once && one.retain_handling <= retain_handling::never,
         reason::protocol_error, "there is no such QoS or retain handling");
  if (spoken == version::v5) {
    expect(!one.no_local || !as_shared(one.filter), reason::protocol_error,
           "a shared subscription has No Local");
  } else {
    expect(!one.no_local && !one.retain_as_published && one.retain_handling == retain_handling::always,
           reason::malformed_packet, "3.1.1 has no subscription options");
  }
}

void check(const subscribe& request, version spoken) {
  check_id(request.id);
  check_filter_count(request.subscriptions.size());
  for (const subscription& each : request.subscriptions) check(each, spoken);
}

void check(const unsubscribe& request, version spoken) {
  check_id(request.id);
  check_filter_count(request.filters.size());
  for (const std::string& each : request.filters) check_filter(each, spoken);
}

template <packet_type Type>
void check(const filter_results<Type>& answer, version spoken) {
  check_id(answer.id);
  const bool needs_none = Type == packet_type::unsuback && spoken != version::v5;
  expect(needs_none || !answer.reasons.empty(), reason::protocol_error, "there is no reason code");
  for (const reason each : answer.reasons) check_reason(each, Type);
}

template <packet_type Type>
void check(const ping<Type>& /*empty*/, version /*spoken*/) {}

void check(const disconnect& farewell, version spoken) {
  check_reason(farewell.reason, disconnect::type);
  // It would have the will discarded.
  expect(spoken == version::v5 || farewell.reason == reason::success, reason::protocol_error,
         "3.1.1 has only the normal disconnection");
}

void check(const auth& step, version spoken) {
  expect(spoken == version::v5, reason::malformed_packet, "3.1.1 has no AUTH");
  check_reason(step.reason, auth::type);
  const bool is_bare = step.reason == reason::success && step.properties.empty();
  expect(is_bare || step.properties.contains(property::authentication_method), reason::protocol_error,
         "AUTH names no method");
}

}  // namespace

void check_content(const publish& message, version spoken, packet_type place) {
  property_block::check_place(message.properties, place);
  const std::string_view topic = message.topic.view();
  if (is_plain_topic(topic)) return;
  if (topic.empty()) {
    return expect(spoken == version::v5 && message.properties.contains(property::topic_alias),
                  reason::protocol_error, "there is no topic");
  }
  if (is_topic_name(topic)) return;
  check_text(topic);
  refuse(reason::topic_name_invalid, "a topic name has a wildcard");
}

void check_any(const packet& any, version spoken) {
  std::visit(
      [spoken]<class Packet>(const Packet& one) {
        if constexpr (requires { one.properties; }) property_block::check_place(one.properties, Packet::type);
        check(one, spoken);
      },
      any);
}

std::optional<std::uint8_t> return_code_for(reason code) noexcept {
  constexpr std::array unavailable{reason::server_busy, reason::quota_exceeded, reason::use_another_server,
                                   reason::server_moved, reason::connection_rate_exceeded};
  if (std::ranges::find(unavailable, code) != unavailable.end()) code = reason::server_unavailable;
  if (code == reason::banned) code = reason::not_authorized;
  const auto* const found = std::ranges::find(reasons_by_return_code, code);
  if (found == reasons_by_return_code.end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - reasons_by_return_code.begin());
}

reason reason_for_return_code(std::uint8_t code) {
  expect(code < reasons_by_return_code.size(), reason::protocol_error, "3.1.1 has no such return code");
  return reasons_by_return_code[code];
}

}  // namespace sluice::mqtt::detail
