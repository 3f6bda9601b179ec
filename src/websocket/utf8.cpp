#include "websocket/utf8.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>

namespace sluice::websocket::detail {
namespace {

constexpr std::size_t longest_character = 4;

/// 0 for ASCII, 1 for a continuation byte, and otherwise the length of the character that it begins.
std::size_t leading_ones(char byte) noexcept {
  return static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte)));
}

std::size_t size_of_cut_character(std::string_view text) noexcept {
  for (std::size_t size = 1; size <= std::min(text.size(), longest_character - 1); ++size) {
    const std::size_t whole_size = leading_ones(text[text.size() - size]);
    if (whole_size != 1) return whole_size > size ? size : 0;
  }
  return 0;
}

/// Only the second byte of a character has a narrower range, and each of those ranges holds 80 or BF.
bool can_be_finished(std::string_view start) noexcept {
  const std::size_t whole_size = std::min(leading_ones(start.front()), longest_character);
  return std::ranges::any_of(std::array{'\x80', '\xbf'}, [&](char filler) {
    std::array whole{filler, filler, filler, filler};
    start.copy(whole.data(), whole.size());
    return passes_utf8_validator({whole.data(), whole_size});
  });
}

}  // namespace

[[gnu::noinline]] bool passes_utf8_validator(std::string_view text) noexcept {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::optional<std::size_t> unfinished_character(std::string_view text) noexcept {
  const std::size_t cut = size_of_cut_character(text);
  const std::size_t finished = text.size() - cut;
  if (!is_utf8(text.substr(0, finished))) return std::nullopt;
  if (cut != 0 && !can_be_finished(text.substr(finished))) return std::nullopt;
  return cut;
}

error text_is_not_utf8() {
  return {errc::malformed, "make WebSocket text",
          "it is not valid UTF-8; other bytes go as a binary message"};
}

}  // namespace sluice::websocket::detail
