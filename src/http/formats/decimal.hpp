#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sluice::http::detail {

/// Nothing unless it is all digits, and fits.
inline std::optional<std::uint64_t> parse_decimal(std::string_view text) noexcept {
  std::uint64_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Nothing unless it is from 1 to 65535.
inline std::optional<std::uint16_t> parse_port(std::string_view text) noexcept {
  const std::uint64_t number = parse_decimal(text).value_or(0);
  if (number == 0 || number > UINT16_MAX) return std::nullopt;
  return static_cast<std::uint16_t>(number);
}

}  // namespace sluice::http::detail
