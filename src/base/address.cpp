#include <sluice/base/address.hpp>

#include <arpa/inet.h>
#include <net/if.h>
#include <strings.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace sluice {
namespace {

using ipv4_bytes = std::array<std::uint8_t, 4>;
using ipv6_bytes = std::array<std::uint8_t, 16>;

std::unexpected<error> bad_address(std::string_view text, std::string_view cause) {
  return std::unexpected(error(std::errc::invalid_argument, "address '" + std::string(text) + "'", cause));
}

bool is_localhost(const std::string& name) {
  return strcasecmp(name.c_str(), "localhost") == 0 || strcasecmp(name.c_str(), "localhost.") == 0;
}

}  // namespace

address::address(ipv4_bytes ip, std::uint16_t port) noexcept : port_(port), family_(family::ipv4) {
  std::ranges::copy(ip, ip_.begin());
}

address::address(ipv6_bytes ip, std::uint16_t port, std::uint32_t scope) noexcept
    : ip_(ip), scope_(scope), port_(port), family_(family::ipv6) {
  constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (std::equal(mapped_prefix.begin(), mapped_prefix.end(), ip.begin())) {
    *this = address(ipv4_bytes{ip[12], ip[13], ip[14], ip[15]}, port);
  }
}

address address::any(std::uint16_t port) noexcept { return {ipv6_bytes{}, port}; }

result<address> address::parse(std::string_view text) {
  text = detail::trimmed(text);
  const auto colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  const std::string_view host = has_host ? text.substr(0, colon) : "";
  const auto port = detail::parse_number<std::uint16_t>(has_host ? text.substr(colon + 1) : text);

  if (text.contains("://")) return bad_address(text, "leave out the scheme, as in 127.0.0.1:80");
  if (host.contains(':') && !(host.starts_with('[') && host.ends_with(']'))) {
    return bad_address(text, "IPv6 needs brackets and a port, as in [::1]:80");
  }
  if (!port) return bad_address(text, "it must end with a port from 0 to 65535, as in 127.0.0.1:80");
  return parse(host, *port);
}

result<address> address::parse(std::string_view host, int port_number) {
  if (!std::in_range<std::uint16_t>(port_number)) {
    return bad_address(std::string(host) + ":" + std::to_string(port_number),
                       "the port must be from 0 to 65535");
  }
  const auto port = static_cast<std::uint16_t>(port_number);
  host = detail::trimmed(host);
  if (host.empty()) return any(port);
  if (host.contains('\0')) return bad_address(host, "it holds a NUL character");
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  const std::string name(host);
  if (is_localhost(name)) return address(ipv4_bytes{127, 0, 0, 1}, port);
  if (ipv4_bytes ip{}; inet_pton(AF_INET, name.c_str(), ip.data()) == 1) return address(ip, port);

  const auto percent = name.find('%');
  ipv6_bytes ip{};
  if (inet_pton(AF_INET6, name.substr(0, percent).c_str(), ip.data()) != 1) {
    return bad_address(host, "the host must be an IP address or localhost");
  }
  if (percent == std::string::npos) return address(ip, port);

  const std::string zone = name.substr(percent + 1);
  const auto scope = detail::parse_number<std::uint32_t>(zone).value_or(if_nametoindex(zone.c_str()));
  if (scope == 0) return bad_address(host, "there is no interface '" + zone + "'");
  return address(ip, port, scope);
}

std::span<const std::uint8_t> address::ip() const noexcept {
  if (family_ == family::none) return {};
  return {ip_.data(), family_ == family::ipv4 ? sizeof(ipv4_bytes) : sizeof(ipv6_bytes)};
}

std::string address::host() const {
  if (family_ == family::none) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family_ == family::ipv4 ? AF_INET : AF_INET6, ip_.data(), text.data(), text.size());
  return text.data() + (scope_ == 0 ? "" : "%" + std::to_string(scope_));
}

std::string address::to_string() const {
  if (family_ == family::none) return "(no address)";
  return (family_ == family::ipv4 ? host() : "[" + host() + "]") + ":" + std::to_string(port_);
}

}  // namespace sluice
