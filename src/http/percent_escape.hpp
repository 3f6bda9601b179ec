#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace sluice::http {

/// The byte that `text` starts with, if it starts with a whole escape.
inline std::optional<char> leading_escape(std::string_view text) noexcept {
  if (text.size() < 3 || text[0] != '%') return std::nullopt;
  unsigned char byte = 0;
  if (std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr != text.data() + 3) return std::nullopt;
  return static_cast<char>(byte);
}

inline void append_escape(std::string& out, char byte) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  const auto number = static_cast<unsigned char>(byte);
  out += {'%', digits[number / 16U], digits[number % 16U]};
}

/// Decodes the escapes of the bytes that `is_wanted`, and leaves every other "%" as it is.
template <class Predicate>
std::string decode_escapes_if(std::string_view text, Predicate is_wanted) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const std::optional<char> escaped = leading_escape(text);
    const bool decodes = escaped && is_wanted(*escaped);
    plain += decodes ? *escaped : text.front();
    text.remove_prefix(decodes ? 3 : 1);
  }
  return plain;
}

/// As browsers do, this takes a "%" that starts no escape for itself.
inline std::string decode_escapes(std::string_view text) {
  return decode_escapes_if(text, [](char /*any*/) { return true; });
}

}  // namespace sluice::http
