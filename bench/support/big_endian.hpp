#pragma once

#include <arpa/inet.h>

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace bench {

/// The integer in the first four of `bytes`.
inline std::uint32_t read_u32(std::string_view bytes) {
  std::uint32_t wire = 0;
  std::memcpy(&wire, bytes.data(), sizeof wire);
  return ntohl(wire);
}

inline void append_u16(std::string& output, std::uint16_t value) {
  const std::uint16_t wire = htons(value);
  output.append(reinterpret_cast<const char*>(&wire), sizeof wire);
}

inline void append_u32(std::string& output, std::uint32_t value) {
  const std::uint32_t wire = htonl(value);
  output.append(reinterpret_cast<const char*>(&wire), sizeof wire);
}

}  // namespace bench
