// From packets to bytes.

#include <sluice/mqtt/wire.hpp>

#include "mqtt/flags.hpp"
#include "mqtt/property_block.hpp"
#include "mqtt/publish_parts.hpp"
#include "mqtt/rules.hpp"

namespace sluice::mqtt {
namespace detail {
namespace {

constexpr std::size_t usual_size = 64;

void write_byte(buffer& out, auto value) { out.write<std::uint8_t>(static_cast<std::uint8_t>(value)); }

void write_body(buffer& out, const connect& request, version /*spoken*/) {
  unsigned flags = placed(request.clean_start, connect_bit::clean_start) |
                   placed(request.user_name.has_value(), connect_bit::user_name) |
                   placed(request.password.has_value(), connect_bit::password);
  if (request.will) {
    flags |= placed(true, connect_bit::will) | placed(request.will->qos, connect_bit::will_qos) |
             placed(request.will->retain, connect_bit::will_retain);
  }
  write_field(out, protocol_name);
  write_byte(out, request.version);
  write_byte(out, flags);
  out.write<std::uint16_t>(request.keep_alive);
  property_block::write(out, request.properties, request.version);
  write_field(out, request.client_id);
  if (request.will) {
    property_block::write(out, request.will->properties, request.version);
    write_field(out, request.will->topic.view());
    write_field(out, request.will->payload.view());
  }
  if (request.user_name) write_field(out, *request.user_name);
  if (request.password) write_field(out, *request.password);
}

void write_body(buffer& out, const connack& answer, version spoken) {
  write_byte(out, answer.session_present);
  write_byte(out,
             spoken == version::v5 ? std::to_underlying(answer.reason) : *return_code_for(answer.reason));
  property_block::write(out, answer.properties, spoken);
}

/// In the shortest form.
void write_reason_and_properties(buffer& out, const auto& from, version spoken) {
  if (spoken != version::v5) return;
  if (from.reason != reason::success || !from.properties.empty()) write_byte(out, from.reason);
  if (!from.properties.empty()) property_block::write(out, from.properties, spoken);
}

template <packet_type Type>
void write_body(buffer& out, const delivery_step<Type>& step, version spoken) {
  write_reason_and_properties(out.write<std::uint16_t>(step.id), step, spoken);
}

template <packet_type Type>
void write_body(buffer& out, const notice<Type>& any, version spoken) {
  write_reason_and_properties(out, any, spoken);
}

void write_body(buffer& out, const subscribe& request, version spoken) {
  property_block::write(out.write<std::uint16_t>(request.id), request.properties, spoken);
  for (const subscription& each : request.subscriptions) {
    write_field(out, each.filter);
    write_byte(out, placed(each.qos, subscription_bit::qos) |
                        placed(each.no_local, subscription_bit::no_local) |
                        placed(each.retain_as_published, subscription_bit::as_published) |
                        placed(each.retain_handling, subscription_bit::handling));
  }
}

void write_body(buffer& out, const unsubscribe& request, version spoken) {
  property_block::write(out.write<std::uint16_t>(request.id), request.properties, spoken);
  for (const std::string& each : request.filters) write_field(out, each);
}

template <packet_type Type>
void write_body(buffer& out, const filter_results<Type>& answer, version spoken) {
  property_block::write(out.write<std::uint16_t>(answer.id), answer.properties, spoken);
  if (Type == packet_type::unsuback && spoken != version::v5) return;
  for (const reason each : answer.reasons)
    write_byte(out, spoken == version::v5 ? each : std::min(each, reason::unspecified_error));
}

template <packet_type Type>
void write_body(buffer& /*out*/, const ping<Type>& /*empty*/, version /*spoken*/) {}

template <class Packet>
void write_packet(buffer& out, const Packet& one, version spoken) {
  if constexpr (std::same_as<Packet, publish>) {
    publish_parts::of(one, spoken).write_whole(out);
  } else {
    buffer body(usual_size);
    write_body(body, one, spoken);
    write_byte(out, first_byte_of(Packet::type));
    write_integer(out, body.size());
    out.write(body);
  }
}

}  // namespace
}  // namespace detail

bytes serialize(const packet& any, version spoken) {
  detail::check_any(any, spoken);
  buffer out(detail::usual_size);
  std::visit([&](const auto& one) { detail::write_packet(out, one, spoken); }, any);
  return out;
}

}  // namespace sluice::mqtt
