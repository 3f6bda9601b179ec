#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include <sluice/base/address.hpp>

namespace sluice {

/// A range of IPv4 or of IPv6 addresses. As in `address`, an IPv4 address that is mapped into IPv6 is that
/// IPv4 address, so "0.0.0.0/0" holds it and "::/0" does not.
class subnet {
 public:
  /// Reads "10.0.0.0/8", "10.0.0.0/255.0.0.0", "2001:db8::/32", "::ffff:10.0.0.0/104" or one address. A bit
  /// that is set behind the prefix, as in "10.1.2.3/8", is an error, since either part may be the mistake.
  [[nodiscard]] static result<subnet> parse(std::string_view text);

  /// Throws what `parse` returns.
  template <std::convertible_to<std::string_view> Text>
  subnet(const Text& text) : subnet(parse_or_throw(text)) {}  // NOLINT(google-explicit-constructor)

  /// The subnet around `member`. Throws unless that is an IP address with at least so many bits.
  subnet(const address& member, unsigned prefix_length);

  /// The port and the zone do not matter.
  bool contains(const address& any) const noexcept;

  address::family kind() const noexcept { return family_; }
  unsigned prefix_length() const noexcept { return prefix_length_; }
  std::string to_string() const;

  /// IPv4 comes first, and then the shorter prefix.
  std::strong_ordering operator<=>(const subnet&) const = default;

 private:
  static subnet parse_or_throw(std::string_view text);

  address::family family_;
  unsigned prefix_length_;
  std::array<std::uint8_t, 16> first_;
};

}  // namespace sluice
