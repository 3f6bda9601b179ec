#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <sluice/mqtt/property.hpp>

namespace sluice::mqtt::detail {

/// A property of any type. It only refers to its text.
struct property_value {
  property_value() noexcept = default;

  template <class Value>
  property_value(property_key<Value> key, std::type_identity_t<Value> value) noexcept : id(key.id) {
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

}  // namespace sluice::mqtt::detail
