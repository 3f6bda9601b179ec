#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include <sluice/mqtt/shared_bytes.hpp>

namespace sluice::mqtt {

/// The value of a user property.
struct string_pair {
  std::string_view name;
  std::string_view value;

  bool operator==(const string_pair&) const = default;
};

/// Names a property, and the type of its value.
template <class Value>
struct property_key {
  std::uint8_t id;
};

/// All the properties of MQTT 5. Intervals are in seconds.
namespace property {
inline constexpr property_key<bool> payload_is_utf8{0x01};
inline constexpr property_key<std::uint32_t> message_expiry_interval{0x02};
inline constexpr property_key<std::string_view> content_type{0x03};
inline constexpr property_key<std::string_view> response_topic{0x08};
inline constexpr property_key<std::string_view> correlation_data{0x09};
inline constexpr property_key<std::uint32_t> subscription_identifier{0x0b};
inline constexpr property_key<std::uint32_t> session_expiry_interval{0x11};
inline constexpr property_key<std::string_view> assigned_client_identifier{0x12};
inline constexpr property_key<std::uint16_t> server_keep_alive{0x13};
inline constexpr property_key<std::string_view> authentication_method{0x15};
inline constexpr property_key<std::string_view> authentication_data{0x16};
inline constexpr property_key<bool> request_problem_information{0x17};
inline constexpr property_key<std::uint32_t> will_delay_interval{0x18};
inline constexpr property_key<bool> request_response_information{0x19};
inline constexpr property_key<std::string_view> response_information{0x1a};
inline constexpr property_key<std::string_view> server_reference{0x1c};
inline constexpr property_key<std::string_view> reason_string{0x1f};
inline constexpr property_key<std::uint16_t> receive_maximum{0x21};
inline constexpr property_key<std::uint16_t> topic_alias_maximum{0x22};
inline constexpr property_key<std::uint16_t> topic_alias{0x23};
inline constexpr property_key<std::uint8_t> maximum_qos{0x24};
inline constexpr property_key<bool> retain_available{0x25};
inline constexpr property_key<string_pair> user{0x26};
inline constexpr property_key<std::uint32_t> maximum_packet_size{0x27};
inline constexpr property_key<bool> wildcard_subscription_available{0x28};
inline constexpr property_key<bool> subscription_identifier_available{0x29};
inline constexpr property_key<bool> shared_subscription_available{0x2a};
}  // namespace property

namespace detail {
class property_block;
}

/// One property, as in `{property::content_type, "text/plain"}`. It only refers to its text.
struct property_entry {
  property_entry() noexcept = default;

  template <class Value>
  property_entry(property_key<Value> key, std::type_identity_t<Value> value) noexcept : id(key.id) {
    if constexpr (std::same_as<Value, string_pair>) {
      texts = value;
    } else if constexpr (std::same_as<Value, std::string_view>) {
      texts.value = value;
    } else {
      number = value;
    }
  }

  template <class Value>
  Value as() const noexcept {
    if constexpr (std::same_as<Value, string_pair>) {
      return texts;
    } else if constexpr (std::same_as<Value, std::string_view>) {
      return texts.value;
    } else {
      return static_cast<Value>(number);
    }
  }

  std::uint8_t id = 0;
  std::uint32_t number = 0;
  string_pair texts = {};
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
    for (const property_entry& each : all(key.id)) values.push_back(each.as<Value>());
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

  property_entry first(std::uint8_t id) const;
  std::vector<property_entry> all(std::uint8_t id) const;
  properties& append(const property_entry& added);
  properties& erase(std::uint8_t id);

  shared_bytes encoded_;
  std::uint64_t present_ = 0;  ///< A bit for each id. Bit 0 says that a subscription identifier is repeated.
};

}  // namespace sluice::mqtt
