#pragma once

#include <cstddef>
#include <string_view>

#include "mqtt/flags.hpp"
#include "mqtt/property_block.hpp"
#include "mqtt/rules.hpp"

namespace sluice::mqtt::detail {

/// A packet up to this size is put together on the stack, and `prepared` keeps it in both versions.
inline constexpr std::size_t largest_small_packet = 512;

[[gnu::always_inline]] inline char* put(char* out, std::string_view data) noexcept {
  copy_bytes(out, data);
  return out + data.size();
}

inline char* put_two_bytes(char* out, std::size_t value) noexcept {
  store_number(out, static_cast<std::uint16_t>(value), std::endian::big);
  return out + 2;
}

/// The layout of a PUBLISH (MQTT 5, section 3.3).
struct publish_parts {
  static publish_parts of(const publish& message, version spoken) noexcept {
    return {delivery_of(message), message.topic.view(), property_block::view_of(message.properties),
            message.payload.view(), spoken};
  }

  std::size_t body_size() const noexcept {
    return 2 + topic.size() + (how.qos == qos::at_most_once ? 0 : 2) +
           (spoken == version::v5 ? varint_size(properties.size()) + properties.size() : 0) + payload.size();
  }

  std::size_t size() const noexcept { return whole_size(body_size()); }

  /// All but the payload.
  [[gnu::always_inline]] char* put_head(char* out) const noexcept {
    *out++ = static_cast<char>(first_byte_of(packet_type::publish) | placed(how.dup, publish_bit::dup) |
                               placed(how.qos, publish_bit::qos) | placed(how.retain, publish_bit::retain));
    out = put(put_two_bytes(put_varint(out, body_size()), topic.size()), topic);
    if (how.qos != qos::at_most_once) out = put_two_bytes(out, how.id);
    return spoken == version::v5 ? put(put_varint(out, properties.size()), properties) : out;
  }

  void write_head(buffer& out) const {
    expect(body_size() <= largest_integer, reason::packet_too_large, "a packet is over 256 MiB");
    const std::size_t head_size = size() - payload.size();
    put_head(out.prepare(head_size).data());
    out.commit(head_size);
  }

  void write_whole(buffer& out) const {
    write_head(out);
    out.write(payload);
  }

  delivery how;
  std::string_view topic;
  std::string_view properties;
  std::string_view payload;
  version spoken;
};

}  // namespace sluice::mqtt::detail
