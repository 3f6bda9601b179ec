#include "mqtt/property_block.hpp"

#include <array>

#include <sluice/mqtt/topic.hpp>

#include "mqtt/packet_set.hpp"

namespace sluice::mqtt::detail {
namespace {

enum class value_format : std::uint8_t {
  unknown,
  flag,
  two_bytes,
  four_bytes,
  variable,
  binary,
  text,
  topic,
  pair
};

struct property_rule {
  value_format format = value_format::unknown;
  packet_set packets = 0;

  /// What a value of 0 is, unless it is allowed.
  reason if_zero = reason::success;
};

/// By id (MQTT 5, table 2-4).
constexpr auto property_rules = [] {
  using enum value_format;
  using enum packet_type;
  constexpr packet_set messages = set_of(publish, a_will);
  constexpr packet_set openings = set_of(connect, connack);
  constexpr packet_set answers =
      set_of(connack, puback, pubrec, pubrel, pubcomp, suback, unsuback, disconnect, auth);
  constexpr reason forbidden = reason::protocol_error;

  std::array<property_rule, 64> rules{};
  rules[property::payload_is_utf8.id] = {flag, messages};
  rules[property::message_expiry_interval.id] = {four_bytes, messages};
  rules[property::content_type.id] = {text, messages};
  rules[property::response_topic.id] = {topic, messages};
  rules[property::correlation_data.id] = {binary, messages};
  rules[property::subscription_identifier.id] = {variable, set_of(publish, subscribe), forbidden};
  rules[property::session_expiry_interval.id] = {four_bytes, openings | set_of(disconnect)};
  rules[property::assigned_client_identifier.id] = {text, set_of(connack)};
  rules[property::server_keep_alive.id] = {two_bytes, set_of(connack)};
  rules[property::authentication_method.id] = {text, openings | set_of(auth)};
  rules[property::authentication_data.id] = {binary, openings | set_of(auth)};
  rules[property::request_problem_information.id] = {flag, set_of(connect)};
  rules[property::will_delay_interval.id] = {four_bytes, set_of(a_will)};
  rules[property::request_response_information.id] = {flag, set_of(connect)};
  rules[property::response_information.id] = {text, set_of(connack)};
  rules[property::server_reference.id] = {text, set_of(connack, disconnect)};
  rules[property::reason_string.id] = {text, answers};
  rules[property::receive_maximum.id] = {two_bytes, openings, forbidden};
  rules[property::topic_alias_maximum.id] = {two_bytes, openings};
  rules[property::topic_alias.id] = {two_bytes, set_of(publish), reason::topic_alias_invalid};
  rules[property::maximum_qos.id] = {flag, set_of(connack)};
  rules[property::retain_available.id] = {flag, set_of(connack)};
  rules[property::user.id] = {pair, messages | answers | set_of(connect, subscribe, unsubscribe)};
  rules[property::maximum_packet_size.id] = {four_bytes, openings, forbidden};
  rules[property::wildcard_subscription_available.id] = {flag, set_of(connack)};
  rules[property::subscription_identifier_available.id] = {flag, set_of(connack)};
  rules[property::shared_subscription_available.id] = {flag, set_of(connack)};
  return rules;
}();

constexpr std::uint64_t repeated_identifier = 1;

/// For each type of packet, the bits that its properties may have.
constexpr auto allowed_properties = [] {
  std::array<std::uint64_t, 16> allowed{};
  for (std::size_t type = 0; type < allowed.size(); ++type) {
    for (std::size_t id = 0; id < property_rules.size(); ++id) {
      if (is_in(static_cast<packet_type>(type), property_rules[id].packets))
        allowed[type] |= std::uint64_t{1} << id;
    }
  }
  return allowed;
}();

[[noreturn]] void refuse_property(reason code, std::size_t id, std::string_view cause) {
  refuse(code, "property " + std::to_string(id) + " " + std::string(cause));
}

const property_rule& rule_for(std::uint8_t id) {
  if (id >= property_rules.size() || property_rules[id].format == value_format::unknown)
    refuse_property(reason::malformed_packet, id, "is unknown");
  return property_rules[id];
}

}  // namespace

property_value read_entry(field_reader& in) {
  property_value entry;
  entry.id = in.read<std::uint8_t>();
  switch (rule_for(entry.id).format) {
    case value_format::flag: entry.number = in.read<std::uint8_t>(); break;
    case value_format::two_bytes: entry.number = in.read<std::uint16_t>(); break;
    case value_format::four_bytes: entry.number = in.read<std::uint32_t>(); break;
    case value_format::variable: entry.number = in.read_integer(); break;
    case value_format::pair: entry.texts.name = in.read_field(); [[fallthrough]];
    default: entry.texts.value = in.read_field();
  }
  return entry;
}

void write_entry(buffer& out, const property_value& entry) {
  out.write<std::uint8_t>(entry.id);
  switch (rule_for(entry.id).format) {
    case value_format::flag: out.write_unsigned(entry.number, 1); break;
    case value_format::two_bytes: out.write_unsigned(entry.number, 2); break;
    case value_format::four_bytes: out.write<std::uint32_t>(entry.number); break;
    case value_format::variable: write_integer(out, entry.number); break;
    case value_format::pair: write_field(out, entry.texts.name); [[fallthrough]];
    default: write_field(out, entry.texts.value);
  }
}

std::uint64_t admit(const property_value& entry, std::uint64_t present) {
  const property_rule& rule = rule_for(entry.id);
  if (rule.format >= value_format::text && !(is_text(entry.texts.name) && is_text(entry.texts.value)))
    refuse_property(reason::malformed_packet, entry.id, "is not valid text");
  if (rule.format == value_format::topic && !is_topic_name(entry.texts.value))
    refuse_property(reason::protocol_error, entry.id, "is not a topic name");
  if (rule.format == value_format::flag && entry.number > 1)
    refuse_property(reason::protocol_error, entry.id, "is neither 0 nor 1");
  if (is_failure(rule.if_zero) && entry.number == 0) refuse_property(rule.if_zero, entry.id, "is 0");

  const std::uint64_t bit = std::uint64_t{1} << entry.id;
  if ((present & bit) == 0 || entry.id == property::user.id) return present | bit;
  if (entry.id == property::subscription_identifier.id) return present | repeated_identifier;
  refuse_property(reason::protocol_error, entry.id, "is repeated");
}

properties property_block::parse(bytes encoded) {
  properties parsed;
  for (field_reader in(encoded); !in.empty();) parsed.present_ = admit(read_entry(in), parsed.present_);
  parsed.encoded_ = std::move(encoded);
  return parsed;
}

void property_block::write(buffer& out, const properties& all, version spoken) {
  if (spoken != version::v5) return;
  write_integer(out, all.encoded_.size());
  out.write(all.encoded_);
}

void property_block::check_place(const properties& all, packet_type type) {
  const std::uint64_t foreign =
      all.present_ & ~allowed_properties[std::to_underlying(type)] & ~repeated_identifier;
  if (foreign != 0) {
    refuse_property(reason::malformed_packet, static_cast<std::size_t>(std::countr_zero(foreign)),
                    "is not for " + std::string(name_of(type)));
  }
  if ((all.present_ & repeated_identifier) != 0 && type != packet_type::publish)
    refuse_property(reason::protocol_error, property::subscription_identifier.id, "is repeated");
}

}  // namespace sluice::mqtt::detail
