#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace sluice::detail {

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const auto first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

/// At most `most` bytes from the start, which do not end inside a UTF-8 character.
inline std::string_view cut_at_character(std::string_view text, std::size_t most) {
  if (text.size() <= most) return text;
  std::size_t length = most;
  while (length != 0 && length + 3 > most && (text[length] & 0xc0) == 0x80) --length;
  return text.substr(0, length);
}

/// Nothing unless all of `text`, spaces aside, is a decimal number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trimmed(text);
  Number number{};
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace sluice::detail
