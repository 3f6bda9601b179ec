#pragma once

// From bytes to packets that have been checked. These throw.

#include "mqtt/flags.hpp"
#include "mqtt/property_block.hpp"
#include "mqtt/rules.hpp"

namespace sluice::mqtt::detail {

/// The fixed header at the front of some input that is not empty.
struct fixed_header {
  explicit fixed_header(std::string_view input)
      : first_byte(static_cast<unsigned char>(input.front())), length(peek_integer(input.substr(1))) {}

  bool is_complete() const noexcept { return length.size != 0; }
  packet_type type() const noexcept { return type_in(first_byte); }
  std::size_t packet_size() const noexcept { return 1 + length.size + length.value; }

  /// For input that holds the whole packet. 3.1.1 does not forbid a padded length.
  field_reader body_in(const bytes& input, version spoken) const {
    expect(length.size == 1 || spoken != version::v5 || !is_padded(length), reason::malformed_packet,
           "the remaining length is padded");
    return {input, {input.data() + 1 + length.size, length.value}};
  }

  unsigned first_byte;
  peeked_varint length;
};

[[gnu::always_inline]] inline publish read_publish(unsigned first_byte, field_reader in, version spoken) {
  const qos level = two_bits<qos>(first_byte, publish_bit::qos);
  const std::string_view topic = in.read_field();
  const std::uint16_t id = level == qos::at_most_once ? 0 : in.read<std::uint16_t>();
  const std::string_view encoded_properties = property_block::take(in, spoken);
  publish message{.topic = in.share(topic),
                  .payload = in.share(in.rest()),
                  .qos = level,
                  .id = id,
                  .retain = has_flag(first_byte, publish_bit::retain),
                  .dup = has_flag(first_byte, publish_bit::dup)};
  if (!encoded_properties.empty()) message.properties = property_block::parse(in.share(encoded_properties));
  check(message, spoken);
  return message;
}

/// What a CONNECT says before all else, so that the answer to the rest of it can be in that version.
version version_asked_by(const fixed_header& header, const bytes& input);

packet read_packet(const fixed_header& header, const bytes& input, version spoken);

}  // namespace sluice::mqtt::detail
