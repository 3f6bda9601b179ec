#pragma once

// Text as protocols have it: only ASCII letters have a case, whatever the locale.

#include <algorithm>
#include <string>
#include <string_view>

namespace sluice {

constexpr char to_lower(char byte) noexcept {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
}

inline std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = to_lower(byte);
  return lower;
}

constexpr bool equal_ignoring_case(std::string_view left, std::string_view right) noexcept {
  return std::ranges::equal(left, right, [](char a, char b) { return a == b || to_lower(a) == to_lower(b); });
}

constexpr bool starts_with_ignoring_case(std::string_view text, std::string_view start) noexcept {
  return equal_ignoring_case(text.substr(0, start.size()), start);
}

/// Any bytes, in the standard alphabet and with padding (RFC 4648, section 4).
std::string to_base64(std::string_view data);

}  // namespace sluice
