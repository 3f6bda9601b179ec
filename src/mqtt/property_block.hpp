#pragma once

#include <sluice/mqtt/properties.hpp>

#include "mqtt/fields.hpp"

namespace sluice::mqtt::detail {

// One property on the wire. These throw for an unknown one.
property_value read_entry(field_reader& in);
void write_entry(buffer& out, const property_value& entry);

/// Returns the bits of those that are `present` with this one. Throws unless it is valid beside them.
std::uint64_t admit(const property_value& entry, std::uint64_t present);

/// Properties as they are on the wire (MQTT 5, section 2.2.2).
class property_block {
 public:
  /// `encoded` is without the length. Throws unless each property is valid by itself.
  static properties parse(bytes encoded);

  static std::string_view view_of(const properties& all) noexcept { return all.encoded_.view(); }

  /// With the length. 3.1.1 has none.
  static std::string_view take(field_reader& in, version spoken) {
    return spoken == version::v5 ? in.take(in.read_integer()) : std::string_view();
  }
  static void read(field_reader& in, version spoken, properties& into) {
    if (const std::string_view encoded = take(in, spoken); !encoded.empty()) into = parse(in.share(encoded));
  }
  static void write(buffer& out, const properties& all, version spoken);

  /// Throws unless that packet may have them all.
  static void check_place(const properties& all, packet_type type);
};

}  // namespace sluice::mqtt::detail
