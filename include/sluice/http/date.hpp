#pragma once

// The dates of HTTP (RFC 9110, section 5.6.7), which depend on neither the locale nor the time zone.

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::http {

/// A second of the calendar, in UTC.
using date = std::chrono::sys_seconds;

/// By the system's clock.
inline date current_date() noexcept {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

/// A formatted date, which needs no allocation.
struct date_text {
  std::string_view view() const& noexcept { return {characters.data(), characters.size()}; }

  /// A view of a temporary would dangle. Name it, or use `to_string`.
  std::string_view view() const&& = delete;
  std::string to_string() const { return std::string(view()); }

  std::array<char, 29> characters;
};

/// As in "Sun, 06 Nov 1994 08:49:37 GMT". A date outside the years 0 to 9999 becomes the nearest one inside.
date_text format_date(date when) noexcept;

/// Reads that form and the two obsolete ones. A year of two digits is at most 50 years after that of `now`.
std::optional<date> parse_date(std::string_view text, date now = current_date()) noexcept;

}  // namespace sluice::http
