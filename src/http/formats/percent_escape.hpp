#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::http {

/// By byte, and -1 for any that is no hexadecimal digit.
inline constexpr auto hex_digit_values = [] {
  std::array<std::int16_t, 256> values{};
  values.fill(-1);
  for (const std::string_view digits : {"0123456789abcdef", "0123456789ABCDEF"}) {
    for (std::int16_t value = 0; const char digit : digits)
      values[static_cast<unsigned char>(digit)] = value++;
  }
  return values;
}();

/// The byte that `text` starts with, if it starts with a whole escape.
inline std::optional<char> leading_escape(std::string_view text) noexcept {
  if (!text.starts_with('%') || text.size() < 3) return std::nullopt;
  const int high = hex_digit_values[static_cast<unsigned char>(text[1])];
  const int low = hex_digit_values[static_cast<unsigned char>(text[2])];
  if (high < 0 || low < 0) return std::nullopt;
  return static_cast<char>((high * 16) + low);
}

inline void append_escape(std::string& out, char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto number = static_cast<unsigned char>(byte);
  out += {'%', digits[number / 16U], digits[number % 16U]};
}

/// Decodes the escapes of the bytes that `is_wanted`, and leaves every other "%" as it is. Each "+" becomes
/// `plus`.
template <class Predicate>
std::string decode_escapes_if(std::string_view text, Predicate is_wanted, char plus = '+') {
  std::string plain;
  plain.resize_and_overwrite(text.size(), [=](char* const start, std::size_t /*room*/) {
    char* out = start;
    for (std::string_view rest = text; !rest.empty();) {
      if (const std::optional<char> escaped = leading_escape(rest); escaped && is_wanted(*escaped)) {
        *out++ = *escaped;
        rest.remove_prefix(3);
      } else {
        *out++ = rest.front() == '+' ? plus : rest.front();
        rest.remove_prefix(1);
      }
    }
    return static_cast<std::size_t>(out - start);
  });
  return plain;
}

/// As browsers do, this takes a "%" that starts no escape for itself.
inline std::string decode_escapes(std::string_view text, char plus = '+') {
  return decode_escapes_if(text, [](char /*any*/) { return true; }, plus);
}

}  // namespace sluice::http
