// CRC32C, as in appendix B of RFC 4960.

#include <array>

#include "proxy_protocol/formats.hpp"

namespace sluice::proxy_protocol::detail {
namespace {

constexpr auto remainders = [] {
  constexpr std::uint32_t reflected_polynomial = 0x82f63b78;
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t rest = byte;
    for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) != 0 ? reflected_polynomial : 0);
    table[byte] = rest;
  }
  return table;
}();

}  // namespace

std::uint32_t checksum_of(std::string_view whole, std::size_t offset) noexcept {
  std::uint32_t rest = ~std::uint32_t{0};
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const bool is_own = at >= offset && at < offset + sizeof rest;
    const std::uint32_t byte = is_own ? 0 : static_cast<unsigned char>(whole[at]);
    rest = (rest >> 8) ^ remainders[(rest ^ byte) & 0xff];
  }
  return ~rest;
}

}  // namespace sluice::proxy_protocol::detail
