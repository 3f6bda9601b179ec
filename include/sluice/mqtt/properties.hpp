#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <vector>

#include <sluice/mqtt/detail/property_value.hpp>
#include <sluice/mqtt/property.hpp>
#include <sluice/mqtt/shared_bytes.hpp>

namespace sluice::mqtt {

namespace detail {
class property_block;
}

/// One property, as in `{property::content_type, "text/plain"}`. It only refers to its text.
class property_entry {
 public:
  template <class Value>
  property_entry(property_key<Value> key, std::type_identity_t<Value> value) noexcept
      : content_(key, value) {}

  /// That of its key.
  std::uint8_t id() const noexcept { return content_.id; }

 private:
  friend class properties;

  detail::property_value content_;
};

/// A packet's properties, in their order. They are kept as they are on the wire, so passing them on is free.
///
/// Each value is always valid. Adding one that is not throws, and so does adding a second one of any but
/// `user` and `subscription_identifier`. Text that is found is valid until the properties change or go.
class properties {
 public:
  properties() noexcept = default;
  properties(std::initializer_list<property_entry> entries);

  bool empty() const noexcept { return encoded_.empty(); }
  std::size_t size_hint() const noexcept { return encoded_.size(); }

  template <class Value>
  bool contains(property_key<Value> key) const noexcept {
    return key.id < 64 && ((present_ >> key.id) & 1) != 0;
  }

  /// The first one.
  template <class Value>
  std::optional<Value> find(property_key<Value> key) const {
    if (!contains(key)) return std::nullopt;
    return first(key.id).template as<Value>();
  }

  template <class Value>
  std::vector<Value> find_all(property_key<Value> key) const {
    std::vector<Value> values;
    for (const detail::property_value& each : all(key.id)) values.push_back(each.as<Value>());
    return values;
  }

  template <class Value>
  properties& add(property_key<Value> key, std::type_identity_t<Value> value) {
    return append({key, value});
  }

  /// Removes all of that kind.
  template <class Value>
  properties& remove(property_key<Value> key) {
    return contains(key) ? erase(key.id) : *this;
  }

  bool operator==(const properties& other) const noexcept { return encoded_ == other.encoded_; }

 private:
  friend class detail::property_block;

  detail::property_value first(std::uint8_t id) const;
  std::vector<detail::property_value> all(std::uint8_t id) const;
  properties& append(const detail::property_value& added);
  properties& erase(std::uint8_t id);

  shared_bytes encoded_;
  std::uint64_t present_ = 0;  ///< A bit for each id. Bit 0 says that a subscription identifier is repeated.
};

}  // namespace sluice::mqtt
