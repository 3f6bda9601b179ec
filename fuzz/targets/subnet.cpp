// Subnets: what is printed reads back the same, and one holds just the addresses that share its prefix.

#include <sluice/base/subnet.hpp>

#include <endian.h>

#include <bit>

#include "harness.hpp"

namespace sluice::fuzz::subnet_fuzz {
namespace {

address ipv4(std::uint32_t number) {
  return {std::bit_cast<std::array<std::uint8_t, 4>>(htobe32(number)), 0};
}

const target subnet_target([](input& in) {
  const auto member = in.ConsumeIntegral<std::uint32_t>();
  const unsigned flipped = in.ConsumeIntegralInRange(0U, 31U);
  const unsigned prefix = in.ConsumeIntegralInRange(0U, 32U);
  const subnet around(ipv4(member), prefix);
  check(subnet::parse(around.to_string()) == around);
  check(around.contains(ipv4(member ^ (0x8000'0000U >> flipped))) == (flipped >= prefix));

  const std::string text = in.ConsumeRemainingBytesAsString();
  if (text.contains('%')) return;  // A zone would ask the kernel for an interface.
  const result<subnet> parsed = subnet::parse(text);
  check(parsed ? subnet::parse(parsed->to_string()) == *parsed
               : parsed.error() == std::errc::invalid_argument);
});

}  // namespace
}  // namespace sluice::fuzz::subnet_fuzz
