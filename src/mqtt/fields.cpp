#include "mqtt/fields.hpp"

#include <sluice/base/error.hpp>

namespace sluice::mqtt::detail {

void refuse(reason code, std::string_view cause) { throw error(code, "MQTT", cause); }

void write_integer(buffer& out, std::size_t value) {
  expect(value <= largest_integer, reason::packet_too_large, "a length or a number is over 268,435,455");
  write_varint(out, value);
}

void write_field(buffer& out, std::string_view field) {
  expect(field.size() <= longest_field, reason::malformed_packet, "a field is over 65,535 bytes");
  out.write<std::uint16_t>(static_cast<std::uint16_t>(field.size())).write(field);
}

}  // namespace sluice::mqtt::detail
