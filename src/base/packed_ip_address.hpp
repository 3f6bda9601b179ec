#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <sluice/base/address.hpp>

namespace sluice::detail {

/// An `address` that is an IP address or none, without the word for a name that every connection would pay
/// for.
class packed_ip_address {
 public:
  explicit packed_ip_address(const address& whole) noexcept
      : scope_(whole.scope()), port_(whole.port()), family_(whole.kind()) {
    std::ranges::copy(whole.ip(), ip_.begin());
  }

  address unpack() const noexcept {
    if (family_ == address::family::ipv4) return {std::array{ip_[0], ip_[1], ip_[2], ip_[3]}, port_};
    return family_ == address::family::ipv6 ? address(ip_, port_, scope_) : address();
  }

 private:
  std::array<std::uint8_t, 16> ip_{};
  std::uint32_t scope_;
  std::uint16_t port_;
  address::family family_;
};

}  // namespace sluice::detail
