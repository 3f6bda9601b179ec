#pragma once

// What the codecs and the router know of the messages' insides.

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include <sluice/http/messages.hpp>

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
    std::uint32_t found = 0;
    std::uint32_t wanted = 0;
    std::memcpy(&found, name.data() + offset, sizeof found);
    std::memcpy(&wanted, lower.data() + offset, sizeof wanted);
    return (found | 0x2020'2020U) != wanted;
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

/// Compares the numbers of two requests, which wrap around.
inline bool is_before(std::uint32_t request, std::uint32_t other) noexcept {
  return static_cast<std::int32_t>(request - other) < 0;
}

/// Copies the pieces side by side, into room that is there.
template <class... Pieces>
[[gnu::always_inline]] inline void write_all(buffer& out, Pieces... pieces) {
  const std::size_t size = (pieces.size() + ...);
  char* next = out.prepare(0).data();
  (sluice::detail::copy_bytes(std::exchange(next, next + pieces.size()), pieces), ...);
  out.commit(size);
}

/// Nothing unless it is all digits, and fits.
std::optional<std::uint64_t> parse_length(std::string_view value) noexcept;

struct wire {
  // The text of these two has been checked.
  static headers make_headers(bytes text, std::uint8_t notable) noexcept {
    return {std::move(text), notable};
  }
  static request_head make_request_head(bytes line, std::size_t method_size, headers&& fields) noexcept {
    return {std::move(line), method_size, std::move(fields)};
  }

  static bool has_any(const headers& fields, unsigned notable) noexcept {
    return (fields.notable_ & notable) != 0;
  }
  static bool says_close(const headers& fields) noexcept {
    return has_any(fields, notable::connection) && fields.has_item("Connection", "close");
  }
  static std::string_view line_of(const request_head& head) noexcept { return head.line_.view(); }

  static void set_pattern(request& routed, std::string_view pattern) {
    routed.pattern_ = bytes::copy_of(pattern);
  }
};

}  // namespace sluice::http::detail
