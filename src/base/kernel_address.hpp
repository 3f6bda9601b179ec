#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <bit>
#include <cstring>

#include <sluice/base/address.hpp>

namespace sluice::detail {

/// An address as the kernel takes and gives it.
class kernel_address {
 public:
  explicit kernel_address(address::family family)
      : size(family == address::family::ipv4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6)) {}

  explicit kernel_address(const address& ours) : kernel_address(ours.kind()) {
    if (ours.kind() == address::family::ipv4) {
      sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(ours.port()), .sin_addr = {}, .sin_zero = {}};
      std::memcpy(&ipv4.sin_addr, ours.ip().data(), sizeof ipv4.sin_addr);
      std::memcpy(&storage_, &ipv4, sizeof ipv4);
    } else {
      storage_.sin6_family = AF_INET6;
      storage_.sin6_port = htons(ours.port());
      storage_.sin6_scope_id = ours.scope();
      std::memcpy(&storage_.sin6_addr, ours.ip().data(), sizeof storage_.sin6_addr);
    }
  }

  sockaddr* get() noexcept { return reinterpret_cast<sockaddr*>(&storage_); }

  address to_address() const noexcept {
    if (storage_.sin6_family == AF_INET6) {
      return {std::bit_cast<std::array<std::uint8_t, 16>>(storage_.sin6_addr), ntohs(storage_.sin6_port),
              storage_.sin6_scope_id};
    }
    if (storage_.sin6_family != AF_INET) return {};
    sockaddr_in ipv4{};
    std::memcpy(&ipv4, &storage_, sizeof ipv4);
    return {std::bit_cast<std::array<std::uint8_t, 4>>(ipv4.sin_addr), ntohs(ipv4.sin_port)};
  }

  socklen_t size;

 private:
  sockaddr_in6 storage_{};
};

}  // namespace sluice::detail
