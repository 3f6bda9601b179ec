#pragma once

#include <cstdint>
#include <string>

namespace sluice::detail {

inline void append_hex(std::string& out, std::uint64_t value, int digits) {
  while (digits-- > 0) out += "0123456789abcdef"[(value >> (4 * digits)) & 0xf];
}

}  // namespace sluice::detail
