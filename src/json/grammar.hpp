#pragma once

// The parts of RFC 8259 and RFC 7464 that matter outside strings and brackets.

#include <string_view>

namespace sluice::json::detail {

inline constexpr char record_separator = '\x1e';
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool is_space(char any) noexcept { return any == '\n' || any == ' ' || any == '\r' || any == '\t'; }
constexpr bool is_digit(char any) noexcept { return any >= '0' && any <= '9'; }

constexpr bool starts_word(char any) noexcept {
  return is_digit(any) || any == '-' || any == 't' || any == 'f' || any == 'n';
}

constexpr bool ends_word(char any) noexcept {
  return is_space(any) || any == record_separator || any == ',' || any == '"' || any == '[' || any == ']' ||
         any == '{' || any == '}';
}

constexpr bool is_number(std::string_view text) noexcept {
  const auto take = [&](std::string_view choices) {
    const bool is_there = !text.empty() && choices.contains(text.front());
    if (is_there) text.remove_prefix(1);
    return is_there;
  };
  const auto take_digits = [&] {
    const std::size_t size_before = text.size();
    while (!text.empty() && is_digit(text.front())) text.remove_prefix(1);
    return text.size() != size_before;
  };
  take("-");
  if (!take("0") && !take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (!take("eE")) return text.empty();
  take("+-");
  return take_digits() && text.empty();
}

constexpr bool is_valid_word(std::string_view text) noexcept {
  return text == "true" || text == "false" || text == "null" || is_number(text);
}

}  // namespace sluice::json::detail
