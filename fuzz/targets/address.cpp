// Addresses: what is printed reads back the same, and an IP address means what it does to inet_pton.

#include <arpa/inet.h>
#include <net/if.h>

#include <algorithm>

#include "harness.hpp"

/// Stands in for the C library's, so that the machine's interfaces decide nothing and its kernel gets no
/// random names.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
unsigned if_nametoindex(const char* name) noexcept { return std::string_view(name) == "eth0" ? 2 : 0; }

namespace sluice::fuzz::address_fuzz {
namespace {

void check_reads_back(const address& original) {
  check(address::parse(original.to_string()) == original);
  if (original.is_ip()) check(address::parse(original.host(), original.port()) == original);
}

template <std::size_t Size>
std::optional<address> by_inet_pton(const std::string& host, std::uint16_t port) {
  std::array<std::uint8_t, Size> ip{};
  if (inet_pton(Size == 4 ? AF_INET : AF_INET6, host.c_str(), ip.data()) != 1) return std::nullopt;
  return address(ip, port);
}

void check_against_inet_pton(const std::string& host, std::uint16_t port) {
  const auto parsed = address::parse(host, port);
  if (host.contains('\0')) return check(!parsed);
  const bool is_ipv6 = host.contains(':');
  if (const auto expected = is_ipv6 ? by_inet_pton<16>(host, port) : by_inet_pton<4>(host, port)) {
    check(parsed == *expected);
    check(address::parse((is_ipv6 ? "[" + host + "]:" : host + ":") + std::to_string(port)) == *expected);
  } else if (!host.empty() && host.find_first_not_of("0123456789abcdefABCDEF:.") == std::string::npos) {
    check(!parsed);
  }
}

const target address_target([](input& in) {
  const auto port = in.ConsumeIntegral<std::uint16_t>();
  const std::uint32_t scope = in.ConsumeBool() ? in.ConsumeIntegral<std::uint32_t>() : 0;
  const std::string text = in.ConsumeRemainingBytesAsString();

  for (const result<address>& parsed : {address::parse(text), address::parse(text, port)}) {
    parsed ? check_reads_back(*parsed) : check(parsed.error() == std::errc::invalid_argument);
  }
  check_against_inet_pton(text, port);

  std::array<std::uint8_t, 16> ip{};
  std::ranges::copy(text.substr(0, ip.size()), ip.begin());
  check_reads_back(address(ip, port, scope));
});

}  // namespace
}  // namespace sluice::fuzz::address_fuzz
