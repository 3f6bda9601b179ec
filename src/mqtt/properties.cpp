#include <sluice/mqtt/properties.hpp>

#include "mqtt/property_block.hpp"

namespace sluice::mqtt {

properties::properties(std::initializer_list<property_entry> entries) {
  for (const property_entry& each : entries) append(each.content_);
}

detail::property_value properties::first(std::uint8_t id) const {
  for (detail::field_reader in(encoded_);;) {
    if (const auto each = detail::read_entry(in); each.id == id) return each;
  }
}

std::vector<detail::property_value> properties::all(std::uint8_t id) const {
  std::vector<detail::property_value> found;
  for (detail::field_reader in(encoded_); !in.empty();) {
    if (const auto each = detail::read_entry(in); each.id == id) found.push_back(each);
  }
  return found;
}

properties& properties::append(const detail::property_value& added) {
  const std::uint64_t present = detail::admit(added, present_);
  buffer entry;  // Apart, because the value may be a view of these properties, and may be too long.
  detail::write_entry(entry, added);
  encoded_ = bytes(std::move(buffer(std::move(encoded_)).write(entry)));
  present_ = present;
  return *this;
}

properties& properties::erase(std::uint8_t id) {
  buffer kept;
  for (detail::field_reader in(encoded_); !in.empty();) {
    if (const auto each = detail::read_entry(in); each.id != id) detail::write_entry(kept, each);
  }
  return *this = detail::property_block::parse(std::move(kept));
}

}  // namespace sluice::mqtt
