#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <sluice/base/detail/counted.hpp>
#include <sluice/base/error.hpp>
#include <sluice/base/printing.hpp>

namespace sluice {

namespace detail {
struct address_name;
void retain(address_name& name) noexcept;
void release(address_name& name) noexcept;
}  // namespace detail

/// An IPv4 or IPv6 address with a port, the name of a unix socket, or a name within the process.
class address {
 public:
  enum class family : std::uint8_t { none, ipv4, ipv6, unix_socket, in_process };

  /// No address at all, as on a channel that has no socket.
  address() = default;
  address(std::array<std::uint8_t, 4> ip, std::uint16_t port) noexcept;

  /// An IPv4 address that is mapped into IPv6 becomes that IPv4 address.
  address(std::array<std::uint8_t, 16> ip, std::uint16_t port, std::uint32_t scope = 0) noexcept;

  /// Every interface, for IPv6 and IPv4 alike.
  static address any(std::uint16_t port) noexcept;

  /// A path, or with "@" in front an abstract name. A socket that was never bound has an empty one.
  static address unix_socket(std::string_view path) { return {family::unix_socket, path}; }

  /// For channels within this process, which pass messages of any type as they are.
  static address in_process(std::string_view name) { return {family::in_process, name}; }

  /// Reads "127.0.0.1:80", "[::1]:80", "[fe80::1%eth0]:80" or "localhost:80". ":80" and "80" mean `any`.
  /// "unix:/run/app.sock", "unix:@app" and "in-process:app" need no port, and ignore one that is given apart.
  [[nodiscard]] static result<address> parse(std::string_view text);
  [[nodiscard]] static result<address> parse(std::string_view host, int port_number);

  /// Only an IP address or "localhost". The port is 0.
  [[nodiscard]] static result<address> parse_ip(std::string_view host);

  family kind() const noexcept { return family_; }
  std::uint16_t port() const noexcept { return port_; }
  std::uint32_t scope() const noexcept { return scope_; }
  bool is_any() const noexcept { return is_ip() && ip_ == decltype(ip_){}; }
  bool is_ip() const noexcept { return family_ == family::ipv4 || family_ == family::ipv6; }
  bool is_multicast() const noexcept {
    return family_ == family::ipv4 ? (ip_[0] >> 4) == 0xe : family_ == family::ipv6 && ip_[0] == 0xff;
  }

  /// Empty for an IP address.
  std::string_view name() const noexcept;

  /// 4 or 16 bytes, in network order.
  std::span<const std::uint8_t> ip() const noexcept;

  std::string host() const;
  std::string to_string() const;

  bool operator==(const address& other) const noexcept;

 private:
  address(family kind, std::string_view name);

  detail::counted<detail::address_name> name_;
  std::array<std::uint8_t, 16> ip_{};
  std::uint32_t scope_ = 0;
  std::uint16_t port_ = 0;
  family family_ = family::none;
};

}  // namespace sluice
