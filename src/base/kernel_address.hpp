#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string>

#include <sluice/base/address.hpp>

namespace sluice::detail {

/// In bytes. A path needs a NUL behind it, and an abstract name has one in place of its "@".
inline constexpr std::size_t longest_unix_name = sizeof(sockaddr_un::sun_path) - 1;

inline bool is_abstract(const address& where) noexcept { return where.name().starts_with('@'); }

inline int domain_of(address::family family) noexcept {
  if (family == address::family::unix_socket) return AF_UNIX;
  return family == address::family::ipv4 ? AF_INET : AF_INET6;
}

/// Why the kernel cannot be given this address, or nothing.
inline std::string objection_to(const address& where) {
  const std::size_t length = where.name().size() - (is_abstract(where) ? 1 : 0);
  if (length > longest_unix_name) {
    return "a unix socket's name can have " + std::to_string(longest_unix_name) +
           " bytes, and this one has " + std::to_string(length);
  }
  return !is_abstract(where) && where.name().contains('\0') ? "the path holds a NUL character" : "";
}

/// An address as the kernel takes and gives it.
class kernel_address {
 public:
  /// Room for any that the kernel gives. It is not cleared, because a batch of datagrams needs dozens.
  kernel_address() noexcept { storage_.any.sa_family = AF_UNSPEC; }

  /// Room for exactly an address of this IP family.
  explicit kernel_address(address::family family) noexcept : kernel_address() {
    size = family == address::family::ipv4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  }

  /// A name that is too long becomes an address that the kernel refuses. An empty one asks `bind` to pick.
  explicit kernel_address(const address& ours) noexcept {
    if (ours.kind() == address::family::ipv4) {
      storage_.ipv4 = {.sin_family = AF_INET, .sin_port = htons(ours.port()), .sin_addr = {}, .sin_zero = {}};
      std::memcpy(&storage_.ipv4.sin_addr, ours.ip().data(), sizeof(in_addr));
      size = sizeof(sockaddr_in);
    } else if (ours.kind() == address::family::ipv6) {
      storage_.ipv6 = {};
      storage_.ipv6.sin6_family = AF_INET6;
      storage_.ipv6.sin6_port = htons(ours.port());
      storage_.ipv6.sin6_scope_id = ours.scope();
      std::memcpy(&storage_.ipv6.sin6_addr, ours.ip().data(), sizeof(in6_addr));
      size = sizeof(sockaddr_in6);
    } else {
      storage_.named = {.sun_family = AF_UNIX, .sun_path = {}};
      const std::size_t length = ours.name().copy(storage_.named.sun_path, sizeof storage_.named.sun_path);
      if (is_abstract(ours)) storage_.named.sun_path[0] = '\0';
      const bool fits = ours.kind() == address::family::unix_socket && length == ours.name().size();
      size = fits ? static_cast<socklen_t>(name_offset + length) : 1;
    }
  }

  sockaddr* get() noexcept { return &storage_.any; }

  address to_address() const {
    switch (storage_.any.sa_family) {
      case AF_INET:
        return {std::bit_cast<std::array<std::uint8_t, 4>>(storage_.ipv4.sin_addr),
                ntohs(storage_.ipv4.sin_port)};
      case AF_INET6:
        return {std::bit_cast<std::array<std::uint8_t, 16>>(storage_.ipv6.sin6_addr),
                ntohs(storage_.ipv6.sin6_port), storage_.ipv6.sin6_scope_id};
      case AF_UNIX: return address::unix_socket(unix_name());
      default: return {};
    }
  }

  socklen_t size = sizeof(any_family);

 private:
  static constexpr std::size_t name_offset = offsetof(sockaddr_un, sun_path);

  std::string unix_name() const {
    if (size <= name_offset) return {};
    std::string name(storage_.named.sun_path, std::min<std::size_t>(size, sizeof(sockaddr_un)) - name_offset);
    if (name.front() == '\0') return name.replace(0, 1, "@");
    // A relative path that starts with "@" must not pass for an abstract name.
    return (name.front() == '@' ? "./" : "") + name.substr(0, name.find('\0'));
  }

  union any_family {
    sockaddr any;
    sockaddr_in ipv4;
    sockaddr_in6 ipv6;
    sockaddr_un named;
  } storage_;
};

}  // namespace sluice::detail
