#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include <sluice/base/error.hpp>

namespace sluice::websocket::detail {

/// Use `is_utf8`, unless the text is known not to be ASCII.
bool passes_utf8_validator(std::string_view text) noexcept;

/// The validator is the faster way to find that out for longer text.
inline bool is_short_ascii(std::string_view text) noexcept {
  if (text.size() > 128) return false;
  std::uint64_t seen = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    seen |= word;
  }
  for (const char each : text) seen |= static_cast<unsigned char>(each);
  return (seen & 0x8080'8080'8080'8080) == 0;
}

inline bool is_utf8(std::string_view text) noexcept {
  return is_short_ascii(text) || passes_utf8_validator(text);
}

/// For text that will go on: how many bytes at its end begin a character and do not finish it. Nothing if no
/// further bytes could make it valid.
std::optional<std::size_t> unfinished_character(std::string_view text) noexcept;

/// For text of our own.
error text_is_not_utf8();

}  // namespace sluice::websocket::detail
