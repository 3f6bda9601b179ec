#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "http/formats/words.hpp"

namespace sluice::http::detail {

/// The fields that a codec must look at. Headers know which of them they have, so most need no search.
namespace notable {
inline constexpr std::uint8_t host = 1;
inline constexpr std::uint8_t content_length = 2;
inline constexpr std::uint8_t transfer_encoding = 4;
inline constexpr std::uint8_t connection = 8;
inline constexpr std::uint8_t upgrade = 16;
inline constexpr std::uint8_t expect = 32;
inline constexpr std::uint8_t date = 64;
}  // namespace notable

/// `name` is a token of the same size. Among a token's characters, this bit turns only capitals into small
/// letters or a hyphen.
[[gnu::always_inline]] inline bool is_named(std::string_view name, std::string_view lower) noexcept {
  const auto differs_at = [&](std::size_t offset) {
    return (word_at<std::uint32_t>(name, offset) | 0x2020'2020U) != word_at<std::uint32_t>(lower, offset);
  };
  for (std::size_t offset = 0; offset + 4 < lower.size(); offset += 4) {
    if (differs_at(offset)) return false;
  }
  return !differs_at(lower.size() - 4);
}

/// 0 for any other token.
[[gnu::always_inline]] inline std::uint8_t notable_bit(std::string_view name) noexcept {
  switch (name.size()) {
    case 4:
      if (is_named(name, "host")) return notable::host;
      return is_named(name, "date") ? notable::date : 0;
    case 6: return is_named(name, "expect") ? notable::expect : 0;
    case 7: return is_named(name, "upgrade") ? notable::upgrade : 0;
    case 10: return is_named(name, "connection") ? notable::connection : 0;
    case 14: return is_named(name, "content-length") ? notable::content_length : 0;
    case 17: return is_named(name, "transfer-encoding") ? notable::transfer_encoding : 0;
    default: return 0;
  }
}

}  // namespace sluice::http::detail
